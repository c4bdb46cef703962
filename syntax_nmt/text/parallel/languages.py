"""Recognising a language by its code or its name, with the names in Unicode's CLDR."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global

from syntax_nmt.text.moses import base_language

_TAG = re.compile(r"[a-z]{2,3}(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3}))*")


def fold(name: str) -> str:
    """A name without case or accents: Yorùbá as yoruba."""
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def canonical(code: str) -> str:
    """One code for all the codes of a language: en for en-GB, EN and eng_Latn."""
    base = base_language(code)
    return base_language(get_global("language_aliases").get(base, base))


def is_code_of(label: str, language: str) -> bool:
    label = fold(label)
    return bool(_TAG.fullmatch(label)) and canonical(label) == canonical(language)


def is_same_code(label: str, language: str) -> bool:
    """Stricter than `is_code_of`, for a file that has both pt-BR and pt-PT."""
    return fold(label).replace("_", "-") == fold(language).replace("_", "-")


def named_language(label: str, spoken: Sequence[str]) -> str | None:
    """The code of the language that has this name in English or in one of `spoken`."""
    return next(filter(None, (_names(code).get(fold(label)) for code in ("en", *spoken))), None)


def is_known_code(label: str) -> bool:
    """Whether this is written as a code, as "no" is and the word "No" is not."""
    is_tag = _TAG.fullmatch(label.lower()) and not label.istitle()
    return bool(is_tag) and canonical(label) in _names("en").values()


@cache
def _names(spoken: str) -> dict[str, str]:
    """The code for each name that speakers of this language use."""
    with suppress(UnknownLocaleError, ValueError):
        names = Locale(canonical(spoken)).languages
        return {fold(name): canonical(code) for code, name in names.items()}
    return {}
