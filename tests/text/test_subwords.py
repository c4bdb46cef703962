import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from syntax_nmt.errors import InputError
from syntax_nmt.text.learn_bpe import learn_merges
from syntax_nmt.text.subwords import Bpe, SentencePiece

corpora = st.lists(st.text("aab\u1ebf", min_size=2, max_size=7), min_size=8, max_size=40)


@given(corpora, st.integers(1, 30))
def test_codes_and_splits_are_those_of_subword_nmt(words, limit):
    words += words[:1]
    theirs = io.StringIO()
    learn_bpe([" ".join(words)], theirs, limit)
    ours = Bpe(learn_merges(Counter(words), limit))
    assert ours.to_bytes().decode() == theirs.getvalue()
    assert ours.split(words) == BPE(theirs).segment_tokens(words)
    assert ours.join(ours.split(words)) == words


@pytest.mark.parametrize(
    "codes",
    ["#version: 0.2\r\nl o\r\nlo w</w>\r\n", "l o 9\nlo w</w> 7\n", "l o\nlo w\nlow </w>\n"],
    ids=["crlf", "fastBPE", "version 0.1"],
)
def test_codes_of_other_tools(tmp_path, codes):
    (tmp_path / "codes").write_bytes(codes.encode())
    assert Bpe.load(tmp_path / "codes").split(["low", "slot"]) == ["low", "s@@", "lo@@", "t"]


@pytest.mark.parametrize("model", [Bpe, SentencePiece])
def test_another_kind_of_file_is_refused(tmp_path, model):
    (tmp_path / "text").write_text("This is no model .\n")
    with pytest.raises(InputError, match="is not a"):
        model.load(tmp_path / "text")


def test_a_very_long_word_survives():
    bpe = Bpe([("a", "b")])
    assert bpe.join(bpe.split(["ab" * 2000])) == ["ab" * 2000]


@given(st.lists(st.text("a@", min_size=1, max_size=5), max_size=5))
def test_words_that_look_like_subwords_are_words(words):
    bpe = Bpe([("@", "@</w>"), ("a", "@@</w>"), ("a", "a")])
    pieces = bpe.split(words)
    assert bpe.join(pieces) == words
    assert pieces == [piece for word in words for piece in bpe.split([word])]
    assert sum(bpe.word_starts(pieces)) == len(words)
