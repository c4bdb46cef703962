"""Giving text that looks the same the same characters."""

import re
import unicodedata

from syntax_nmt.errors import InputError

MAX_LINE_CHARACTERS = 50_000

# Controls that are not white space, the soft hyphen, direction marks, the word joiner and the
# byte order mark. The zero-width joiner and non-joiner stay: Persian and Indic scripts need them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_CONTROLS = {code: " " if chr(code).isspace() else "" for code in (*range(32), *range(127, 160))}
_ZERO_WIDTH_SPACE = "\u200b"
_STRAIGHT = str.maketrans(
    dict.fromkeys("‘’‚‛", "'") | dict.fromkeys("“”„‟", '"') | {"…": "...", "‐": "-", "‑": "-"}
)
_CURLY_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")


def normalize(line: str) -> str:
    """The line in NFC, without invisible characters, with single spaces between its words."""
    if not line.isprintable():
        line = _INVISIBLE.sub("", line).replace(_ZERO_WIDTH_SPACE, " ")
    elif "  " not in line:
        return unicodedata.normalize("NFC", line.strip())
    return " ".join(unicodedata.normalize("NFC", line).split())


def tidy(line: str) -> str:
    """The line in NFC, without control characters or runs of plain spaces. All else stays."""
    if not line.isprintable():
        line = line.translate(_CONTROLS)
    if "  " in line:
        line = " ".join(filter(None, line.split(" ")))
    return unicodedata.normalize("NFC", line.strip(" "))


def fold_punctuation(line: str) -> str:
    """Replace typographic quotes, hyphens and ellipses with those of a keyboard."""
    return line if line.isascii() else line.translate(_STRAIGHT)


def fold_apostrophes(line: str) -> str:
    """Straighten only apostrophes inside words, which Moses would otherwise cut loose for good."""
    return _CURLY_APOSTROPHE.sub("'", line)


def check_length(line: str) -> None:
    """Refuse what cannot be a sentence or a paragraph. Callers add the place to the message."""
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(
            f"the line has {len(line):,} characters, over the limit of {MAX_LINE_CHARACTERS:,}. "
            "Put each sentence or paragraph on a line of its own."
        )
