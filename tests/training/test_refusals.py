import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from syntax_nmt.files import locked_directory
from syntax_nmt.training.material import read_material
from syntax_nmt.training.request import Request
from tests.training.runs import contents, raw_pairs, train, write_table


@pytest.fixture
def pairs(sample_text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = raw_pairs(sample_text, "train", 200)
    write_table("corpus.csv", pairs)
    return pairs


@pytest.fixture
def refusal(capsys):
    """The message, once it is sure that nothing was written."""

    def refused(*options, corpus="corpus.csv"):
        before = contents("."), set(Path().iterdir())
        assert train(corpus, "model", *options) == 1
        assert (contents("."), set(Path().iterdir())) == before
        return capsys.readouterr().err

    return refused


@pytest.mark.parametrize(
    ("change", "header", "message"),
    [
        (lambda pairs: pairs[:20], None, "only 20 usable pairs"),
        (lambda pairs: [(b, a) for a, b in pairs], None, "look swapped"),
        (lambda pairs: [(a, a) for a, _ in pairs], None, "are the same text"),
        (lambda pairs: [(a,) for a, _ in pairs], None, "has one column"),
        (lambda pairs: pairs, ("English", "French"), 'no column for "vi"'),
    ],
)
def test_a_bad_corpus(pairs, refusal, change, header, message):
    write_table("corpus.csv", change(pairs), header)
    assert message in refusal("--no-syntax")


def test_a_budget_that_is_too_short(pairs, refusal):
    assert "Give at least 0.2" in refusal("--no-syntax", "--minutes", 0.05)


def test_a_parser_that_cannot_be_fetched(pairs, refusal):
    message = refusal()
    assert "--no-syntax" in message and "train-parser" in message


def test_a_full_disk(pairs, refusal, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e6))
    assert "5 MB are free" in refusal("--no-syntax")


@pytest.mark.parametrize("name", ["model", "model/notes.txt", "model.training/notes.txt"])
def test_a_users_file_in_the_way(pairs, refusal, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    assert "another name" in refusal("--no-syntax")


def test_a_run_that_is_still_going(pairs, refusal):
    Path("model.training").mkdir()
    with locked_directory(Path("model.training"), ""):
        assert "Another `syntax-nmt train`" in refusal("--no-syntax")


def test_monolingual_text_in_the_source_language(pairs, refusal):
    Path("more").write_text("\n".join(source for source, _ in pairs))
    assert "looks like en" in refusal("--no-syntax", "--monolingual", "more")


def test_nothing_that_is_scored_on_is_learnt_from(pairs, sample_text):
    fresh = raw_pairs(sample_text, "valid", 30)
    write_table("valid.csv", [*pairs[:30], *fresh])
    Path("more").write_text("\n".join(x[1] for x in [*fresh, pairs[40]]), encoding="utf-8")
    request = Request("corpus.csv", "en", "vi", Path("m"), "valid.csv", monolingual=Path("more"))
    material = read_material(request)
    assert sorted([*pair[:2]] for pair in material.judging) == sorted(fresh)
    assert material.monolingual == [pairs[40][1]]
