"""Cutting a paragraph into sentences, with sentencex."""

import re
from collections.abc import Iterator

import sentencex

from syntax_nmt.text.moses import base_language

# sentencex keeps a quotation whole however long it is, so it is not shown the marks.
_QUOTE = re.compile(r"""["“”„«»「」『』]|(?<!\w)['‘’]|['‘’](?!\w)""")
_CLOSING = re.compile(r"""(?:["'”“’«»]+(?!\w)| »(?!\w)|[”’」』])*""")
_FIRST_LETTER = re.compile(r"\W{0,5}(\w?)")
_OWN_FULL_STOP = re.compile("[।۔።։]")  # where a script has one, "." marks abbreviations
_NUMBER_OR_INITIALS = re.compile(r"\d+\.|\w\S?\.")
_DOTTED = re.compile(r"\W*(?:[^\W\d]\.){2,}")
# Titles and kinds of places, in a language for which sentencex has no list.
_ABBREVIATIONS = {"vi": {"BS.", "GS.", "KS.", "LS.", "PGS.", "ThS.", "TP.", "Tp.", "TS.", "TX."}}


def split_sentences(text: str, language: str) -> list[str]:
    """The sentences of a paragraph, with all of its characters but the spaces between them.

    When in doubt it does not split: half a sentence translates worse than two sentences.
    """
    text, language = " ".join(text.split()), base_language(language)
    has_capitals, has_own_stop = not text.islower(), bool(_OWN_FULL_STOP.search(text))
    sentences, start = [], 0
    for end in _proposed_ends(text, language):
        following = _FIRST_LETTER.match(text, end)
        letter = following[1] if following else ""
        if end <= start or not letter or (has_capitals and letter.islower()):
            continue
        word_start = max(start, text.rfind(" ", start, end) + 1)
        word = text[word_start:end]
        if word.isascii() and text[end] != " ":
            continue
        if word.endswith(".") and (
            has_own_stop
            or letter.isdigit()
            or (word_start <= start + 1 and _NUMBER_OR_INITIALS.fullmatch(word))
            or _DOTTED.fullmatch(word)
            or word.lstrip("(") in _ABBREVIATIONS.get(language, ())
        ):
            continue
        sentences.append(text[start:end].strip())
        start = end
    return [*sentences, text[start:].strip()] if text else []


def _proposed_ends(text: str, language: str) -> Iterator[int]:
    """Where sentencex ends each sentence, moved past the quotation marks that close it."""
    shown, end = _QUOTE.sub(" ", text), 0
    for sentence in filter(None, map(str.strip, sentencex.segment(language, shown))):
        end = shown.index(sentence, end) + len(sentence)
        closing = _CLOSING.match(text, end)
        yield closing.end() if closing else end
