"""What a server refuses, and what it keeps to itself."""

import logging

import pytest
from starlette.datastructures import Headers

from syntax_nmt.cli import main
from syntax_nmt.errors import InputError
from syntax_nmt.server import fields
from syntax_nmt.server.access import Access

SITE = "https://tool.example"


def test_no_key_means_loopback_only(monkeypatch, capsys):
    monkeypatch.delenv("SYNTAX_NMT_API_KEY", raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    assert main(["serve", "--model", "none", "--host", "0.0.0.0", "--api-key", ""]) == 1
    assert "needs an API key" in capsys.readouterr().err


def test_a_port_in_use():
    with Access().listen("127.0.0.1", 0) as first, pytest.raises(InputError, match="--port"):
        Access().listen(*first.getsockname())


def test_the_key(serve):
    client = serve(api_key="right")
    for path in ("/translate", "/detect", "/frontend/sentences", "/frontend/figure"):
        assert "needs an API key" in client.post("a", 403, path)["error"]
        assert "Invalid API key" in client.post("a", 403, path, api_key="wröng")["error"]
    assert client.post("a", api_key="right") == {"translatedText": "A"}
    assert client.json("/languages") and client.json("/frontend/settings")["keyRequired"]


def test_the_host_header(serve):
    client = serve(hosts=("MT.example",))
    for host in ("localhost:5000", "127.0.0.1", "[::1]:5000", "mt.example:443"):
        assert client.post("a", headers={"Host": host})
    for host in ("other.example", "localhost.other.example", "192.0.2.1", "", "[bad"):
        assert "--allow-host" in client.post("a", 400, headers={"Host": host})["error"]
        assert client.send("/", headers={"Host": host}).status == 400
    Access("key").check_headers(Headers({"host": "192.0.2.1:5000"}))


def test_other_sites_are_kept_out_unless_named(client, serve):
    for origin in (SITE, "null"):
        assert "--allow-origin" in client.post("a", 403, headers={"Origin": origin})["error"]
    for origin in (client.url, "moz-extension://id"):
        assert client.post("a", headers={"Origin": origin})

    def allowed(server, origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        asking["Access-Control-Request-Headers"] = "content-type"
        answers = (
            server.send("/translate", None, asking, "OPTIONS"),
            server.send("/health", None, asking),
        )
        return {each.getheader("Access-Control-Allow-Origin") for each in answers}

    open_to_one = serve(origins=(SITE,))
    assert allowed(client, SITE) == allowed(open_to_one, "https://other.example") == {None}
    assert allowed(open_to_one, SITE) == {SITE}
    assert open_to_one.post("a", headers={"Origin": SITE})


def test_large_and_slow_bodies(client, monkeypatch):
    assert (
        "2,000,000" in client.json("/translate", b"", {"Content-Length": "2000001"}, 413)["error"]
    )
    monkeypatch.setattr(fields, "MAX_BODY_BYTES", 100)
    assert client.json("/translate", iter([b"q" * 60] * 2), status=413)
    monkeypatch.setattr(fields, "BODY_SECONDS", 0.05)
    assert client.json("/translate", b"q", {"Content-Length": "9"}, 408)


def test_no_text_is_logged(client, caplog):
    caplog.set_level(logging.INFO)
    text = "confidential"
    client.json(f"/translate?source=en&target=yo&q={text}", b"")
    client.post(f"refuse {text}", 400)
    assert text not in client.post(f"crash {text}", 500)["error"]
    assert "RuntimeError" in caplog.text and text not in caplog.text
    assert client.post("a") == {"translatedText": "A"}
