"""The parts that all pictures share, as SVG that needs no style sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

from syntax_nmt.reports.drawing.layout import (
    BOX_HEIGHT,
    LABEL_SIZE,
    LEVEL_HEIGHT,
    WORD_SIZE,
    Layout,
)
from syntax_nmt.reports.drawing.markup import Markup, element

INK, FAINT, RULE = "#1c2430", "#5d6877", "#b4bcc8"
# Told apart with any kind of colour blindness.
NODE_COLOUR, WORD_COLOUR = "#f29024", "#2f7fd1"
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
MARGIN = 12


@dataclass(frozen=True)
class Picture:
    """Drawn from the origin to the right and down."""

    parts: Sequence[Markup]
    width: float
    height: float

    def at(self, x: float, y: float) -> Markup:
        return element("g", *self.parts, transform=f"translate({x:.1f} {y:.1f})")

    def svg(self, description: str) -> Markup:
        width, height = round(self.width) + 2 * MARGIN, round(self.height) + 2 * MARGIN
        return element(
            "svg",
            element("rect", width=width, height=height, fill="white"),
            self.at(MARGIN, MARGIN),
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {width} {height}",
            width=width,
            height=height,
            font_family=FONT,
            font_size=WORD_SIZE,
            fill=INK,
            role="img",
            aria_label=description,
        )


@dataclass(frozen=True)
class Figure:
    """One sentence in the output: its picture, and what a web page shows above that."""

    title: str
    picture: Picture
    header: Sequence[Markup] = ()


def stack(pictures: Sequence[Picture], gap: float = 3 * MARGIN) -> Picture:
    """One picture under another."""
    parts, top = [], 0.0
    for picture in pictures:
        parts.append(picture.at(0, top))
        top += picture.height + gap
    return Picture(parts, max(picture.width for picture in pictures), top - gap)


def label(text: str, x: float, middle: float, **attributes: str | float) -> Markup:
    """Text whose line is centred on a height."""
    return element("text", text, x=x, y=middle + 4.2, **attributes)


def draw_tree(
    layout: Layout,
    shades: Sequence[float] | None = None,
    hanging: bool = False,
    names: Sequence[str] | None = None,
) -> Picture:
    """The root is on top, or at the bottom of a `hanging` tree.

    Each box is filled by its shade, from 0 to 1, and is known to the page's script by its name.
    """
    height, upward = layout.height, 1 if hanging else -1
    base = BOX_HEIGHT / 2 if hanging else height - BOX_HEIGHT / 2
    ys = [base + upward * box.level * LEVEL_HEIGHT for box in layout.boxes]
    edges: list[str] = []
    crossing: list[str] = []
    boxes = []
    for index, (box, y) in enumerate(zip(layout.boxes, ys, strict=True)):
        if box.parent >= 0:
            start = y + upward * BOX_HEIGHT / 2
            bend, end = (ys[box.parent] - upward * way / 2 for way in (LEVEL_HEIGHT, BOX_HEIGHT))
            way = f"M{box.x:.1f} {start}V{bend}H{layout.boxes[box.parent].x:.1f}V{end}"
            (crossing if box.crosses else edges).append(way)
        is_word = index >= layout.first_word
        frame = element(
            "rect",
            x=box.x - box.width / 2,
            y=y - BOX_HEIGHT / 2,
            width=box.width,
            height=BOX_HEIGHT,
            rx=4,
            fill=NODE_COLOUR,
            fill_opacity=shades[index] if shades else 0,
            stroke="none" if is_word else RULE,
        )
        text = label(box.text, box.x, y, font_size=WORD_SIZE if is_word else LABEL_SIZE)
        name = names[index] if names else str(index)
        boxes.append(element("g", frame, text, class_="node", data_name=name))
    lines = [element("path", d="".join(edges), fill="none", stroke=RULE)]
    if crossing:
        lines.append(
            element("path", d="".join(crossing), fill="none", stroke=INK, class_="crossing")
        )
    return Picture([*lines, element("g", *boxes, text_anchor="middle")], layout.width, height)
