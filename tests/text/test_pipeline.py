import json

import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.text.dictionary import SPECIALS
from syntax_nmt.text.moses import Moses
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import Bpe

PIPELINE = Pipeline("en", "de", subwords=Bpe([("a", "t</w>")]))


@pytest.mark.parametrize(
    ("line", "same"),
    [
        ("The  boat \t is\u00a0late. \u200b", "The boat is late."),
        ("The bo\u00adat\u2028is late.", "The boat is late."),
        ("She said “we don’t mind”.", 'She said "we don\'t mind".'),
        ("Đa\u0300 Na\u0306\u0303ng", "Đà Nẵng"),
    ],
)
def test_text_that_looks_the_same_is_the_same(line, same):
    assert PIPELINE.encode_source(line) == PIPELINE.encode_source(same)


@pytest.mark.parametrize("tokenized", [False, True])
def test_text_never_becomes_a_control_symbol(tokenized):
    tokens = Pipeline("en", "de").encode_source("Type </s> and <pad> <s>", tokenized)
    assert not set(tokens) & set(SPECIALS)


def test_target_text_comes_back_as_it_was():
    line = 'Er sagt: "Das hat (R & D) 3,5% Rabatt."'
    assert PIPELINE.decode_target(PIPELINE.subwords.split(PIPELINE.target_words(line))) == line


def test_a_saved_pipeline_treats_text_the_same(tmp_path):
    Pipeline("en", "de", Moses(False, True), True, PIPELINE.subwords).save(tmp_path)
    assert Pipeline.load(tmp_path).encode_source("At's a-t") == [
        "at",
        "'@@",
        "s",
        "a",
        "@@@",
        "-@@",
        "@",
        "t",
    ]


@pytest.mark.parametrize(
    ("record", "message"), [({"version": 99}, "later syntax-nmt"), ({"version": 1}, "damaged")]
)
def test_an_unreadable_record(tmp_path, record, message):
    (tmp_path / "pipeline.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match=message):
        Pipeline.load(tmp_path)
