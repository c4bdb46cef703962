"""Translating plain text a line at a time, with the white space around each line kept."""

import re
from collections.abc import Awaitable, Callable, Sequence

from syntax_nmt.errors import InputError

MAX_LINES = 5000
MAX_PARAGRAPH_CHARACTERS = 10_000

# Lines -> for each, its translations, the best first.
Translate = Callable[[Sequence[str]], Awaitable[list[list[str]]]]

_LINE_BREAK = re.compile(r"([\n\r\u2028\u2029]\s*)")


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def split_lines(text: str) -> list[str]:
    """Lines and the breaks between them. Joined, they are the text."""
    return _LINE_BREAK.split(text)


def spaced_like(original: str, text: str) -> str:
    """`text` with the white space that is around `original`."""
    return original.replace(original.strip(), text, 1)


def lines_to_translate(pieces: Sequence[str]) -> list[str]:
    """Each piece that has words, once."""
    filled = list(filter(None, map(str.strip, pieces)))
    if len(filled) > MAX_LINES:
        raise InputError(
            f"The request has {len(filled):,} lines, over the limit of {MAX_LINES:,}. "
            "Send it in parts."
        )
    lines = list(dict.fromkeys(filter(has_words, filled)))
    if (longest := max(map(len, lines), default=0)) > MAX_PARAGRAPH_CHARACTERS:
        raise InputError(
            f"A paragraph has {longest:,} characters, over the limit of "
            f"{MAX_PARAGRAPH_CHARACTERS:,}. Break it into shorter ones."
        )
    return lines


async def translate_texts(texts: Sequence[str], translate: Translate) -> list[list[str]]:
    """For each text, its different translations. The nth is made of each line's nth."""
    split = [split_lines(text) for text in texts]
    lines = lines_to_translate([piece for pieces in split for piece in pieces])
    found = dict(zip(lines, await translate(lines), strict=True))

    def version(pieces: list[str], rank: int) -> str:
        options = (found.get(piece.strip(), [piece.strip()]) for piece in pieces)
        chosen = (each[rank] if rank < len(each) else each[0] for each in options)
        return "".join(map(spaced_like, pieces, chosen))

    ranks = range(max(map(len, found.values()), default=1))
    return [list(dict.fromkeys(version(pieces, rank) for rank in ranks)) for pieces in split]
