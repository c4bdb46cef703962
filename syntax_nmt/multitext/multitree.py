"""Multitrees: what a generalized parser infers, with their projections and their text form."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.multitext.grammars.grammar import Label, Production, Row, is_helper
from syntax_nmt.multitext.grammars.notation import NAME, QUOTED, escape_name, quote, unescape
from syntax_nmt.trees.tree import Tree

Link = tuple[int, int]  # the positions of two words, from 0


@dataclass(frozen=True, slots=True)
class Multitree:
    """A node with a label and a row for each component. It has the shape of a Production.

    No method recurses, since a multitree can be as deep as its sentences are long.
    """

    label: Label
    children: tuple[Multitree, ...]
    rows: tuple[Row, ...]

    @classmethod
    def build(cls, label: Label, children: Sequence[Multitree], rows: Sequence[Row]) -> Multitree:
        """A node in which each child with a helper label is replaced by that child's contents.

        Children are numbered as the rows first name them, so that equal trees compare equal.
        """
        kept: list[Multitree] = []
        numbers: dict[tuple[int, int], int] = {}
        helpers = [is_helper(child.label) for child in children]

        def spliced(entry: str | int, component: int) -> Iterator[str | int]:
            if isinstance(entry, str):
                yield entry
                return
            child = children[entry]
            for part in child.rows[component] if helpers[entry] else (0,):
                if isinstance(part, int) and (entry, part) not in numbers:
                    numbers[entry, part] = len(kept)
                    kept.append(child.children[part] if helpers[entry] else child)
                yield part if isinstance(part, str) else numbers[entry, part]

        new_rows = tuple(
            tuple(part for entry in row for part in spliced(entry, component))
            for component, row in enumerate(rows)
        )
        return cls(label, tuple(kept), new_rows)

    def nodes(self) -> Iterator[Multitree]:
        """This node and all under it, in pre-order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def production(self) -> Production:
        """The production that this node uses."""
        return Production(self.label, tuple(child.label for child in self.children), self.rows)

    def words(self, component: int) -> list[str]:
        """One component's sentence. This is the talk's linearisation."""
        return [word for word, _ in self._owned_words(component, component)]

    def project(self, component: int) -> Tree:
        """One component's ordinary tree, without the nodes that have no words there."""
        trees: list[Tree] = []
        for node in reversed(list(self.nodes())):
            below = [trees.pop() for _ in node.children]
            parts = (x if isinstance(x, str) else below[x] for x in node.rows[component])
            kept = tuple(part for part in parts if isinstance(part, str) or part.children)
            trees.append(Tree(node.label[component] or "", kept))
        return trees[0]

    def links(self, first: int = 0, second: int = 1) -> list[Link]:
        """The word links between two components, sorted.

        A word belongs to the lowest node over it that is active in both components. Words that
        belong to the same node are linked.
        """
        partners: dict[tuple[int, ...], list[int]] = {}
        for position, (_, owner) in enumerate(self._owned_words(second, first)):
            partners.setdefault(owner, []).append(position)
        return [
            (position, partner)
            for position, (_, owner) in enumerate(self._owned_words(first, second))
            for partner in partners.get(owner, ())
        ]

    def _owned_words(self, component: int, other: int) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Each word of a component, with the path to the lowest node active in `other` too."""
        pending: list[tuple[Multitree | str, tuple[int, ...]]] = [(self, ())]
        while pending:
            node, path = pending.pop()
            if isinstance(node, str):
                yield node, path
                continue
            for entry in reversed(node.rows[component]):
                if isinstance(entry, str):
                    pending.append((entry, path))
                else:
                    child = node.children[entry]
                    pending.append((child, path if child.label[other] is None else (*path, entry)))


def format_links(links: Sequence[Link]) -> str:
    """Pharaoh format: 0-1 2-0."""
    return " ".join(f"{first}-{second}" for first, second in links)


_INACTIVE = "_"
_TOKEN = re.compile(rf"\({NAME}(?:/{NAME})*|{QUOTED}|\d+|\S")


def _format_name(name: str | None) -> str:
    if name is None:
        return _INACTIVE
    return f"\\{name}" if name == _INACTIVE else escape_name(name)


def format_multitree(tree: Multitree) -> str:
    """One line: `(S/S 1 2 / 2 1 (V/V "Wash" / "moy") (N/N "dishes" / "Pasudu"))`."""
    parts = []
    pending: list[Multitree | None] = [tree]
    while pending:
        node = pending.pop()
        if node is None:
            parts.append(")")
            continue
        rows = (
            "".join(f" {quote(x) if isinstance(x, str) else x + 1}" for x in row)
            for row in node.rows
        )
        parts.append(f" ({'/'.join(map(_format_name, node.label))}{' /'.join(rows)}")
        pending += [None, *reversed(node.children)]
    return "".join(parts)[1:]


@dataclass
class _OpenNode:
    label: Label
    children: list[Multitree] = field(default_factory=list)
    rows: list[list[str | int]] = field(default_factory=lambda: [[]])

    def close(self) -> Multitree:
        dimension = len(self.label)
        if len(self.rows) != dimension or any(len(c.label) != dimension for c in self.children):
            raise InputError("the nodes and their rows differ in their number of components.")
        for component, row in enumerate(self.rows):
            expected = [n for n, child in enumerate(self.children) if child.label[component]]
            if sorted(entry for entry in row if isinstance(entry, int)) != expected:
                raise InputError("a row must name each child that is active there exactly once.")
            if row and self.label[component] is None:
                raise InputError("the row of an inactive component must be empty.")
        return Multitree(self.label, tuple(self.children), tuple(map(tuple, self.rows)))


def parse_multitree(text: str) -> Multitree:
    """Read what `format_multitree` wrote."""
    stack = [_OpenNode(())]
    for token in _TOKEN.findall(text):
        inside = len(stack) > 1
        if token[0] == "(" and len(token) > 1:
            names = re.findall(NAME, token[1:])
            stack.append(_OpenNode(tuple(None if n == _INACTIVE else unescape(n) for n in names)))
        elif inside and token == ")":
            node = stack.pop().close()
            stack[-1].children.append(node)
        elif inside and token == "/":
            stack[-1].rows.append([])
        elif inside and token.isdecimal():
            stack[-1].rows[-1].append(int(token) - 1)
        elif inside and token[0] == '"' and len(token) > 1:
            stack[-1].rows[-1].append(unescape(token[1:-1]))
        else:
            raise InputError(f"{token} is out of place in a multitree.")
    if len(stack) > 1 or len(stack[0].children) != 1:
        raise InputError("a line holds one multitree, with every bracket closed.")
    return stack[0].children[0]


def read_multitrees(path: str | Path) -> Iterator[Multitree | None]:
    """Stream a multitreebank. A blank line, which stands for a failed parse, gives None."""
    for number, line in enumerate(read_lines(path), start=1):
        try:
            yield parse_multitree(line) if line.strip() else None
        except InputError as error:
            raise InputError(f"{display_name(path)}:{number}: {error}") from None
