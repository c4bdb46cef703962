"""Figures as one web page that needs no other file, or as one SVG."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files

from syntax_nmt.reports.drawing.markup import Markup, element
from syntax_nmt.reports.drawing.parts import Figure, stack

ATTENTION_GUIDE = (
    "Point at a word of a translation, or move with Tab and the arrow keys. Blue is its attention "
    "over the source's words. Orange is its attention over the tree, darkest on the strongest node."
)
MULTITREE_GUIDE = "Point at a node or a word to see its partner in the other tree."


def as_svg(figures: Iterable[Figure]) -> Iterator[str]:
    """The figures one under another."""
    drawn = list(figures)
    yield stack([figure.picture for figure in drawn]).svg(drawn[0].title) + "\n"


def as_page(figures: Iterable[Figure], guide: str) -> Iterator[str]:
    """The page, a figure at a time."""
    style, script = (
        Markup(files(__package__).joinpath(name).read_text(encoding="utf-8"))
        for name in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    yield (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>syntax-nmt view</title>\n{element('style', style)}\n</head>\n<body>\n"
    )
    fit = Markup('<label><input type="checkbox" id="fit"> Shrink wide pictures to fit</label>')
    yield element("header", element("p", guide), fit) + "\n"
    for figure in figures:
        picture = element("div", figure.picture.svg(figure.title), class_="picture")
        heading = element("h2", figure.title, dir="auto")
        yield element("section", heading, *figure.header, picture) + "\n"
    yield f"{element('script', script)}\n</body>\n</html>\n"
