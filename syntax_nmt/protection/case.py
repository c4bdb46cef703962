"""Reading capitals and Title Case as plain text, and giving their look to the translation."""

from collections.abc import Sequence
from enum import Enum, auto

import regex

from syntax_nmt.protection.lexicon import Lexicon, words_with_openers
from syntax_nmt.protection.words import WORD
from syntax_nmt.text.moses import base_language

_SHORT = 3  # letters of a word that a title may leave in lower case
_STRESSED = regex.compile(r"(?:\p{Lu}\p{M}*){3,}")
_DOTTED_I = ("tr", "az")
# Neither after an apostrophe or a hyphen, nor in one of Moses' escapes.
_WORD_START = regex.compile(r"(?<![\p{L}\p{M}\p{N}]['’\-]?|\p{Co}['’\-]|&)" + WORD.pattern)


class Look(Enum):
    PLAIN = auto()
    TITLE = auto()  # The Boy in the Garden
    INITIALS = auto()  # The Boy In The Garden
    CAPITALS = auto()


def look_of(text: str, lexicon: Lexicon) -> Look:
    """Names and acronyms alone make no title and no capitals."""
    words = [word for word in _WORD_START.findall(text) if word.lower() != word.upper()]
    if not words or any(len(word) > _SHORT + 1 and word.islower() for word in words):
        return Look.PLAIN
    if all(word.isupper() for word in words):
        changed = (len(word) > 1 and lexicon.usual(word) != word for word in words)
        return Look.CAPITALS if any(changed) else Look.PLAIN
    later = (match[0] for match, opens in words_with_openers(text) if not opens)
    raised = sum(word.istitle() and len(word) > 1 and lexicon.is_common(word) for word in later)
    lower = [word for word in words if word.islower()]
    if not raised or words[0].islower() or words[-1].islower() or 2 * len(lower) > len(words):
        return Look.PLAIN
    if not lower:
        return Look.INITIALS
    return Look.TITLE if raised > 1 or len(lower) == 1 and len(lower[0]) <= _SHORT else Look.PLAIN


def plain(text: str, look: Look, lexicon: Lexicon, kept: Sequence[range], language: str) -> str:
    """The text as the training text would have it, at the same length. `kept` spans stay."""
    if look == Look.PLAIN and not _STRESSED.search(text):
        return text
    letters, fixed = list(text), {at for span in kept for at in span}
    for match, opens in words_with_openers(text):
        word = match[0]
        if match.start() in fixed or word.islower():
            continue
        if look == Look.PLAIN and (lexicon.knows(word) or not _STRESSED.fullmatch(word)):
            continue
        new = lexicon.usual(word)
        if look == Look.PLAIN or (look != Look.CAPITALS and not word.istitle()):
            is_stressed = _STRESSED.fullmatch(word) and not lexicon.knows(word)  # and no acronym
            new = new if new and is_stressed else word
        elif new is None or len(new) != len(word):
            new = _lower(word, language)
            if (lexicon.copies_names or look != Look.CAPITALS) and not lexicon.is_common(word):
                new = word[0] + new[1:]
        if len(new) == len(word):
            letters[match.start() : match.end()] = word[0] + new[1:] if opens else new
    return "".join(letters)


def with_look(text: str, look: Look, language: str) -> str:
    if look == Look.PLAIN:
        return text
    if look == Look.CAPITALS:
        # Moses' escapes are no words.
        return regex.sub(r"&\w+;|([^&]+)", lambda m: _upper(m[1], language) if m[1] else m[0], text)

    def title(word: "regex.Match[str]") -> str:
        letters = sum(map(str.isalpha, word[0]))
        small = look == Look.TITLE and letters <= _SHORT and word.start() > 0
        return word[0] if small else capitalised(word[0], language)

    return _WORD_START.sub(title, text)


def capitalised(text: str, language: str) -> str:
    """With a first capital, unless its first word has one elsewhere, as iPhone does."""
    word = WORD.match(text)
    return _upper(text[0], language) + text[1:] if word and word[0].islower() else text


def _upper(text: str, language: str) -> str:
    dotted = text.replace("i", "İ") if base_language(language) in _DOTTED_I else text
    return dotted.replace("ß", "ẞ").upper()  # SS would not tell Maße from Masse


def _lower(text: str, language: str) -> str:
    dotless = text.replace("I", "ı") if base_language(language) in _DOTTED_I else text
    return dotless.replace("İ", "i").lower()
