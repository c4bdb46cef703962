"""The figure of a multitree: two of its trees facing each other, with the word links between."""

from dataclasses import dataclass

from syntax_nmt.multitext.multitree import Multitree
from syntax_nmt.reports.drawing import WORD_COLOUR, Figure, Picture, draw_tree, stack
from syntax_nmt.reports.layout import Layout, lay_out
from syntax_nmt.reports.markup import element
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.trees.graph import Graph

_LINK_HEIGHT = 90


@dataclass(frozen=True)
class _Side:
    """One component's tree. A node has the same name in every component where it is active."""

    layout: Layout
    names: list[str]


def multitree_figure(tree: Multitree) -> Figure:
    """The first component against each of the others."""
    first, *others = (_side(tree, component) for component in range(len(tree.label)))
    pictures = [
        _draw_pair(first, other, tree.links(0, component))
        for component, other in enumerate(others, start=1)
    ]
    title = " ⇄ ".join(" ".join(tree.words(component)) for component in range(len(tree.label)))
    return Figure(
        unescape_moses(title), stack(pictures or [draw_tree(first.layout, names=first.names)])
    )


def _side(tree: Multitree, component: int) -> _Side:
    """The tree of `Multitree.project`, but with a record of which node is which."""
    numbers = {}  # by id, of the nodes that have words in this component
    for number, node in enumerate(reversed(list(tree.nodes()))):
        if any(isinstance(part, str) or id(part) in numbers for part in _parts(node, component)):
            numbers[id(node)] = str(number)
    labels: list[str] = []
    parents, names, words, word_parents = [], [], [], []
    pending: list[tuple[Multitree | str, int]] = [(tree, -1)]
    while pending:
        part, parent = pending.pop()
        if isinstance(part, str):
            words.append(unescape_moses(part))
            word_parents.append(parent)
        elif id(part) in numbers or part is tree:
            pending += [(below, len(labels)) for below in reversed(_parts(part, component))]
            labels.append(part.label[component] or "")
            parents.append(parent)
            names.append(numbers.get(id(part), ""))
    graph = Graph(tuple(labels), tuple(parents), tuple(word_parents))
    return _Side(lay_out(graph, words), names + [names[parent] for parent in word_parents])


def _parts(node: Multitree, component: int) -> list[Multitree | str]:
    return [part if isinstance(part, str) else node.children[part] for part in node.rows[component]]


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
