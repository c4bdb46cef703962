"""Translating the text of HTML, with every tag kept as it was written.

The translator reads a block at a time, with short tags of our own for its inline elements. If they
do not come back well nested, as when the source's cross, the text between them is translated
piece by piece.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from syntax_nmt.server.plain import Translate, has_words, lines_to_translate, spaced_like

# html.parser does not hand over end tags and comments as they were written. Each alternative
# may end with the text, so that none is tried twice.
_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z) | <[!?][^>]*>?
    | <(?P<raw>script|style|textarea)(?=[\s/>]).*?(?:</(?P=raw)\s*>|\Z)
    | <(?P<end>/?)(?P<name>[a-z][^\s/>]*)(?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*>?""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_NOT_TO_TRANSLATE = re.compile(
    r"""\stranslate\s*=\s*["']?no\b|\sclass\s*=\s*(?:["'][^"']*\b)?notranslate\b""", re.IGNORECASE
)
_STAND_IN = re.compile(r"(</?g\d+>|<x\d+/>|\{x\d+\})")
_VERBATIM = {"code", "kbd", "math", "pre", "samp", "svg", "var"}
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|img|input|ins|kbd|mark|math|q|s|samp"
    "|small|span|strike|strong|sub|sup|svg|time|tt|u|var|wbr"
)


@dataclass(frozen=True)
class _Piece:
    written: str
    name: str | None = None  # of the element; "" for a comment or a script, None for text
    nesting: int = 0  # 1 opens an element and -1 closes it
    is_word: bool = False  # an element that is kept whole, and is a part of its sentence

    @property
    def text(self) -> str:
        return html.unescape(self.written) if self.name is None else ""

    @property
    def is_inline(self) -> bool:
        return self.name is None or bool(_INLINE.fullmatch(self.name))


def _tokens(source: str) -> Iterator[_Piece]:
    done = 0
    for match in _MARKUP.finditer(source):
        if match.start() > done:
            yield _Piece(source[done : match.start()])
        name = (match["name"] or "").lower()
        alone = not name or _VOID.fullmatch(name) or match[0].endswith("/>")
        yield _Piece(match[0], name, -1 if match["end"] else 0 if alone else 1)
        done = match.end()
    if done < len(source):
        yield _Piece(source[done:])


def _pieces(source: str) -> Iterator[_Piece]:
    """An element that is not to be translated is one piece, with all that it holds."""
    tokens = _tokens(source)
    for first in tokens:
        if first.nesting == 1 and (
            first.name in _VERBATIM or _NOT_TO_TRANSLATE.search(first.written)
        ):
            parts, depth = [first.written], 1
            while depth and (inner := next(tokens, None)):
                parts.append(inner.written)
                depth += inner.nesting * (inner.name == first.name)
            yield _Piece("".join(parts), first.name, is_word=True)
        else:
            yield first


class _Block:
    """Text with its inline tags, or else a run of other markup."""

    def __init__(self, pieces: list[_Piece]) -> None:
        self.pieces = pieces
        self.tags: dict[str, str] = {}  # by stand-in
        parts, opened = [], []
        for piece in pieces:
            number = len(self.tags) + 1
            if piece.name is None:
                parts.append(piece.text)
                continue
            if piece.is_word:
                parts.append(f"{{x{number}}}")
            elif piece.nesting == 1:
                opened.append(number)
                parts.append(f"<g{number}>")
            else:
                parts.append(f"</g{opened.pop()}>" if piece.nesting and opened else f"<x{number}/>")
            self.tags[parts[-1]] = piece.written
        self.line = "".join(parts)
        stretches = [piece.text for piece in pieces if piece.text.strip() or piece.is_word]
        # Tags at the edges of a single stretch need no place found for them.
        self.has_inner_tags = len(stretches) > 1 and any(map(has_words, stretches))

    def whole(self, translation: str) -> str | None:
        """The HTML of this translation of `line`, unless it has lost, added or crossed tags."""
        parts = _STAND_IN.split(spaced_like(self.line, translation))
        if sorted(parts[1::2]) != sorted(self.tags) or not _well_nested(parts[1::2]):
            return None
        return "".join(self.tags.get(part) or html.escape(part, quote=False) for part in parts)

    def piecemeal(self, found: dict[str, str]) -> str:
        return "".join(
            html.escape(spaced_like(piece.text, found[_one_line(piece.text)]), quote=False)
            if has_words(piece.text)
            else piece.written
            for piece in self.pieces
        )


def _well_nested(stand_ins: Sequence[str]) -> bool:
    closers: list[str] = []
    for tag in stand_ins:
        if tag.startswith("<g"):
            closers.append(f"</{tag[1:]}")
        elif tag.startswith("</") and (not closers or closers.pop() != tag):
            return False
    return not closers


def _one_line(text: str) -> str:
    """In HTML, a line break is a space."""
    return re.sub(r"[ \t\n\r\f]+", " ", text.strip())


async def translate_html(sources: Sequence[str], translate: Translate) -> list[str]:
    """What the model writes is escaped, so the only tags in a result are those of its source."""
    pages = [
        [_Block(list(run)) for _, run in groupby(_pieces(source), lambda piece: piece.is_inline)]
        for source in sources
    ]
    blocks = [block for page in pages for block in page]

    async def best(texts: list[str]) -> dict[str, str]:
        lines = lines_to_translate([_one_line(text) for text in texts])
        return {line: each[0] for line, each in zip(lines, await translate(lines), strict=True)}

    tagged = [block for block in blocks if block.has_inner_tags]
    found = await best([block.line for block in tagged])
    done = {block: block.whole(found[_one_line(block.line)]) for block in tagged}
    found = await best(
        [each.text for block in blocks if not done.get(block) for each in block.pieces]
    )
    return ["".join(done.get(block) or block.piecemeal(found) for block in page) for page in pages]


def visible_text(source: str) -> str:
    """Without the markup."""
    return " ".join(piece.text for piece in _pieces(source) if piece.name is None)
