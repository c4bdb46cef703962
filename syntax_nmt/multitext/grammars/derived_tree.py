"""Multitrees: what a grammar derives and a generalized parser infers, with their projections."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from syntax_nmt.multitext.grammars.grammar import GAP, Label, Production, Row, is_helper, split_row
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

        def spliced(entry: str | int, piece: int, component: int) -> Iterator[str | int]:
            if isinstance(entry, str):
                yield entry
                return
            child = children[entry]
            for part, _ in split_row(child.rows[component])[piece] if helpers[entry] else [(0, 0)]:
                if isinstance(part, int) and (entry, part) not in numbers:
                    numbers[entry, part] = len(kept)
                    kept.append(child.children[part] if helpers[entry] else child)
                yield part if isinstance(part, str) else numbers[entry, part]

        def new_row(component: int) -> Iterator[str | int]:
            for half, parts in enumerate(split_row(rows[component])):
                yield from [GAP] * half
                for part in parts:
                    yield from spliced(*part, component)

        new_rows = tuple(tuple(new_row(component)) for component in range(len(rows)))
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
        """One component's ordinary tree, without the nodes that have no words there.

        A discontinuous constituent becomes two nodes with the same label.
        """
        trees: list[list[Tree]] = []
        for node in reversed(list(self.nodes())):
            below = [trees.pop() for _ in node.children]
            trees.append([])
            for parts in split_row(node.rows[component]):
                found = (x if isinstance(x, str) else below[x][piece] for x, piece in parts)
                kept = tuple(part for part in found if isinstance(part, str) or part.children)
                trees[-1].append(Tree(node.label[component] or "", kept))
        return trees[0][0]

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
        pending: list[tuple[Multitree | str, int, tuple[int, ...]]] = [(self, 0, ())]
        while pending:
            node, half, path = pending.pop()
            if isinstance(node, str):
                yield node, path
                continue
            for entry, piece in reversed(split_row(node.rows[component])[half]):
                if isinstance(entry, str):
                    pending.append((entry, 0, path))
                else:
                    child = node.children[entry]
                    owner = path if child.label[other] is None else (*path, entry)
                    pending.append((child, piece, owner))
