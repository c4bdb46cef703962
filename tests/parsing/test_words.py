import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.parsing.words import line_words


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


def test_threads_get_their_own_words():
    lines = [f"(new{number}), word{number}." for number in range(1000)]
    line_words("Load spaCy first.", "en")
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            split = list(pool.map(lambda line: line_words(line, "en"), lines))
    finally:
        sys.setswitchinterval(interval)
    assert split == [["(", f"new{n}", ")", ",", f"word{n}", "."] for n in range(1000)]
