import gzip
import io
import lzma
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_directory, atomic_file, check_outputs, read_batches, read_lines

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


@pytest.mark.parametrize("name", ["out", "out.gz", "out.xz", "new/folder/out"])
def test_what_is_written_reads_back(tmp_path, name):
    check_outputs([tmp_path / name, None])
    with atomic_file(tmp_path / name) as stream:
        stream.writelines(f"{line}\n" for line in LINES)
    assert list(read_lines(tmp_path / name)) == LINES
    assert list((tmp_path / name).parent.iterdir()) == [tmp_path / name]


@pytest.mark.parametrize(("name", "unpack"), [("pipe", bytes), ("pipe.gz", gzip.decompress)])
def test_a_fifo_is_written_and_stays_one(tmp_path, name, unpack):
    os.mkfifo(fifo := tmp_path / name)
    check_outputs([fifo])
    with ThreadPoolExecutor() as pool:
        received = pool.submit(fifo.read_bytes)
        with atomic_file(fifo, "wb") as stream:
            stream.write(PLAIN)
    assert unpack(received.result()) == PLAIN
    assert fifo.is_fifo()


def test_a_descriptor_is_added_to(tmp_path):
    (tmp_path / "log").write_text("old\n")
    with (tmp_path / "log").open("a") as log, atomic_file(f"/dev/fd/{log.fileno()}") as stream:
        stream.write("new\n")
    assert (tmp_path / "log").read_text() == "old\nnew\n"


def test_the_guard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("mine")
    (tmp_path / "soft").symlink_to("text")
    (tmp_path / "hard").hardlink_to("text")
    (tmp_path / "empty").touch()
    check_outputs(["empty", "new", "/dev/null", "/dev/null"], ["text"])
    check_outputs(["text"], ["empty"], overwrite=True)
    with pytest.raises(InputError, match="already exists.*--overwrite"):
        check_outputs(["text"])
    for outputs, message in [
        *(([name], "also an input") for name in ("text", "./text", "soft", "hard")),
        (["new", tmp_path / "new"], "two outputs"),
        (["."], "is a directory"),
        (["text/new"], "not a writable directory"),
    ]:
        with pytest.raises(InputError, match=message):
            check_outputs(outputs, ["text"], overwrite=True)


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    with atomic_file(tmp_path / "link") as stream:
        stream.write("new")
    assert (tmp_path / "private").read_text() == "new"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_two_jobs_with_one_output_lose_neither_result(tmp_path, name):
    with pytest.raises(InputError, match="meanwhile"), atomic_file(tmp_path / name) as slow:
        slow.write("slow")
        with atomic_file(tmp_path / name) as fast:
            fast.write("fast")
    assert list(read_lines(tmp_path / name)) == ["fast"]
    assert sorted(line for each in tmp_path.iterdir() for line in read_lines(each)) == [
        "fast",
        "slow",
    ]
