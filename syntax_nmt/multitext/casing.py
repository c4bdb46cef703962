"""Lower-casing, by the rule of the language."""

import sys
from collections.abc import Iterable, Mapping

from syntax_nmt.multitext.grammars.grammar import Sentence

Capitals = Mapping[str, str]  # those that a language lower-cases otherwise than Python does
# Python would leave a dot above the i, which no lower-case word has.
_GENERAL, _TURKIC = {"İ": "i"}, {"İ": "i", "I": "ı"}
# Turkish has more than one ı for every two i. In other languages, only a foreign name has any.
_DOTLESS_SHARE = 0.1


def capitals_of(words: Iterable[str]) -> dict[str, str]:
    """Turkish, Azerbaijani and their kin are known by their dotless ı."""
    text = "".join(words)
    return _TURKIC if text.count("ı") > _DOTLESS_SHARE * text.count("i") else _GENERAL


def lower(word: str, capitals: Capitals) -> str:
    for capital, small in capitals.items():
        word = word.replace(capital, small)
    return word.lower()


def lowercased(words: Sentence, capitals: Capitals) -> Sentence:
    return [sys.intern(word) for word in lower("\n".join(words), capitals).split("\n") if word]
