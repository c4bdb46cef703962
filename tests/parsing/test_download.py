"""The first use of a benepar name, against a server on the loopback interface."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import nltk
import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.parsing import store
from syntax_nmt.parsing.download import INDEX_VARIABLE
from syntax_nmt.parsing.parser import Parser


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "nltk_data"))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk_data")])
    return tmp_path / "nltk_data" / "models"


@pytest.fixture
def site(tiny_parser, tmp_path, models, monkeypatch):
    root = tmp_path / "site"
    store.copy_parser(tiny_parser, root / "benepar_en3")
    shutil.make_archive(root / "benepar_en3", "zip", root, "benepar_en3")
    checksum = hashlib.md5((root / "benepar_en3.zip").read_bytes()).hexdigest()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root))
    address = f"http://127.0.0.1:{server.server_port}"
    (root / "index.xml").write_text(
        f'<nltk_data><packages><package id="benepar_en3" subdir="models" unzip="1" '
        f'url="{address}/benepar_en3.zip" checksum="{checksum}"/></packages></nltk_data>'
    )
    monkeypatch.setenv(INDEX_VARIABLE, f"{address}/index.xml")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield root
    server.shutdown()
    server.server_close()


def test_the_default_is_fetched_once(site, models, parser):
    fetched = Parser.load()
    assert (fetched.path, fetched.fingerprint) == (models / "benepar_en3", parser.fingerprint)
    shutil.rmtree(site)
    assert store.locate("benepar_en3") == fetched.path


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("benepar_en3.zip", b"cut short", "checksum"),
        ("benepar_en3.zip", None, "404"),
        ("index.xml", b"<p>Log in to use this network", "no element found"),
    ],
)
def test_a_failure_leaves_nothing_and_gives_the_ways_out(site, models, name, content, cause):
    (site / name).unlink()
    if content:
        (site / name).write_bytes(content)
    with pytest.raises(InputError, match=f"(?s){cause}.*copy the folder.*train-parser"):
        store.locate("benepar_en3")
    assert not list(models.glob("*"))


def test_each_language_asks_for_its_own_model(site):
    with pytest.raises(InputError, match="benepar_de2.*lists only benepar_en3"):
        Parser.load(language="de_DE")
