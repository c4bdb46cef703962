"""Reading lines as users save them, and writing results that appear whole or not at all."""

import fcntl
import glob
import gzip
import lzma
import os
import select
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from syntax_nmt.errors import InputError

STDIN = "-"
_BLOCK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.02
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}


def display_name(path: str | Path) -> str:
    """What messages call this file."""
    return "<stdin>" if str(path) == STDIN else str(path)


def find_file(path: str | Path) -> Path | None:
    """The file itself or else its .gz or .xz copy, if there is one."""
    candidates = (Path(f"{path}{suffix}") for suffix in ("", *_OPENERS))
    return next((candidate for candidate in candidates if candidate.exists()), None)


def _open(path: str | Path) -> AbstractContextManager[Any]:
    if str(path) == STDIN:
        return nullcontext(sys.stdin.buffer)
    return _OPENERS.get(Path(path).suffix, open)(path, "rb")


def read_lines(path: str | Path) -> Iterator[str]:
    """Stream the lines of a UTF-8 file, plain, .gz or .xz, or of standard input for "-".

    Only LF and CRLF end a line, as for `wc -l`, so that parallel files stay in step. Line ends
    and byte order marks are removed; `cat` leaves the latter in the middle of a file too.
    """
    return (line for block in _read_blocks(path) if block for line in block)


def read_batches(path: str | Path, size: int) -> Iterator[list[str]]:
    """The lines of `read_lines`, `size` at a time, or fewer when a pipe or a terminal pauses.

    So a person or a program that sends one line and waits gets its answer. The lines before an
    unreadable one are handed over before the error is raised.
    """
    lines: list[str] = []
    try:
        for block in _read_blocks(path, report_pauses=True):
            lines += block or []
            while len(lines) >= size or (lines and block is None):
                yield lines[:size]
                del lines[:size]
    except InputError:
        if lines:
            yield lines
        raise
    if lines:
        yield lines


def _read_blocks(path: str | Path, report_pauses: bool = False) -> Iterator[list[str] | None]:
    """The whole lines of each read, and None for a pause."""
    name = display_name(path)
    done = 0
    for raw in _read_whole_lines(path, report_pauses):
        if raw is None:
            yield None
            continue
        try:
            lines = _split(raw.decode("utf-8"))
        except UnicodeDecodeError as error:
            start = raw.rfind(b"\n", 0, error.start) + 1
            lines = _split(raw[:start].decode("utf-8"))
            yield lines
            raise InputError(
                f"{name}:{done + len(lines) + 1}: byte {error.start - start + 1} of this line is "
                "not UTF-8. Convert the file, for example with iconv."
            ) from None
        done += len(lines)
        yield lines


def _split(text: str) -> list[str]:
    return [line.rstrip("\r").removeprefix("\ufeff") for line in text.split("\n")[:-1]]


def _read_whole_lines(path: str | Path, report_pauses: bool) -> Iterator[bytes | None]:
    unfinished: list[bytes] = []
    with _open(path) as stream:
        may_pause = report_pauses and not stream.seekable()
        try:
            while block := stream.read1(_BLOCK_BYTES):
                lines, newline, rest = block.rpartition(b"\n")
                if newline:
                    yield b"".join([*unfinished, lines, newline])
                    unfinished.clear()
                unfinished.append(rest)
                if may_pause and not select.select([stream], [], [], _PAUSE_SECONDS)[0]:
                    yield None
        except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
            raise InputError(
                f"{display_name(path)}: cannot be unpacked ({error}). Copy it again."
            ) from None
    last = b"".join(unfinished)
    if b"\r" in last.rstrip():
        raise InputError(f"{display_name(path)}: its lines end in CR alone. Use mac2unix on it.")
    if last:
        yield last + b"\n"


def _staging_path(path: Path) -> Path:
    """A hidden sibling, since a rename is atomic only within one file system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def atomic_file(path: str | Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file ("w" for UTF-8, or "wb") that replaces `path` only if the block succeeds."""
    path = Path(path).resolve()
    staging = _staging_path(path)
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": "\n"}
    try:
        with staging.open(mode, **text) as stream:
            yield stream
        staging.replace(path)
    finally:
        staging.unlink(missing_ok=True)


@contextmanager
def atomic_directory(path: str | Path) -> Iterator[Path]:
    """Yield an empty directory that becomes `path` only if the block succeeds.

    Anything at `path` but an empty directory is refused before the block runs.
    """
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} already exists. Remove it or choose another name.")
    if target == Path.cwd() or os.path.ismount(target):
        raise InputError(f"{path} cannot be replaced in one step. Name a new folder inside it.")
    # What killed runs left behind. A live run holds a lock on its own.
    for stale in target.parent.glob(f".{glob.escape(target.name)}.{'?' * 8}.partial"):
        with suppress(OSError), _lock(stale) as locked:
            if locked:
                shutil.rmtree(stale)
    staging = _staging_path(target)
    staging.mkdir()
    try:
        with _lock(staging):
            yield staging
            staging.replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _lock(directory: Path) -> Iterator[bool]:
    """Try to lock a directory. Some network file systems never allow it."""
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = True
        except OSError:
            locked = False
        yield locked
    finally:
        os.close(descriptor)
