import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.inference.grammar_words import GLUE, Wording, cut_signs, join_signs
from syntax_nmt.text.lossless import words_of


@given(st.text("aZ9ẹ́.,:'(日本語ก่\xa0\u200d😀 ") | st.text())
def test_cut_signs_come_back(line):
    assert join_signs(cut_signs(words_of(line))) == words_of(line)


@pytest.mark.parametrize(
    ("line", "tokens"),
    [
        ("(Ọlọ́run), 1,000.5.", "(+ Ọlọ́run +) +, 1,000.5 +."),
        ("ọ̀kan-ò", "ọ̀kan +-+ ò"),
        ("日本のNHK", "日 +本 +の+ NHK"),
    ],
)
def test_signs_bear_the_glue(line, tokens):
    assert cut_signs(line.split()) == tokens.replace("+", GLUE).split(" ")


@pytest.mark.parametrize(
    ("text", "line", "read"),
    [
        ("We met the man in Lagos.", '"The man met. Lagos met."', '"the man met. Lagos met."'),
        ("İyi bir iş ışık.", "İş bir. Işık bir.", "iş bir. ışık bir."),
        ("all is small.", "is small.", "is small."),
        ("I like my iPhone.", "iPhone like.", "iPhone like."),
    ],
)
def test_sentence_capitals_are_undone_and_come_back(tmp_path, text, line, read):
    Wording.learn([[text.split()]] * 2, cuts_signs=True).save(tmp_path / "words.json")
    wording = Wording.load(tmp_path / "words.json")
    tokens = wording.read(line.split(), 0)
    assert join_signs(tokens) == read.split()
    assert wording.write(tokens, 1) == line.split()
