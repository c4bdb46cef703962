import io
import json
import random
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st

from syntax_nmt.text.dictionary import SPECIALS
from syntax_nmt.text.lossless import Lossless, words_of
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import BYTE_PIECES, SentencePiece

CASES = Path(__file__).parents[1] / "inputs" / "round_trip.jsonl"
LINES = [json.loads(line)["line"] for line in CASES.read_bytes().splitlines()]
AWKWARD = [*" \t\n\x01\xa0\u200b\u2028\ufeff\ufffd\u0301▁▅aé.", "<unk>", "</s>", "<0x41>", "@@"]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=12).map("".join)


def learn(lines, merges=300):
    counts = Counter(word for line in lines for word in words_of(line))
    return Pipeline("en", "yo", None, subwords=Lossless.learn(counts, merges), raw=True)


def expected(line):
    """The line apart from NFC, controls and runs of plain spaces."""
    kept = (c if unicodedata.category(c) != "Cc" else " " * c.isspace() for c in line)
    return " ".join(filter(None, unicodedata.normalize("NFC", "".join(kept)).split(" ")))


SEEN, UNSEEN = learn(LINES), learn(["The cat sat."])


@pytest.mark.parametrize("pipeline", [SEEN, UNSEEN], ids=["seen", "unseen"])
def test_every_language_comes_back_as_written(pipeline, tmp_path):
    pipeline.save(tmp_path)
    loaded = Pipeline.load(tmp_path)
    assert loaded.raw and loaded.lossless
    assert [loaded.decode_target(loaded.encode_target(line)) for line in LINES] == LINES


@settings(max_examples=150)
@given(st.lists(texts, max_size=3), texts, st.integers(1, 30))
def test_any_text_comes_back_whatever_was_learnt(corpus, unseen, merges):
    pipeline = learn(corpus, merges)
    for line in (*corpus, unseen):
        pieces = pipeline.encode_target(line)
        assert pipeline.decode_target(pieces) == expected(line)
        assert " ".join(pieces).split() == pieces
        known = pipeline.subwords.pieces.keys() - SPECIALS
        assert known >= {*pieces, *pipeline.encode_source(line)}


@given(st.lists(st.sampled_from(list(SEEN.subwords.pieces)[:300]), max_size=8))
def test_whatever_a_model_writes_is_one_clean_line(pieces):
    line = SEEN.decode_target(pieces)
    assert line == expected(line) and "<0x" not in line


def test_no_piece_spans_a_letter_and_a_sign():
    pieces = learn(LINES, 10**5).subwords.pieces.keys() - BYTE_PIECES.keys()
    assert {"▁ሰላም", "▁Ọ́", "..."} <= pieces
    for piece in pieces:
        kinds = {unicodedata.category(letter)[0] for letter in piece.removeprefix("▁")}
        assert len(kinds & set("LNPS")) <= 1


def test_the_number_of_merges():
    assert sum(len(piece) > 1 for piece in SEEN.subwords.pieces.keys() - BYTE_PIECES.keys()) == 300


def test_the_model_file_splits_text_the_same_in_sentencepiece_itself():
    line = " ".join(LINES[:40])
    assert SentencePiece(SEEN.subwords.to_bytes()).split([line]) == SEEN.encode_target(line)


def test_a_very_long_word():
    line = "ab" * 20_000 + "1" * 3000 + "." * 3000
    pipeline = learn([line])
    assert pipeline.decode_target(pipeline.encode_target(line)) == line


def sample_slowly(word, scores, dropout):
    """Algorithm 1 of Provilkov et al."""
    pieces = list(word)
    while merges := [
        (-scores[left + right], at)
        for at, (left, right) in enumerate(zip(pieces, pieces[1:], strict=False))
        if left + right in scores and random.random() >= dropout
    ]:
        at = min(merges)[1]
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
    return pieces


def test_sampling_is_bpe_dropout():
    model = learn(["abab abc abc cab aaa"]).subwords
    for word in ("ababc", "aaaaa", "cabcab"):
        assert model.sample(f"▁{word}", 0) == model.split([word])
    random.seed(0)
    ours = Counter(" ".join(model.sample("▁abab", 0.3)) for _ in range(6000))
    slow = Counter(" ".join(sample_slowly("▁abab", model.pieces, 0.3)) for _ in range(6000))
    assert len(slow) > 4 and ours == pytest.approx(slow, abs=150)


@pytest.mark.parametrize(
    ("rule", "fallback"), [("identity", True), ("identity", False), ("nmt_nfkc", True)]
)
def test_a_users_model_is_lossless_only_if_it_can_be(rule, fallback):
    model = io.BytesIO()
    options = {"normalization_rule_name": rule, "byte_fallback": fallback, "minloglevel": 2}
    options |= {"vocab_size": 300, "hard_vocab_limit": False, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES[:2]), model_writer=model, **options
    )
    found = Lossless.if_reversible(SentencePiece(model.getvalue()))
    assert isinstance(found, Lossless) == (rule == "identity" and fallback)
    assert not found.is_bpe and SEEN.subwords.is_bpe
