"""Servers on a free loopback port, over translators whose every answer is known."""

import json
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.inference.translator import Translation
from syntax_nmt.server.access import Access
from syntax_nmt.server.app import build_app, build_server, url
from syntax_nmt.server.models import Models
from tests.inference.conftest import exported, model  # noqa: F401


class Capitals:
    """Writes its input in capitals. Some words make it doubt, refuse or fail."""

    def __init__(self, source="en", target="yo", write=str.upper):
        self.pipeline = SimpleNamespace(source_lang=source, target_lang=target)
        self.write = write
        self.batches = []
        self.started, self.free = threading.Event(), threading.Event()
        self.free.set()

    def translate_lines(self, lines):
        self.batches.append(lines)
        self.started.set()
        assert self.free.wait(30)
        if any("crash" in line for line in lines):
            raise RuntimeError(lines)
        return [
            Translation(refusal="it is refused.")
            if "refuse" in line
            else Translation(self.write(line), confidence=0.9, doubtful="maybe" in line)
            for line in lines
        ]

    def nbest(self, lines, n):
        best = self.translate_lines(lines)
        if any(each.refusal for each in best):
            raise InputError("it is refused.")
        return [[replace(each, text=each.text + "!" * rank) for rank in range(n)] for each in best]


class Client:
    def __init__(self, address):
        self.url = address

    def connect(self):
        return HTTPConnection(urlsplit(self.url).netloc, timeout=60)

    def send(self, path, body=None, headers=(), method=None):
        """The response, with its `content`."""
        connection = self.connect()
        connection.request(method or ("GET" if body is None else "POST"), path, body, dict(headers))
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def json(self, path, body=None, headers=(), status=200):
        response = self.send(path, body, headers)
        assert response.status == status, response.content
        return json.loads(response.content)

    def post(self, q, status=200, path="/translate", headers=(), **fields):
        body = json.dumps({"q": q, "source": "en", "target": "yo"} | fields)
        return self.json(path, body, {"Content-Type": "application/json", **dict(headers)}, status)


@contextmanager
def running(translators, access):
    with access.listen("127.0.0.1", 0) as listener:
        server = build_server(build_app(Models(translators), access))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Client(url(listener))
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """serve(translators..., **access) starts a server and returns its client."""
    with ExitStack() as stack:
        yield lambda *translators, **access: stack.enter_context(
            running(translators or [Capitals()], Access(**access))
        )


@pytest.fixture(scope="session")
def client():
    pairs = [("en", "yo"), ("yo", "en"), ("zh", "en"), ("en", "pt_BR")]
    with running([Capitals(*pair) for pair in pairs], Access()) as client:
        yield client
