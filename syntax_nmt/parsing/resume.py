"""An output file of trees that survives an interruption."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, is_stream, publishing
from syntax_nmt.trees.brackets import parse_tree, unescape_penn

logger = logging.getLogger(__name__)

Sentences = list[list[str]]


@contextmanager
def partial_file(path: Path, key: str) -> Iterator[BinaryIO]:
    """Open what an earlier run with this key left; it becomes `path` if the block succeeds."""
    if is_stream(path):
        with atomic_file(path, "wb") as pipe:
            yield cast(BinaryIO, pipe)
        return
    partial = Path(f"{path.resolve()}.{key}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("a+b") as stream, publishing(partial, path):
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another process is writing {path}. Wait for it to end.") from None
        except OSError:
            logger.debug("This file system has no locks")
        yield stream
        stream.flush()


def skip_done(stream: BinaryIO, groups: Iterator[Sentences]) -> Iterator[Sentences]:
    """Keep the file's trees for as long as they are those of the sentences; return the rest.

    The leaves are the only record, so a line cut short and a text edited since are both noticed.
    """
    if not stream.readable():
        return groups
    stream.seek(0)
    kept_bytes = kept_lines = 0
    for group in groups:
        done = 0
        while done < len(group) and _spells(stream.readline(), group[done]):
            done += 1
            kept_bytes = stream.tell()
        kept_lines += done
        if done < len(group):
            groups = chain([group[done:]], groups)
            break
    stream.seek(kept_bytes)
    stream.truncate()
    if kept_lines:
        logger.info("Resuming after %d lines", kept_lines)
    return groups


def _spells(line: bytes, words: list[str]) -> bool:
    try:
        leaves = parse_tree(line.decode()).leaves()
    except (InputError, UnicodeDecodeError):
        return False
    return line.endswith(b"\n") and leaves == [unescape_penn(word) for word in words]
