"""Cutting out what a translation says over and over."""

from collections import Counter

import regex

from syntax_nmt.protection.words import TOKEN, folded

MAX_PHRASE_WORDS = 20
MIN_ALLOWED = 2  # languages double words of their own accord
_WORD_LIKE = regex.compile(r"[\p{L}\p{N}\p{Co}]")


def _loop(text: str, allowed: int) -> slice | None:
    """The first surplus copies of a word or phrase that stands more than so often in a row."""
    found = [token for token in TOKEN.finditer(text) if _WORD_LIKE.match(token[0])]
    words = [folded(token[0]) for token in found]
    if max(Counter(words).values(), default=0) <= allowed:
        return None
    for period in range(1, min(MAX_PHRASE_WORDS, len(words) // (allowed + 1)) + 1):
        run = 0
        for at in range(period, len(words) + 1):
            if at < len(words) and words[at] == words[at - period]:
                run += 1
            elif run >= allowed * period:
                first = at - run - 1  # the last word of the first copy
                return slice(found[first].end(), found[first + run // period * period].end())
            else:
                run = 0
    return None


def without_loops(translation: str, source: str) -> str:
    """A loop is said once, unless the source has one too."""
    if not _loop(translation, MIN_ALLOWED) or _loop(source, MIN_ALLOWED):
        return translation
    while loop := _loop(translation, MIN_ALLOWED):
        translation = translation[: loop.start] + translation[loop.stop :]
    return translation
