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
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from syntax_nmt.errors import InputError

STDIN = "-"
_BLOCK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.02
_DESCRIPTORS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}


def display_name(path: str | Path) -> str:
    """What messages call this file."""
    return "<stdin>" if str(path) == STDIN else str(path)


def find_file(path: str | Path) -> Path | None:
    """The file itself or else its .gz or .xz copy, if there is one."""
    candidates = (Path(f"{path}{suffix}") for suffix in ("", *_OPENERS))
    return next((candidate for candidate in candidates if candidate.exists()), None)


def plain_suffix(path: str | Path) -> str:
    """The ending that tells the format, in lower case: ".svg" for "a.svg" and "a.SVG.gz"."""
    path = Path(path)
    return Path(path.stem if path.suffix in _OPENERS else path).suffix.lower()


def open_bytes(path: str | Path) -> AbstractContextManager[Any]:
    """Open a file for reading, unpacked if it is .gz or .xz, or standard input for "-"."""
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
    with open_bytes(path) as stream:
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


def out_of_step(names: Sequence[str | Path], counts: Sequence[int]) -> InputError:
    """For two files that should have as many lines."""
    first, second = map(display_name, names)
    return InputError(
        f"{first} has {counts[0]:,} lines but {second} has {counts[1]:,}. "
        "Line n of one must belong to line n of the other."
    )


def check_parallel(names: Sequence[str | Path], texts: Sequence[Sized]) -> None:
    for name, text in zip(names, texts, strict=True):
        if len(text) != len(texts[0]):
            raise out_of_step([names[0], name], [len(texts[0]), len(text)])


def is_stream(path: str | Path) -> bool:
    """Whether this is "-", a pipe, a device or an open descriptor, which no rename can replace."""
    path = Path(path)
    descriptor = str(path) == STDIN or str(path).startswith(_DESCRIPTORS)
    return descriptor or path.is_fifo() or path.is_char_device()


def check_outputs(
    outputs: Iterable[str | Path | None],
    inputs: Iterable[str | Path | None] = (),
    overwrite: bool = False,
) -> None:
    """Refuse, before the work starts, each output file that would lose data or cannot be written.

    `overwrite` allows a file that exists, but never one of the inputs. None is an unused option.
    """
    sources = {_identity("/dev/stdin" if str(each) == STDIN else each) for each in inputs if each}
    taken = set()
    for path in (Path(each) for each in outputs if each and not is_stream(each)):
        folder = next(each for each in path.resolve().parents if each.exists())
        if path.is_dir():
            raise InputError(f"{path} is a directory. Name a file.")
        if _identity(path) in sources:
            raise InputError(f"{path} is also an input of this command. Choose another name.")
        if _identity(path) in taken:
            raise InputError(f"{path} is named for two outputs. Give each its own name.")
        if path.exists() and path.stat().st_size and not overwrite:
            raise InputError(f"{path} already exists. Choose another name, or add --overwrite.")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{path} cannot be written: {folder} is not a writable directory.")
        taken.add(_identity(path))


def _identity(path: str | Path) -> object:
    """Equal for two names of one file, links included."""
    path = Path(path)
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _staging_path(path: Path) -> Path:
    """A hidden sibling, since a rename is atomic only within one file system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def atomic_file(path: str | Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file ("w" for UTF-8, or "wb") that replaces `path` only if the block succeeds.

    A name in .gz or .xz is compressed. A stream, or standard output for "-", is written in place.
    """
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": "\n"}
    if str(path) == STDIN:
        yield sys.stdout if text else sys.stdout.buffer
    elif is_stream(path):
        with _OPENERS.get(Path(path).suffix, open)(path, "at" if text else "ab", **text) as stream:
            yield stream
    else:
        staging = _staging_path(Path(path).resolve())
        try:
            with publishing(staging, Path(path)), staging.open(mode, **text) as stream:
                yield stream
        finally:
            staging.unlink(missing_ok=True)


@contextmanager
def publishing(draft: Path, path: Path) -> Iterator[None]:
    """Move `draft` to `path` if the block succeeds, compressed if that name says so.

    If another program wrote `path` meanwhile, such as the job for another shard, both are kept.
    """
    target = path.resolve()
    before = _version(target)
    yield
    finished = _staging_path(target) if path.suffix in _OPENERS else draft
    try:
        if finished != draft:
            with draft.open("rb") as plain, _OPENERS[path.suffix](finished, "wb") as packed:
                shutil.copyfileobj(plain, packed)
        if _version(target) not in (before, None):
            spare = finished.rename(target.with_stem(f"{target.stem}-{uuid.uuid4().hex[:8]}"))
            raise InputError(f"another program wrote {path} meanwhile. This result is in {spare}.")
        with suppress(OSError):  # A private file stays private, where modes exist.
            shutil.copymode(target, finished)
        finished.replace(target)
        draft.unlink(missing_ok=True)
    finally:
        if finished != draft:
            finished.unlink(missing_ok=True)


def _version(path: Path) -> tuple[int, ...] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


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
def locked_directory(directory: Path, if_taken: str) -> Iterator[None]:
    """Keep other runs out, where the file system has locks. `if_taken` is what they are told."""
    with _lock(directory) as locked:
        if locked is False:
            raise InputError(if_taken)
        yield


@contextmanager
def _lock(directory: Path) -> Iterator[bool | None]:
    """Try to lock a directory. None stands for a network file system that never allows it."""
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked: bool | None = True
        except OSError as error:
            locked = False if isinstance(error, BlockingIOError) else None
        yield locked
    finally:
        os.close(descriptor)
