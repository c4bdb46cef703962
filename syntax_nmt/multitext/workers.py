"""Working through a corpus on every core. Threads suffice, as the kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

Task = TypeVar("Task")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    """How many threads to use (0 for one a core), and whether to show progress on a terminal."""

    threads: int = 0
    progress: bool = False

    def map(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], title: str, batch: int = 64
    ) -> Iterator[Result]:
        """The results in the order of the tasks, so that no outcome depends on the threads."""
        threads = self.threads or available_cores()
        shown = tqdm(tasks, title, leave=False, disable=None if self.progress else True)
        if threads == 1:
            yield from map(work, shown)
            return
        remaining = iter(shown)
        running: deque[Future[list[Result]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            while chunk := list(islice(remaining, batch)):
                running.append(pool.submit(list, map(work, chunk)))
                if len(running) > 2 * threads:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()


EVERY_CORE = Workers()
