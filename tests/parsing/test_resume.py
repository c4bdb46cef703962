"""Where the trees of `parse -o` go."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.files import read_lines
from syntax_nmt.parsing.resume import partial_file, skip_done


def write(path, words, key="key", stop_at=None):
    """Returns the words that had no tree yet."""
    with partial_file(path, key) as stream:
        left = [word for [[word]] in filter(None, skip_done(stream, ([[each]] for each in words)))]
        for word in left:
            if word == stop_at:
                raise KeyboardInterrupt
            stream.write(f"(X {word})\n".encode())
    return left


def test_a_compressed_output_resumes(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "trees.gz", "abc", stop_at="c")
    assert write(tmp_path / "trees.gz", "abc") == ["c"]
    assert list(read_lines(tmp_path / "trees.gz")) == ["(X a)", "(X b)", "(X c)"]
    assert list(tmp_path.iterdir()) == [tmp_path / "trees.gz"]


def test_a_fifo_gets_the_trees(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit((tmp_path / "pipe").read_text)
        write(tmp_path / "pipe", "ab")
    assert received.result() == "(X a)\n(X b)\n"


def test_a_shard_does_not_replace_one_that_ran_beside_it(tmp_path):
    trees = tmp_path / "trees"
    with pytest.raises(InputError, match="meanwhile"), partial_file(trees, "first") as stream:
        stream.write(b"(X a)\n")
        write(trees, "b", key="second")
    assert sorted(each.read_text() for each in tmp_path.iterdir()) == ["(X a)\n", "(X b)\n"]
