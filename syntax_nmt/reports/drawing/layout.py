"""Where the nodes and words of a tree stand in its picture."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from syntax_nmt.reports.drawing.markup import text_width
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
    words: Sequence[int]  # the positions of those under it
    crosses: bool  # whether the edge to its parent passes over words that are not the parent's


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
        pieces = [self.boxes[self.first_word + position] for position in box.words]
        text = " ".join(piece.text for piece in pieces)
        words = text.replace(f"{JOINT} ", "").split()
        if len(words) > longest:
            words[2:-2] = ["…"]
        return f"{box.text} “{' '.join(words)}”"


def lay_out(graph: Graph, words: Sequence[str]) -> Layout:
    """Words on one line and each node over its children, so that edges cross only if they must.

    In a dependency tree each relation stands over its own word.
    """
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
    anchors = _heads(graph, children) or children
    rooms = _rooms(feet, anchors, widths)
    xs, edge = [0.0] * len(texts), 0.0
    for foot in feet:
        xs[foot] = edge + rooms[foot] / 2
        edge += rooms[foot]

    under: list[list[int]] = [[] for _ in range(count)] + [[at] for at in range(len(words))]
    for node in reversed(range(count)):
        if places := [xs[child] for child in anchors[node]]:
            xs[node] = (min(places) + max(places)) / 2
        under[node] = sorted(at for child in children[node] for at in under[child])
    levels = _levels(count, children, xs, widths)
    crosses = _crossing(parents, under, xs[count:], xs)
    fields = zip(texts, xs, widths, levels, parents, under, crosses, strict=True)
    return Layout(
        [Box(*each) for each in fields], [rooms[at] for at in range(count, len(texts))], edge
    )


def _heads(graph: Graph, children: Sequence[Sequence[int]]) -> list[Sequence[int]] | None:
    """If every phrase has exactly one tag, as in a dependency tree: that tag for each phrase."""
    phrases = set(graph.parents[1:]) - {0}
    heads = list(children)
    for node in phrases:
        heads[node] = [child for child in children[node] if child not in phrases]
        if len(heads[node]) != 1:
            return None
    return heads


def _levels(
    count: int, children: Sequence[Sequence[int]], xs: Sequence[float], widths: Sequence[float]
) -> list[int]:
    """Each node stands above its children, and clear of other nodes and their edges."""
    levels = [0] * len(xs)
    taken: dict[int, list[tuple[float, float]]] = defaultdict(list)  # sorted stretches of a level
    for node in reversed(range(count)):
        reach = [xs[node] - widths[node] / 2, xs[node] + widths[node] / 2]
        reach += [xs[child] for child in children[node]]
        stretch = min(reach), max(reach)
        level = 1 + max((levels[child] for child in children[node]), default=0)
        while _overlaps(taken[level], stretch):
            level += 1
        insort(taken[level], stretch)
        levels[node] = level
    return levels


def _overlaps(stretches: Sequence[tuple[float, float]], new: tuple[float, float]) -> bool:
    before = bisect_left(stretches, (new[1],))
    return before > 0 and stretches[before - 1][1] > new[0]


def _crossing(
    parents: Sequence[int],
    under: Sequence[Sequence[int]],
    word_xs: Sequence[float],
    xs: Sequence[float],
) -> list[bool]:
    """For each node, whether a word that is not under its parent lies between the two."""

    def crosses(node: int, parent: int) -> bool:
        left, right = sorted((xs[node], xs[parent]))
        first, end = bisect_right(word_xs, left), bisect_left(word_xs, right)
        return bisect_left(under[parent], end) - bisect_left(under[parent], first) < end - first

    return [parent >= 0 and crosses(node, parent) for node, parent in enumerate(parents)]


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
