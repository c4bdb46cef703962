"""Writing HTML and SVG such that text stays text."""

import html
import re
import unicodedata

# XML cannot hold these, not even escaped.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NARROW = frozenset("fijlrtI.,:;!'()[]|/ ")


class Markup(str):
    """Finished markup. Any other string is escaped on its way into an element."""


def element(name: str, *children: str, **attributes: str | float) -> Markup:
    """An element. In an attribute's name, `_` stands for `-`, and is dropped at the end."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escape(value)}"'
        for key, value in attributes.items()
    )
    content = "".join(child if isinstance(child, Markup) else _escape(child) for child in children)
    return Markup(f"<{name}{pairs}>{content}</{name}>")


def _escape(value: str | float) -> str:
    if isinstance(value, str):
        return html.escape(_FORBIDDEN.sub("\ufffd", value))
    return f"{round(value, 2):.9g}"


def text_width(text: str, size: float) -> float:
    """A generous estimate for a sans-serif font, since the reader's fonts are unknown."""
    return size * sum(map(_ems, text))


def _ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%&":
        return 1.05
    if character in _NARROW:
        return 0.38
    return 0.76 if character.isupper() else 0.61
