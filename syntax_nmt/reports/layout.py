"""Where the nodes and words of a tree stand in its picture."""

from collections.abc import Sequence
from dataclasses import dataclass

from syntax_nmt.reports.markup import text_width
from syntax_nmt.trees.graph import Graph

JOINT = "·"  # shown after a subword that the next one continues
LABEL_SIZE, WORD_SIZE = 11, 13  # of the fonts
BOX_HEIGHT = 18
LEVEL_HEIGHT = 29
_PADDING, _GAP, _NARROWEST = 8, 4, 20


@dataclass(frozen=True)
class Box:
    """A labelled node or a word."""

    text: str
    x: float  # of its middle
    width: float
    level: int  # 0 for a word; a node stands one above its highest child
    parent: int
    words: range  # the positions of those under it


@dataclass(frozen=True)
class Layout:
    """The graph's labelled nodes and then its words, in the order of the graph attention."""

    boxes: Sequence[Box]
    columns: Sequence[float]  # the room that each word has
    width: float

    @property
    def first_word(self) -> int:
        return len(self.boxes) - len(self.columns)

    @property
    def words(self) -> Sequence[Box]:
        return self.boxes[self.first_word :]

    @property
    def height(self) -> float:
        return max(box.level for box in self.boxes) * LEVEL_HEIGHT + BOX_HEIGHT

    def describe(self, index: int, longest: int = 5) -> str:
        """A node's label with its words, the middle ones left out; or a word."""
        box = self.boxes[index]
        if index >= self.first_word:
            return f"“{box.text}”"
        pieces = self.words[box.words.start : box.words.stop]
        words = " ".join(piece.text for piece in pieces).replace(f"{JOINT} ", "").split()
        if len(words) > longest:
            words[2:-2] = ["…"]
        return f"{box.text} “{' '.join(words)}”"


def lay_out(graph: Graph, words: Sequence[str]) -> Layout:
    """Words on one line and each node over its children, so that no two edges cross."""
    count = len(graph.labels)
    texts, parents = [*graph.labels, *words], [*graph.parents, *graph.token_parents]
    widths = [
        max(_NARROWEST, _PADDING + text_width(text, LABEL_SIZE if index < count else WORD_SIZE))
        for index, text in enumerate(texts)
    ]
    children: list[list[int]] = [[] for _ in texts]
    for index, parent in enumerate(parents):
        if parent >= 0:
            children[parent].append(index)

    feet = _feet(graph, children)
    rooms = _rooms(feet, children, widths)
    xs, edge = [0.0] * len(texts), 0.0
    for foot in feet:
        xs[foot] = edge + rooms[foot] / 2
        edge += rooms[foot]

    levels = [1] * count + [0] * len(words)
    spans = [range(0)] * count + [range(at, at + 1) for at in range(len(words))]
    for node in reversed(range(count)):
        if below := children[node]:
            xs[node] = (min(xs[child] for child in below) + max(xs[child] for child in below)) / 2
            levels[node] = 1 + max(levels[child] for child in below)
        if covered := [spans[child] for child in below if spans[child]]:
            spans[node] = range(min(s.start for s in covered), max(s.stop for s in covered))
    boxes = [Box(*fields) for fields in zip(texts, xs, widths, levels, parents, spans, strict=True)]
    return Layout(boxes, [rooms[index] for index in range(count, len(texts))], edge)


def _feet(graph: Graph, children: Sequence[Sequence[int]]) -> list[int]:
    """What needs a column, from left to right: the words, and tags that got no word."""
    count = len(graph.labels)
    bare = [node for node in reversed(range(count)) if not children[node]]
    feet = []
    for position, parent in enumerate(graph.token_parents):
        while bare and bare[-1] < parent:
            feet.append(bare.pop())
        feet.append(count + position)
    return feet + bare[::-1]


def _rooms(
    feet: Sequence[int], children: Sequence[Sequence[int]], widths: Sequence[float]
) -> dict[int, float]:
    """Each column's width. A node fits over its columns if the outer two are as wide as it is."""
    rooms = {foot: widths[foot] + _GAP for foot in feet}
    outer = {foot: (place, place) for place, foot in enumerate(feet)}
    for node in reversed(range(len(children))):
        if places := [place for child in children[node] for place in outer[child]]:
            outer[node] = (min(places), max(places))
            for place in outer[node]:
                rooms[feet[place]] = max(rooms[feet[place]], widths[node] + _GAP)
    return rooms
