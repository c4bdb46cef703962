"""A constituency tree."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tree:
    """A labelled node. A child is a subtree or a word, written plainly: "(", not "-LRB-"."""

    label: str
    children: tuple[Tree | str, ...] = ()

    @property
    def is_tag(self) -> bool:
        """Whether this is a part-of-speech tag: a node with words and nothing else under it."""
        return bool(self.children) and all(isinstance(child, str) for child in self.children)

    def leaves(self) -> list[str]:
        """The words, from left to right."""
        words: list[str] = []
        pending: list[Tree | str] = [self]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                words.append(node)
            else:
                pending.extend(reversed(node.children))
        return words
