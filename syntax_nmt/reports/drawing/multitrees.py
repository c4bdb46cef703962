"""The figure of a multitree: two of its trees facing each other, with the word links between."""

from dataclasses import dataclass

from syntax_nmt.multitext.grammars.grammar import HELPER, split_row
from syntax_nmt.multitext.multitree import Multitree
from syntax_nmt.multitext.texts import UNTAGGED
from syntax_nmt.reports.drawing.layout import Layout, lay_out
from syntax_nmt.reports.drawing.markup import element
from syntax_nmt.reports.drawing.parts import WORD_COLOUR, Figure, Picture, draw_tree, stack
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.trees.graph import Graph

_LINK_HEIGHT = 90
_GAP_MARKS = ("{}…", "…{}")  # the labels of a discontinuous constituent's two pieces
_Piece = tuple[Multitree | str, int]  # a word or a node, and which of its pieces


@dataclass(frozen=True)
class _Side:
    """One component's tree. A node has the same name in every component where it is active."""

    layout: Layout
    names: list[str]


def multitree_figure(tree: Multitree) -> Figure:
    """The first component against each of the others."""
    is_bare = {name for node in tree.nodes() for name in node.label} <= {UNTAGGED, None}
    shown = _swaps_only(tree) if is_bare and len(tree.label) > 1 else tree
    first, *others = (_side(shown, component) for component in range(len(tree.label)))
    pictures = [
        _draw_pair(first, other, tree.links(0, component))
        for component, other in enumerate(others, start=1)
    ]
    title = " ⇄ ".join(" ".join(tree.words(component)) for component in range(len(tree.label)))
    return Figure(
        unescape_moses(title), stack(pictures or [draw_tree(first.layout, names=first.names)])
    )


def _swaps_only(tree: Multitree) -> Multitree:
    """Without labels, the brackets are mostly arbitrary. Keep the words and the widest swaps."""
    nodes, hidden, under_swaps = list(tree.nodes()), set[int](), set[int]()
    for node in nodes:
        swaps = len({row for row in node.rows if len(row) > 1}) > 1
        if swaps or id(node) in under_swaps:
            under_swaps.update(map(id, node.children))
        if node.children and node is not tree and (not swaps or id(node) in under_swaps):
            hidden.add(id(node))
    built: list[Multitree] = []
    for node in reversed(nodes):
        label = (HELPER,) * len(node.label) if id(node) in hidden else node.label
        built.append(Multitree.build(label, [built.pop() for _ in node.children], node.rows))
    return built[0]


def _side(tree: Multitree, component: int) -> _Side:
    """The tree of `Multitree.project`, but with a record of which node is which."""
    numbers = {}  # by id and piece, of those that have words in this component
    for number, node in enumerate(reversed(list(tree.nodes()))):
        for piece, parts in enumerate(_pieces(node, component)):
            if any(isinstance(part, str) or (id(part), k) in numbers for part, k in parts):
                numbers[id(node), piece] = str(number)
    labels: list[str] = []
    parents, names, words, word_parents = [], [], [], []
    pending: list[tuple[_Piece, int]] = [((tree, 0), -1)]
    while pending:
        (part, piece), parent = pending.pop()
        if isinstance(part, str):
            words.append(unescape_moses(part))
            word_parents.append(parent)
        elif (id(part), piece) in numbers or part is tree:
            pieces, label = _pieces(part, component), part.label[component] or ""
            pending += [(below, len(labels)) for below in reversed(pieces[piece])]
            labels.append(_GAP_MARKS[piece].format(label) if len(pieces) > 1 else label)
            parents.append(parent)
            names.append(numbers.get((id(part), piece), ""))
    graph = Graph(tuple(labels), tuple(parents), tuple(word_parents))
    return _Side(lay_out(graph, words), names + [names[parent] for parent in word_parents])


def _pieces(node: Multitree, component: int) -> list[list[_Piece]]:
    return [
        [(x if isinstance(x, str) else node.children[x], piece) for x, piece in parts]
        for parts in split_row(node.rows[component])
    ]


def _draw_pair(upper: _Side, lower: _Side, links: list[tuple[int, int]]) -> Picture:
    above = draw_tree(upper.layout, names=upper.names)
    below = draw_tree(lower.layout, hanging=True, names=lower.names)
    width = max(above.width, below.width)
    upper_left, lower_left = (width - above.width) / 2, (width - below.width) / 2
    top, bottom = above.height, above.height + _LINK_HEIGHT
    middle = (top + bottom) / 2
    upper_words, lower_words = upper.layout.words, lower.layout.words
    curves = []
    for first, second in links:
        start, end = upper_left + upper_words[first].x, lower_left + lower_words[second].x
        way = f"M{start:.1f} {top}C{start:.1f} {middle} {end:.1f} {middle} {end:.1f} {bottom}"
        name = upper.names[upper.layout.first_word + first]
        curves.append(element("path", d=way, class_="link", data_name=name))
    drawn = element("g", *curves, fill="none", stroke=WORD_COLOUR, stroke_width=1.5)
    parts = [above.at(upper_left, 0), drawn, below.at(lower_left, bottom)]
    return Picture(parts, width, bottom + below.height)
