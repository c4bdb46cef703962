"""Moses tokenisation, in the variants that corpora come in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

SPLIT_HYPHEN = "@-@"
MOSES_ESCAPES = {
    "&amp;": "&",
    "&#124;": "|",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#91;": "[",
    "&#93;": "]",
}
_ESCAPE = re.compile("|".join(MOSES_ESCAPES))
_ESCAPED = str.maketrans({plain: escape for escape, plain in MOSES_ESCAPES.items()})
_ESCAPED_TOKEN = re.compile(rf"(?<!\S)(?:&apos;|(?:{_ESCAPE.pattern}|@-@|\w+&apos;)(?!\S))")
_ATTACHED_PUNCTUATION = re.compile(r"[^\W\d][,?!](?!\S)|[a-z]{4}\.\s*$")


def escape_moses(text: str) -> str:
    return text.translate(_ESCAPED)


def unescape_moses(text: str) -> str:
    """Undo Moses' escapes, and write its mark for a split hyphen as a hyphen."""
    return _ESCAPE.sub(lambda match: MOSES_ESCAPES[match[0]], text).replace(SPLIT_HYPHEN, "-")


def _is_escaped_tokens(line: str) -> bool:
    """Whether these are tokens with escapes or BPE marks, which tokenising again would break."""
    if "@@ " in line and _ends_apart(line):
        return True
    return bool(_ESCAPED_TOKEN.search(line)) and not _ATTACHED_PUNCTUATION.search(line)


def looks_escaped(lines: Sequence[str]) -> bool:
    """Whether a whole text is such tokens. Raw text from the web may hold a few such lines."""
    return sum(map(_ends_apart, lines)) > len(lines) / 2 and any(map(_is_escaped_tokens, lines))


def looks_raw(lines: Sequence[str]) -> bool:
    """Whether a whole text has its punctuation on its words, as no tokeniser leaves it."""
    attached = sum(bool(_ATTACHED_PUNCTUATION.search(line)) for line in lines)
    return attached > sum(map(_ends_apart, lines))


def _ends_apart(line: str) -> bool:
    return line.rstrip().endswith((" .", " ?", " !"))


@cache
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer  # slow to import, and tokenised corpora never need it

    return MosesTokenizer(base_language(language))


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(base_language(language))


def base_language(language: str) -> str:
    """The code without its region: en for en_XX or EN-us."""
    return re.split("[-_]", language)[0].lower()


@dataclass(frozen=True)
class Moses:
    """The tokeniser's options."""

    escape: bool = True
    split_hyphens: bool = False

    @classmethod
    def used_for(cls, counts: Mapping[str, int]) -> "Moses":
        """The options that a corpus with these word counts was tokenised with."""
        escaped = sum(count for word, count in counts.items() if _ESCAPE.search(word))
        bare = sum(count for word, count in counts.items() if "'" in word or '"' in word)
        return cls(escape=escaped >= bare, split_hyphens=SPLIT_HYPHEN in counts)

    def tokenize(self, line: str, language: str) -> list[str]:
        return _tokenizer(language).tokenize(
            line, escape=self.escape, aggressive_dash_splits=self.split_hyphens
        )

    def escaped(self, word: str) -> str:
        return escape_moses(word) if self.escape else word

    def detokenize(self, words: Sequence[str], language: str) -> str:
        return _detokenizer(language).detokenize(words)
