"""What every `syntax-nmt` command has in common."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from syntax_nmt.cli import main
from syntax_nmt.version import VERSION

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
TREE = "(S (NN Huế))\n"
VIEW = ["view", "--input-format", "trees"]


def command(*arguments, **options):
    environment = os.environ | ASCII | {"PYTHONPATH": str(Path(__file__).parents[1])}
    program = [sys.executable, "-m", "syntax_nmt", *arguments]
    return subprocess.run(program, env=environment, capture_output=True, text=True, **options)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.html").write_text(TREE)
    Path("input").write_text(TREE)


def test_version():
    assert command("--version").stdout == f"syntax-nmt {VERSION}\n"


def test_an_ascii_locale_changes_neither_output_nor_messages():
    Path("Huế").write_text("Ọ̀rẹ́ mi\n")
    assert "Huế" in command("compare", "--ref", "Huế", "Huế", "Huế").stdout
    assert "Huế already exists" in command("average", "input", "-o", "Huế").stderr


@pytest.mark.parametrize("words", [["parse"], ["average"], VIEW])
def test_no_command_replaces_a_file_or_its_input(words, capsys):
    assert main([*words, "input", "-o", "mine.html"]) == 1
    assert "already exists" in capsys.readouterr().err
    assert main([*words, "mine.html", "-o", "mine.html", "--overwrite"]) == 1
    assert "also an input" in capsys.readouterr().err
    assert Path("mine.html").read_text() == TREE


def test_standard_input_is_an_input_too():
    with Path("mine.html").open() as stdin:
        done = command("parse", "-o", "mine.html", "--overwrite", stdin=stdin)
    assert "also an input" in done.stderr


def test_overwriting_on_request_and_compressing():
    assert main([*VIEW, "input", "-o", "mine.html", "--overwrite"]) == 0
    assert main([*VIEW, "input", "-o", "page.html.gz"]) == 0
    assert gzip.decompress(Path("page.html.gz").read_bytes()) == Path("mine.html").read_bytes()


def test_every_command_limits_the_kernel_caches(tmp_path, monkeypatch):
    monkeypatch.delenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", raising=False)
    assert main(["add-states", str(tmp_path / "missing")]) == 1
    assert os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] == "128"
