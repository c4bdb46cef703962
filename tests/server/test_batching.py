"""The queue: who shares a batch, who waits, and who is turned away."""

import asyncio
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.exceptions import HTTPException

from syntax_nmt.errors import InputError
from syntax_nmt.server import batching
from syntax_nmt.server.batching import Batcher
from tests.server.conftest import Capitals


def together(*requests):
    """For each (translator, lines, n), its texts or its error."""

    async def run():
        batcher = Batcher()
        calls = [asyncio.create_task(batcher.translate(*request)) for request in requests]
        worker = asyncio.create_task(batcher.work())
        answers = await asyncio.gather(*calls, return_exceptions=True)
        worker.cancel()
        return answers

    return [
        answer if isinstance(answer, Exception) else [[t.text for t in each] for each in answer]
        for answer in asyncio.run(run())
    ]


def test_requests_that_arrive_together_are_one_batch():
    translator = Capitals()
    answers = together(*((translator, [f"a{number}"], 1) for number in range(16)))
    assert answers == [[[f"A{number}"]] for number in range(16)]
    assert len(translator.batches) == 1


def test_every_answer_goes_to_its_own_request(monkeypatch):
    monkeypatch.setattr(batching, "BATCH_CHARACTERS", 200)
    chance, translators = random.Random(0), [Capitals(), Capitals(write=str.title)]
    requests = [
        (
            chance.choice(translators),
            [f"ab{at}.{n}" for n in range(chance.randrange(20))],
            1 + at % 2,
        )
        for at in range(60)
    ]
    assert together(*requests) == [
        [[each.text for each in translator.nbest([line], n)[0]] for line in lines]
        for translator, lines, n in requests
    ]


@pytest.mark.parametrize(("n", "turn"), [(1, 0), (2, 1)])
def test_a_short_request_does_not_wait_for_a_long_one(n, turn):
    translator = Capitals()
    together((translator, ["long " * 20] * 500, 1), (translator, ["short"], n))
    assert "short" in translator.batches[turn] and len(translator.batches) > 5


@pytest.mark.parametrize("n", [1, 2])
@pytest.mark.parametrize(("word", "error"), [("crash", RuntimeError), ("refuse", InputError)])
def test_a_bad_request_costs_no_other(word, error, n):
    translator = Capitals()
    first, bad, last = together(*((translator, ["x", line], n) for line in ("a", word, "b")))
    assert (first[1][0], type(bad), last[1][0]) == ("A", error, "B")


def test_a_full_queue_turns_requests_away(monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAITING_REQUESTS", 3)
    monkeypatch.setattr(batching, "MAX_WAITING_CHARACTERS", 10_000)
    translator = Capitals()
    answers = together(*((translator, ["a" * size], 1) for size in (10_000, 9000, 1, 1, 1)))
    statuses = [each.status_code if isinstance(each, HTTPException) else 200 for each in answers]
    assert statuses == [200, 503, 200, 200, 503]


def test_a_client_that_leaves_frees_its_place(serve, monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAITING_REQUESTS", 1)
    translator = Capitals()
    translator.free.clear()
    client = serve(translator)
    leaving = client.connect()
    body = {"q": [f"line {number}" for number in range(2000)], "source": "en", "target": "yo"}
    leaving.request("POST", "/translate", json.dumps(body), {"Content-Type": "application/json"})
    assert translator.started.wait(30)
    busy = client.send("/translate?q=a&source=en&target=yo", b"")
    assert (busy.status, busy.getheader("Retry-After")) == (503, "5")

    leaving.close()
    for _ in range(3):  # turns of the server's loop, which is free while a batch runs
        assert client.json("/health") == {"status": "ok"}
    translator.free.set()
    assert client.post("a") == {"translatedText": "A"}
    assert translator.batches[1:] == [["a"]]


def test_many_clients_over_http(serve):
    translator = Capitals(write=lambda line: time.sleep(0.001) or line.upper())
    client, lines = serve(translator), [f"line {number}" for number in range(160)]
    with ThreadPoolExecutor(16) as pool:
        answers = [each["translatedText"] for each in pool.map(client.post, lines)]
    assert answers == [line.upper() for line in lines]
    assert len(translator.batches) < len(lines)
