"""Translating the lines of many requests together, on one thread.

Requests take turns, a line each, until a batch is full. So a short request never waits for the
whole of a long one.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from starlette.exceptions import HTTPException

from syntax_nmt.errors import InputError

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import Translation, Translator

MAX_WAITING_REQUESTS = 256
MAX_WAITING_CHARACTERS = 1_000_000
BATCH_CHARACTERS = 4000  # more adds little to the rate, and makes others wait longer
_LINE_OVERHEAD = 20  # in characters: the shortest line still takes a row of the batch
_PATIENCE = 0.2  # of the last batch's time
_MAX_PATIENCE_SECONDS = 0.05

Ranked = list["Translation"]  # of one line, the best first
T = TypeVar("T")


@dataclass(eq=False)
class _Job:
    translator: "Translator"
    n: int
    lines: Sequence[str]
    answer: "asyncio.Future[list[Ranked]]"
    found: list[Ranked] = field(default_factory=list)


class Batcher:
    """The queue of a server. `work` must be running."""

    def __init__(self) -> None:
        self._jobs: deque[_Job] = deque()
        self._arrival = asyncio.Event()
        self._characters = 0
        self._thread = ThreadPoolExecutor(1, "translator")

    async def translate(
        self, translator: "Translator", lines: Sequence[str], n: int
    ) -> list[Ranked]:
        """Up to n translations of each line. Cancelling the call drops the lines not yet begun."""
        if not lines:
            return []
        size = sum(map(len, lines))
        # Long requests cannot use up the room for short ones.
        too_long = size > BATCH_CHARACTERS and self._characters + size > MAX_WAITING_CHARACTERS
        if too_long or len(self._jobs) >= MAX_WAITING_REQUESTS:
            raise HTTPException(503, "The server is busy. Try again soon.", {"Retry-After": "5"})
        job = _Job(translator, n, lines, asyncio.get_running_loop().create_future())
        self._jobs.append(job)
        self._characters += size
        self._arrival.set()
        try:
            return await job.answer
        finally:
            self._jobs.remove(job)
            self._characters -= size

    async def call(self, function: Callable[[], T]) -> T:
        """Run something on the translators' thread, between two batches."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function)

    async def work(self) -> None:
        """Translate until cancelled."""
        expected, patience = 1, 0.0
        while True:
            await self._until_waiting(1)
            # Clients that were answered together come back together, but not in the same instant.
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._until_waiting(expected), patience)
            shares, start = self._next_batch(), time.monotonic()
            if shares:
                await self._run(shares)
            expected = len({*shares, *self._waiting()})
            patience = min(_PATIENCE * (time.monotonic() - start), _MAX_PATIENCE_SECONDS)

    def _waiting(self) -> list[_Job]:
        return [job for job in self._jobs if not job.answer.done()]

    async def _until_waiting(self, count: int) -> None:
        while len(self._waiting()) < count:
            self._arrival.clear()
            await self._arrival.wait()

    def _next_batch(self) -> dict[_Job, list[str]]:
        """Lines of the job whose turn it is, and of those that need the same search."""
        jobs = self._waiting()
        turns = deque(j for j in jobs if j.translator is jobs[0].translator and j.n == jobs[0].n)
        shares: dict[_Job, list[str]] = {}
        room = BATCH_CHARACTERS
        while turns and room > 0:
            job = turns.popleft()
            share = shares.setdefault(job, [])
            share.append(job.lines[len(job.found) + len(share)])
            room -= len(share[-1]) + _LINE_OVERHEAD
            if len(job.found) + len(share) < len(job.lines):
                turns.append(job)
        self._jobs = deque(sorted(self._jobs, key=shares.__contains__))
        return shares

    async def _run(self, shares: dict[_Job, list[str]]) -> None:
        first = next(iter(shares))
        lines = [line for share in shares.values() for line in share]
        try:
            found = iter(await self.call(lambda: _search(first.translator, lines, first.n)))
        except Exception as error:
            if len(shares) > 1:  # One by one, only the request at fault fails.
                for job, share in shares.items():
                    await self._run({job: share})
            elif not first.answer.done():
                first.answer.set_exception(error)
            return
        for job, share in shares.items():
            new = [next(found) for _ in share]
            job.found += new
            if job.answer.done():
                continue
            if refusal := next((ranked[0].refusal for ranked in new if ranked[0].refusal), None):
                job.answer.set_exception(InputError(refusal))
            elif len(job.found) == len(job.lines):
                job.answer.set_result(job.found)


def _search(translator: "Translator", lines: list[str], n: int) -> list[Ranked]:
    if n > 1:
        return translator.nbest(lines, n)
    return [[translation] for translation in translator.translate_lines(lines)]
