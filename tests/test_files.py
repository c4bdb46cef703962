import gzip
import io
import lzma
import os

import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_directory, atomic_file, read_batches, read_lines

LINES = ["Huế", "", "a\u2028b\x0cc\rd\x85e", "last"]
PLAIN = "\n".join(LINES).encode() + b"\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain", PLAIN),
        ("crlf", PLAIN.replace(b"\n", b"\r\n")),
        ("bom", b"\xef\xbb\xbf" + PLAIN),
        ("unfinished", PLAIN[:-1]),
        ("packed.gz", gzip.compress(PLAIN, mtime=0)),
        ("packed.xz", lzma.compress(PLAIN)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_to_save_a_file_gives_the_same_lines(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert list(read_lines(tmp_path / name)) == LINES


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(PLAIN)))
    assert list(read_lines("-")) == LINES


def test_lines_that_span_several_reads(tmp_path):
    lines = ["é" * length for length in (40_000, 1, 100_000, 0, 7)]
    (tmp_path / "long").write_text("\r\n".join(lines))
    assert list(read_batches(tmp_path / "long", 2)) == [lines[:2], lines[2:4], lines[4:]]


def test_a_batch_does_not_wait_for_a_pipe_that_has_paused(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr("sys.stdin", stdin)
        batches = read_batches("-", 100)
        pipe.write(b"one\ntwo\nthr")
        assert next(batches) == ["one", "two"]
        pipe.write(b"ee\n")
        assert next(batches) == ["three"]


def test_invalid_utf8_names_file_and_line(tmp_path):
    (tmp_path / "latin").write_bytes("tea\ncafé\n".encode("latin-1"))
    with pytest.raises(InputError, match="latin:2: byte 4"):
        list(read_lines(tmp_path / "latin"))


@pytest.mark.parametrize(("name", "pack"), [("a.gz", gzip.compress), ("a.xz", lzma.compress)])
def test_a_cut_archive_is_an_error(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(PLAIN)[:-12])
    with pytest.raises(InputError, match="cannot be unpacked"):
        list(read_lines(tmp_path / name))


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "result"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(path) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_directory_appears_only_when_complete_and_never_replaces_another(tmp_path):
    with atomic_directory(tmp_path / "out") as staging:
        (staging / "file").write_text("first")
        assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="already exists"), atomic_directory(tmp_path / "out"):
        pass
    assert (tmp_path / "out/file").read_text() == "first"


def test_the_next_run_clears_what_a_killed_one_left_but_not_a_live_one(tmp_path):
    stale = tmp_path / ".out.0123abcd.partial"
    stale.mkdir()
    with atomic_directory(tmp_path / "out") as live:
        with pytest.raises(KeyboardInterrupt), atomic_directory(tmp_path / "out"):
            raise KeyboardInterrupt
        assert list(tmp_path.iterdir()) == [live]
