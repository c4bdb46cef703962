"""Parses that outlive a failed run, so that no line is parsed twice."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path

logger = logging.getLogger(__name__)


class ParseCache:
    """One parser's trees, by the line. Round N keeps its lines in N.text and its trees in N.trees.

    `parse(text, trees)` writes a tree for each line of a file. It names the trees only when they
    are complete, and resumes by itself, so a round that was interrupted is simply begun again.
    """

    def __init__(self, folder: Path, parse: Callable[[Path, Path], None]) -> None:
        self._folder = folder
        self._parse = parse
        self._places: dict[bytes, tuple[Path, int]] = {}  # the file and offset of each line's tree

    def write_trees(self, lines: Iterable[str], output: Path) -> None:
        """Write one tree a line, parsing only the lines that are new."""
        self._folder.mkdir(parents=True, exist_ok=True)
        for text, trees in self._rounds():
            if not trees.exists():
                break
            self._index(text, trees)
        keys, new = [], set()
        with text.open("wb") as stream:
            for line in (f"{line}\n".encode() for line in lines):
                keys.append(key := _key(line))
                if key not in self._places and key not in new:
                    new.add(key)
                    stream.write(line)
        if kept := sum(key in self._places for key in keys):
            logger.info("%s of %s lines were parsed before", f"{kept:,}", f"{len(keys):,}")
        if new:
            self._parse(text, trees)
            self._index(text, trees)
        self._copy(keys, output)

    def _rounds(self) -> Iterator[tuple[Path, Path]]:
        return ((self._folder / f"{n}.text", self._folder / f"{n}.trees") for n in count())

    def _index(self, text: Path, trees: Path) -> None:
        with text.open("rb") as lines, trees.open("rb") as parsed:
            offset = 0
            for line, tree in zip(lines, parsed, strict=True):
                self._places[_key(line)] = (trees, offset)
                offset += len(tree)

    def _copy(self, keys: list[bytes], output: Path) -> None:
        with ExitStack() as stack, output.open("wb") as stream:
            paths = {path for path, _ in self._places.values()}
            files = {path: stack.enter_context(path.open("rb")) for path in paths}
            for path, offset in map(self._places.__getitem__, keys):
                files[path].seek(offset)
                stream.write(files[path].readline())


def _key(line: bytes) -> bytes:
    return hashlib.blake2b(line, digest_size=16).digest()
