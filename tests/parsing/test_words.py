import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.errors import InputError
from syntax_nmt.parsing.words import line_words, split_sentences


def test_raw_text_is_split_as_treebanks_are():
    words = line_words("Dr. Lee can’t go (yet).", "en-GB")
    assert words == ["Dr.", "Lee", "ca", "n't", "go", "(", "yet", ")", "."]


def test_tokenised_text_keeps_its_tokens_and_loses_its_escapes():
    words = line_words("don &apos;t -LRB- &amp;lt; a @-@ b", "en", tokenized=True)
    assert words == ["don", "'t", "(", "&lt;", "a", "-", "b"]


@pytest.mark.parametrize("language", ["vi", "ko", "src"])
def test_languages_that_spacy_has_no_rules_for(language):
    assert line_words("Xin chào, bạn!", language) == ["Xin", "chào", ",", "bạn", "!"]


def test_chinese_must_come_split():
    with pytest.raises(InputError, match="--tokenized"):
        line_words("我们走了。", "zh")
    assert line_words("我们 走 了", "zh", tokenized=True) == ["我们", "走", "了"]


def test_a_long_run_of_punctuation_is_one_word():
    assert line_words("(!" * 20_000, "en") == ["(!" * 20_000]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "We stayed home!", "Did you?"],
        ["Mr. Lee met J. K. Rowling in the U.S. Senate, e.g. On Monday."],
        ['"Stop!" he said.', '"Why?"', "(Nobody knew.)", "The end"],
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


@given(st.text('aB .?"。1\t', max_size=30))
def test_splitting_loses_nothing_and_leaves_no_empty_sentence(text):
    sentences = split_sentences(text, "en")
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())
