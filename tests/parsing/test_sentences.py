import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.parsing.sentences import split_sentences

CASES = (Path(__file__).parents[1] / "inputs/sentences.jsonl").read_bytes().splitlines()


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["language"])
def test_other_languages(case):
    assert len(split_sentences(case["line"], case["language"])) == case["sentences"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "We stayed home!", "Did you?"],
        ["Mr. Lee met J. K. Rowling in the U.S. Senate, e.g. On Monday."],
        ['"Stop!" he said.', '"Why?"', "The end"],
        ['He said: "It rained.', "We didn't go.\"", "'So?'", "Open Node.JS now."],
        ["1. Open Fig. 3 at 3.5 times its size."],
        ["It was 1998.", "We left...", "They stayed."],
        ["it rained .", "we stayed home ."],
        ["Wait ! ! !"],
        [],
    ],
)
def test_sentences(sentences):
    assert split_sentences(" ".join(sentences), "en") == sentences


def test_sentences_without_spaces():
    assert split_sentences("下雨了。我们在家。", "zh") == ["下雨了。", "我们在家。"]


@given(st.text("aB .?\"。1\t'»(।\u0301\x1f", max_size=30))
def test_splitting_loses_nothing_and_leaves_no_empty_sentence(text):
    sentences = split_sentences(text, "en")
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("de", ["Am 3. Mai kam Dr. Lee.", "„Gut.“", "»Ja.«", "Ende"]),
        ("fr", ["Il a dit : « Oui. »", "« Non. »", "M. Lee part."]),
        ("ja", ["「雨だ。」", "家にいる。"]),
        ("el", ["Τι κάνεις;", "Καλά."]),
    ],
)
def test_each_language_has_its_own_marks(language, sentences):
    assert split_sentences(" ".join(sentences), language) == sentences
