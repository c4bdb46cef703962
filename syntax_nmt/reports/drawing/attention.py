"""The figure of a translation: the source tree over a grid with a row for each output word."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntax_nmt.reports.drawing.layout import LABEL_SIZE, WORD_SIZE, Layout, lay_out
from syntax_nmt.reports.drawing.markup import Markup, element, text_width
from syntax_nmt.reports.drawing.parts import (
    FAINT,
    NODE_COLOUR,
    WORD_COLOUR,
    Figure,
    Picture,
    draw_tree,
    label,
)
from syntax_nmt.trees.graph import Graph

END = "end"  # the column of the source's end symbol
# Smaller weights are left out, so that a page grows with the length of its text, not the square.
VISIBLE = 0.005
_ROW_HEIGHT, _END_WIDTH, _GUTTER, _BAR_WIDTH = 19, 32, 10, 40
_LONGEST_HEADING = 50


@dataclass(frozen=True)
class Reading:
    """How a model read one sentence while it translated it."""

    source: Sequence[str]  # subwords, as they are to be shown
    graph: Graph
    translation: str
    words: Sequence[str]  # of the translation
    over_source: np.ndarray  # [words, subwords + 1], the end symbol last
    over_nodes: np.ndarray | None  # [words, labelled nodes + subwords]; None without that attention


def attention_figure(reading: Reading, chosen: int | None = None) -> Figure:
    """The tree is shaded for the chosen output word, or else for the mean of them all."""
    layout = lay_out(reading.graph, reading.source)
    chosen = chosen if chosen is not None and chosen < len(reading.words) else None
    shades = None
    if reading.over_nodes is not None and reading.words:
        weights = reading.over_nodes.mean(0) if chosen is None else reading.over_nodes[chosen]
        shades = (weights / weights.max()).tolist()
    tree = draw_tree(layout, shades)
    grid = _draw_grid(reading, layout, chosen)
    left = _GUTTER + max((text_width(_brief(word), WORD_SIZE) for word in reading.words), default=0)
    top = tree.height + 4
    picture = Picture([tree.at(left, 0), grid.at(left, top)], left + grid.width, top + grid.height)
    return Figure(reading.translation, picture, _header(reading, layout, chosen))


def _draw_grid(reading: Reading, layout: Layout, chosen: int | None) -> Picture:
    """Drawn from the corner of its first cell; the headings lie outside, left and above."""
    columns = [
        (box.x - room / 2, room) for box, room in zip(layout.words, layout.columns, strict=True)
    ]
    columns.append((layout.width, _END_WIDTH))
    right = layout.width + _END_WIDTH
    small: dict[str, str | float] = {"font_size": LABEL_SIZE, "fill": FAINT}
    parts = [label(END, right - _END_WIDTH / 2, -13, text_anchor="middle", **small)]
    notes = []
    for row, word in enumerate(reading.words):
        top, middle = row * _ROW_HEIGHT, (row + 0.5) * _ROW_HEIGHT
        cells = [
            _cell(0, top, right, "#f3f5f8", 1),
            label(_brief(word), -_GUTTER, middle, text_anchor="end"),
        ]
        cells += [
            _cell(columns[at][0], top, columns[at][1], WORD_COLOUR, weight)
            for at, weight in _visible(reading.over_source[row])
        ]
        if reading.over_nodes is not None:
            best = int(reading.over_nodes[row].argmax())
            weight = float(reading.over_nodes[row, best])
            notes.append(f"{weight:.0%} {layout.describe(best)}")
            cells.append(_cell(right + _GUTTER, top, _BAR_WIDTH * weight, NODE_COLOUR, 0.6))
            cells.append(label(notes[-1], right + _GUTTER + 3, middle, font_size=LABEL_SIZE))
        weight_of_font = "bold" if row == chosen else "normal"
        parts.append(element("g", *cells, class_="row", font_weight=weight_of_font))
    if notes:
        notes.append("most attended node")
        parts.append(label(notes[-1], right + _GUTTER + 3, -13, **small))
        right += 2 * _GUTTER + max(text_width(note, LABEL_SIZE) for note in notes)
    return Picture(parts, right, len(reading.words) * _ROW_HEIGHT)


def _brief(word: str) -> str:
    return word if len(word) <= _LONGEST_HEADING else f"{word[: _LONGEST_HEADING - 1]}…"


def _cell(x: float, y: float, width: float, colour: str, opacity: float) -> Markup:
    return element(
        "rect", x=x, y=y, width=width, height=_ROW_HEIGHT - 1, fill=colour, fill_opacity=opacity
    )


def _visible(weights: np.ndarray) -> list[tuple[int, float]]:
    """The places and sizes of the weights worth showing, the greatest first."""
    order = np.argsort(-weights, kind="stable")
    shown = order[: max(1, int((weights >= VISIBLE).sum()))]
    return [(int(at), round(float(weights[at]), 3)) for at in shown]


def _header(reading: Reading, layout: Layout, chosen: int | None) -> list[Markup]:
    """Both sentences as running text. Each output word carries its weights for the script."""
    has_tree = len(reading.graph.labels) > 1
    absent = (
        "This model has no attention over its tree." if has_tree else "This model reads no tree."
    )
    buttons = []
    for row, word in enumerate(reading.words):
        nodes = [] if reading.over_nodes is None else _visible(reading.over_nodes[row])
        summary = ", ".join(f"{weight:.0%} {layout.describe(at)}" for at, weight in nodes[:3])
        button = element(
            "button",
            word,
            data_words=json.dumps(_visible(reading.over_source[row]), separators=(",", ":")),
            data_nodes=json.dumps(nodes, separators=(",", ":")),
            data_summary=summary or absent,
            aria_pressed="true" if row == chosen else "false",
        )
        buttons.append(button)
    source = (element("span", text) for text in reading.source)
    return [
        element("p", *source, element("span", END, class_="end"), class_="source", dir="auto"),
        element("p", *buttons, class_="target", dir="auto"),
        element("p", class_="summary"),
    ]
