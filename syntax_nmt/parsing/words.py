"""Cutting text into the words that a parser reads, with spaCy's rules."""

import threading
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from syntax_nmt.errors import InputError
from syntax_nmt.text.moses import base_language, unescape_moses
from syntax_nmt.text.normalize import check_length, fold_punctuation, normalize
from syntax_nmt.trees.brackets import unescape_penn

# Written without spaces, so rules cannot find their words.
_UNSPACED = frozenset({"ja", "km", "lo", "my", "th", "zh"})
# benepar's models for these learnt from words with their clitics cut off, which rules cannot do.
_SEGMENTED_FOR_BENEPAR = frozenset({"ar", "he"})
# spaCy's tokenizers for these need other packages; its general rules split off their punctuation.
_GENERAL_RULES = _UNSPACED | {"ko", "vi"}
# spaCy takes quadratic time over a run of characters without a space.
_LONGEST_RUN = 200
# Leaving a memory zone frees the strings of every thread that is in one.
_SPACY_LOCK = threading.Lock()


class RawWords(list[str]):
    """The words of raw text, which knows where its spaces were."""

    def __init__(self, words: Iterable[str], space_after: Sequence[bool]) -> None:
        super().__init__(words)
        self.space_after = space_after


@cache
def _pipeline(language: str) -> Any:
    import spacy  # slow to import

    try:
        return spacy.blank("xx" if language in _GENERAL_RULES else language)
    except ImportError:  # spaCy has no rules for this language
        return spacy.blank("xx")


@lru_cache(maxsize=1 << 16)
def _split_run(run: str, language: str) -> tuple[str, ...]:
    if len(run) > _LONGEST_RUN:
        return (run,)
    # Outside a memory zone, spaCy keeps every word that it has ever seen.
    with _SPACY_LOCK, _pipeline(language).memory_zone():
        return tuple(token.text for token in _pipeline(language).tokenizer(run))


def check_raw_text_can_be_split(language: str, for_benepar: bool = False) -> None:
    """Refuse languages whose words only a trained segmenter can find."""
    code = base_language(language)
    if code in _UNSPACED or (for_benepar and code in _SEGMENTED_FOR_BENEPAR):
        raise InputError(
            f'text in "{language}" must be split into words first. Use a word segmenter that '
            "suits the parser's treebank, then pass --tokenized."
        )


def line_words(line: str, language: str, tokenized: bool = False) -> list[str]:
    """The words of raw text as treebanks split them, or a tokenised line's, without escapes."""
    check_length(line)
    line = fold_punctuation(normalize(line))
    if tokenized:
        return [unescape_penn(word) for word in unescape_moses(line).split()]
    check_raw_text_can_be_split(language)
    language = base_language(language)
    runs = [_split_run(run, language) for run in line.split()]
    spaces = [place == len(run) for run in runs for place in range(1, len(run) + 1)]
    if spaces:
        spaces[-1] = False
    return RawWords((unescape_penn(word) for run in runs for word in run), spaces)
