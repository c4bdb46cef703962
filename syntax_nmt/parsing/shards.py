"""One job's share of a text. Shards are consecutive, so `cat` puts their trees back in order."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import is_stream, read_batches, read_lines

# Enough sentences to find among them batches of nearly equal length.
WINDOW_LINES = 1000


class Lines:
    """A stretch of a text, read a window at a time."""

    def __init__(self, lines: Iterator[str], first_number: int, count: int | None) -> None:
        self.windows = iter(lambda: list(islice(lines, WINDOW_LINES)), [])
        self.first_number = first_number
        self.count = count

    @classmethod
    def as_they_come(cls, pipe: str | Path) -> "Lines":
        """A window ends early where the pipe pauses, so that a sender who waits gets an answer."""
        text = cls(iter(()), 1, None)
        text.windows = read_batches(pipe, WINDOW_LINES)
        return text


@dataclass(frozen=True)
class Shard:
    """Number `index`, counting from 0, of `count` nearly equal parts."""

    index: int = 0
    count: int = 1

    def __post_init__(self) -> None:
        if not 0 <= self.index < self.count:
            raise InputError(
                f"there is no shard {self.index} of {self.count}. --shard-id counts from 0 and "
                "stays below --num-shards."
            )

    @contextmanager
    def open(self, path: str | Path) -> Iterator[Lines]:
        """This shard's lines. A file is read through first, so its faults show at once."""
        if not is_stream(path):
            yield self._of(read_lines(path), sum(1 for _ in read_lines(path)))
        elif self.count == 1:
            yield Lines.as_they_come(path)
        else:  # A pipe can be read only once.
            with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as copy:
                total = 0
                for line in read_lines(path):
                    copy.write(f"{line}\n")
                    total += 1
                copy.seek(0)
                yield self._of((line[:-1] for line in copy), total)

    def _of(self, lines: Iterator[str], total: int) -> Lines:
        start, end = (total * index // self.count for index in (self.index, self.index + 1))
        return Lines(islice(lines, start, end), start + 1, end - start)
