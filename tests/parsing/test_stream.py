"""`syntax-nmt parse` from end to end."""

import io
import json
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from syntax_nmt.cli import main
from syntax_nmt.parsing import shards, stream
from syntax_nmt.parsing.parser import Parser
from syntax_nmt.parsing.resume import partial_file
from syntax_nmt.trees.brackets import parse_tree

RAW_LINES = Path(__file__).parents[1] / "inputs" / "raw_lines.jsonl"
TEXT = "".join(f"We saw {count} boats.\n" if count % 4 else "\n" for count in range(1, 12))


@pytest.fixture
def parse(tiny_parser, monkeypatch, capsys):
    def run(*options, stdin="", status=0):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        arguments = ["parse", "--parser", tiny_parser, "--precision", "fp32", *options]
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    return tmp_path / "text"


@pytest.fixture
def parsed(monkeypatch):
    """The sentences that reach the parser, in windows of three. "Stop" interrupts it once."""
    seen, original = [], Parser.parse

    def recording(self, sentences):
        seen.extend(sentences)
        if sum("Stop" in words for words in seen) == 1:
            raise KeyboardInterrupt
        return original(self, sentences)

    monkeypatch.setattr(Parser, "parse", recording)
    monkeypatch.setattr(shards, "WINDOW_LINES", 3)
    return seen


def test_every_awkward_line_gets_its_result(parse):
    cases = [json.loads(line) for line in RAW_LINES.read_bytes().splitlines()]
    lines = {case["case"]: case["line"] for case in cases}
    lines["plain"] = "The boat is late."
    lines["straight"] = 'She said "we don\'t mind".'
    lines["composed"] = unicodedata.normalize("NFC", lines["decomposed accents"])
    output = parse(stdin="\n".join(lines.values())).out.split("\n")[:-1]
    trees = dict(zip(lines, output, strict=True))

    assert trees["empty line"] == trees["only a space"] == ""
    for case in cases:
        if case["right"] == "as for 'The boat is late.'":
            assert trees[case["case"]] == trees["plain"]
    assert trees["curly quotes and apostrophe"] == trees["straight"]
    assert trees["decomposed accents"] == trees["composed"]
    for name in lines.keys() - {"curly quotes and apostrophe", "decomposed accents"}:
        spelt = "".join(parse_tree(trees[name]).leaves())
        assert spelt == "".join(lines[name].replace("\u200b", "").split())
    assert trees["plain"] == parse(stdin=lines["plain"]).out.strip()


def test_paragraphs_go_in_smaller_groups_to_the_same_end(parse, monkeypatch):
    whole = parse(stdin=TEXT).out
    monkeypatch.setattr(stream, "WORDS_AT_ONCE", 7)
    assert parse(stdin=TEXT).out == whole


def test_tokenised_text(parse):
    line = "I don &apos;t know ( yet ) ."
    tree = parse_tree(parse("--tokenized", stdin=line).out)
    assert tree.leaves() == ["I", "don", "'t", "know", "(", "yet", ")", "."]
    assert "Add --tokenized" in parse(stdin=line, status=1).err


def test_a_line_over_the_limit_costs_no_other(parse, caplog):
    result = parse(stdin=f"We left.\n{'word ' * 20_000}\nWe left.\n", status=1)
    first, refused, last = result.out.splitlines()
    assert first == last != refused == ""
    assert "<stdin>:2: the line has 100,000 characters" in caplog.text


def test_invalid_utf8_is_named(parse, text):
    text.write_bytes(b"We left.\ncaf\xe9\n")
    assert f"{text}:2: byte 4" in parse(text, status=1).err
    piped = parse(stdin=text.read_bytes(), status=1)
    assert "<stdin>:2: byte 4" in piped.err
    assert piped.out == parse(stdin="We left.").out


@pytest.mark.parametrize("count", [3, 13])
def test_shards_join_into_the_whole(parse, text, count):
    whole = parse(text).out
    parts = [("--num-shards", count, "--shard-id", index) for index in range(count)]
    assert "".join(parse(text, *shard).out for shard in parts) == whole
    assert parse(*parts[1], stdin=TEXT).out == parse(text, *parts[1]).out
    assert "counts from 0" in parse(text, "--num-shards", count, "--shard-id", count, status=1).err


@pytest.mark.parametrize(
    ("damage", "edit", "kept"),
    [
        (lambda trees: trees, ("", ""), 9),
        (lambda trees: trees[:-1], ("", ""), 8),
        (lambda trees: trees + b"(TOP (NN \xc3", ("", ""), 9),
        (lambda trees: trees, ("5 boats", "5 ships"), 4),
    ],
    ids=["clean stop", "no line end", "half a character", "text edited"],
)
def test_an_interrupted_run_resumes(parse, text, tmp_path, parsed, damage, edit, kept):
    output = tmp_path / "trees"
    text.write_text(f"{TEXT}Stop\n")
    parse(text, "-o", output, status=130)
    assert not output.exists()
    [partial] = tmp_path.glob("*.partial")
    partial.write_bytes(damage(partial.read_bytes()))
    text.write_text(text.read_text().replace(*edit))

    parsed[:] = [["Stop"], ["Stop"]]
    parse(text, "-o", output)
    assert len(parsed) - 2 == 12 - kept
    assert output.read_text() == parse(text).out
    assert not partial.exists()


def test_another_parser_does_not_resume(parse, text, tmp_path, parsed, t5_parser):
    text.write_text(f"{TEXT}Stop\n")
    parse(text, "-o", tmp_path / "trees", "--parser", t5_parser, status=130)
    parsed.append(["Stop"])
    parse(text, "-o", tmp_path / "trees")
    assert (tmp_path / "trees").read_text() == parse(text).out


def test_outputs_that_would_lose_data(parse, parser, text, tmp_path):
    assert "also an input" in parse(text, "-o", text, status=1).err
    assert "is a directory" in parse(text, "-o", tmp_path, status=1).err
    with partial_file(tmp_path / "trees", f"{parser.fingerprint[:8]}-1"):
        assert "another process" in parse(text, "-o", tmp_path / "trees", status=1).err
    assert text.read_text() == TEXT


def test_the_command_writes_only_trees_and_needs_no_fairseq(parse, tiny_parser):
    program = "import sys, syntax_nmt.cli as c; sys.exit(c.main() or 'fairseq' in sys.modules)"
    command = [sys.executable, "-c", program, "parse", "--parser", tiny_parser, "--precision=fp32"]
    done = subprocess.run(command, input=TEXT, capture_output=True, text=True, check=True)
    assert done.stdout == parse(stdin=TEXT).out
