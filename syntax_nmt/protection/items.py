"""Finding what must not be translated: numbers, addresses, code, placeholders, tags and emoji."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import regex

from syntax_nmt.protection.words import JOINING


class Kind(Enum):
    NUMBER = auto()
    CODE = auto()  # an address, a placeholder, an identifier
    NAME = auto()
    TERM = auto()  # of a glossary
    SIGN = auto()  # emoji, or a tag without a partner
    OPENING = auto()
    CLOSING = auto()


TAGS = (Kind.OPENING, Kind.CLOSING)
MARKS = (Kind.SIGN, *TAGS)  # no part of the sentence's grammar


@dataclass(frozen=True, order=True)
class Item:
    """A span of source text, and what the translation must have in its place."""

    start: int
    end: int
    kind: Kind
    text: str


# Every repeat is bounded, or starts only where its run does, so the time is linear.
# \j is a letter or digit of a script with spaces, and \i is that or an underscore.
_PARTS = {
    "CLOSING": r"""</[A-Za-z\d][\w:.\-]{0,40}\s?>
        | (?<=[^\s*])\*\*(?![\j*]) | \]\([^\s()]{1,2000}+\)""",
    "OPENING": r"""<(?:[A-Za-z][\w:.\-]{0,40}|\d{1,3})
        (?:\s++[\w:.@\-]++(?:=(?:"[^"]{0,2000}+"|'[^']{0,2000}+'|[^\s<>"']++))?){0,40}+\s*+/?>
        | (?<![\j*])\*\*(?=[^\s*]) | \[(?=[^\[\]]{1,300}+\]\([^\s()]{1,2000}+\))""",
    "CODE": r"""
        `[^`]{1,500}+`
        # An address ends before the sentence's punctuation, or a bracket that it did not open.
        | (?<!\j)(?i:[a-z]{2,12}://|www\.|mailto:)
          (?:[.,;:!?']*+(?:[^\s<>"“”‘’«»()\[\].,;:!?'。、，！？（）「」]|\([^\s()]{0,200}+\)))++
        | (?<![\i.+\-])[\i.+\-]++@\j[\i\-]*+(?:\.[\i\-]++)++
        | [$%\#]?\{\{[^{}]{1,200}+\}\} | \{%[^{}]{1,200}%\} | [$%\#]?\{[^{}\s]{0,100}+\}
        | (?<!\d)%(?:\d\$|\(\w{1,60}\))?[\-+0\#]?\d{0,3}(?:\.\d{1,2})?
          l{0,2}[sdifuxXgr@](?![a-z]{2})
        | (?<!\d)%[A-Z_]{2,40}% | (?<!\d)%\d\b | (?<!\i)\$[A-Za-z_]\i*+ | \\[nt]
        | &(?:[a-zA-Z]{2,10}|\#\d{1,7}|\#x[\da-f\i-F]{1,6});
        | (?<![\i@])[@\#](?=\d*+[\p{L}_])\i++
        | (?<![^\s(])--[a-zA-Z][\i\-]*+(?:=[\i\-/]++)?
        | (?<![\i/.~\\])(?:~|\.\.?|[A-Z]:)?(?:[/\\]\.?[\i\-]++(?:\.[\i\-]++)*+){2,}+/?
        | (?<![\i.\-/])[\i\-]++(?:[./][\i\-]++){0,12}?\.(?i:ENDING)(?!\i)(?:\.[a-z]{2}\b)?
          (?:/(?:[.?]?[\i\-/=&%\#~])*+)?
        | (?<![\i.])\i++(?:(?:\.|::)\i++)*+\(\)
        | (?<!\i)(?=_*+\j++_++\j|__\j++__)\i++(?:\.\i++(?<!\.\p{Lu}\p{Ll}*))*+
        | (?<!\i)\p{Ll}++\p{Lu}\j*+
        | (?<!\i)(?:\p{Lu}{2,}+-|[A-Za-z]++)\d\j*+(?:[.\-]\d\j*+)*+
        | (?<!\i)\d++(?:[A-Za-z]++\d|[A-Z](?!\j))\j*+(?:-(?=\j*\d)\j++)*+
        | (?<!\i)[A-Za-z](?:\+\+|\#)(?!\i)""",
    "NUMBER": r"""
        (?:\+\d{1,3}|\(\d{2,5}\)|0\d{1,4})(?:[\ .\-]?\(\d{1,5}\)|[\ .\-]?\d{2,}+){2,6}+(?![,.:]\d)
        | (?:(?<![^\s(])[\-−+±])?\p{Sc}?(?:(?<![^\s(\p{Sc}\-−+])\.)?
          (?:\d{1,3}(?:[\ \xa0\u202f]\d{3}(?!\d))++|[\d\p{No}]++)
          (?:[.,:/\-–]\d++|\p{No})*+(?:[%‰]|\p{Sc}(?!\d))?""",
    "SIGN": r"""(?:[\p{Extended_Pictographic}\p{So}\p{Co}--°]
        [\p{Emoji_Modifier}\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)++""",
}
# These start as a number or a tag does.
_FIRST = r"""(?P<SIGN>[\d\#*]\ufe0f?\u20e3)
    | (?P<CODE><(?:code|kbd|samp|var)>[^<]{0,500}+</(?:code|kbd|samp|var)>)"""
_ENDINGS = (
    "com|org|net|edu|gov|info|io|co|ly|de|fr|uk|ng|vn|jp|txt|pdf|docx?|xlsx?|pptx?|csv|tsv|json|xml"
    "|ya?ml|toml|ini|cfg|conf|log|md|html?|css|js|py|sh|cpp|java|exe|zip|gz|png|jpe?g|gif|svg|mp[34]"
)


def _compiled() -> "regex.Pattern[str]":
    pattern = "|".join([_FIRST, *(f"(?P<{name}>{part}\n)" for name, part in _PARTS.items())])
    pattern = pattern.replace(r"\i", r"[\j_]").replace(r"\j", JOINING)
    return regex.compile(pattern.replace("ENDING", _ENDINGS), regex.V1 | regex.VERBOSE)


_ITEM = _compiled()
_TAG_NAME = regex.compile(r"</?([\w:.\-]+)")
# Plain prose, which is most text, has nothing but these.
_PROSE = regex.compile(r"""(?:\p{Lu}*+[\p{Ll}\p{Lo}\p{M}]*+(?:[ ,;!?'"’“”]|[.:\-](?!\S)|$))*+""")


def find_items(text: str) -> list[Item]:
    """The items that their form gives away, in order. Tags are not paired yet."""
    if _PROSE.fullmatch(text):
        return []
    return [Item(x.start(), x.end(), Kind[str(x.lastgroup)], x[0]) for x in _ITEM.finditer(text)]


def pair_tags(items: Sequence[Item]) -> tuple[list[Item], dict[int, int]]:
    """The items, where a tag without a partner is a sign; and each other tag's partner."""
    partners: dict[int, int] = {}
    opened: list[tuple[str, int]] = []
    for at, item in enumerate(items):
        if item.kind in TAGS and not item.text.endswith("/>"):
            name = _TAG_NAME.match(item.text.lower())
            key = name[1] if name else item.text.replace("]", "[")[0]
            if item.kind == Kind.OPENING:
                opened.append((key, at))
            elif key in (keys := [each for each, _ in opened]):
                depth = len(keys) - 1 - keys[::-1].index(key)
                partners |= {opened[depth][1]: at, at: opened[depth][1]}
                del opened[depth:]
    return [
        replace(item, kind=Kind.SIGN) if item.kind in TAGS and at not in partners else item
        for at, item in enumerate(items)
    ], partners
