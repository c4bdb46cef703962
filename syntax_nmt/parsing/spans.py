"""A tree as labelled spans over tagged words, which is how a chart parser and evalb see it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name
from syntax_nmt.text.normalize import normalize
from syntax_nmt.trees.brackets import MAX_DEPTH
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.formats import read_trees
from syntax_nmt.trees.graph import ROOT
from syntax_nmt.trees.tree import Tree

NO_TAG = "UNK"  # benepar's name for it
CHAIN = "::"  # joins the labels of a unary chain, from the top down, in benepar's vocabulary


class Phrase(NamedTuple):
    """A label over the words from `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Bracketing:
    """One analysed sentence. The phrases are in pre-order; the root is not among them."""

    words: Sequence[str]
    tags: Sequence[str]
    phrases: Sequence[Phrase]

    @classmethod
    def from_tree(cls, tree: Tree) -> "Bracketing":
        """The spans of a cleaned tree. Several words under one tag each get that tag."""
        words: list[str] = []
        tags: list[str] = []
        phrases: list[Phrase] = []

        def visit(node: Tree | str) -> None:
            if isinstance(node, str):
                words.append(node)
                tags.append(NO_TAG)
            elif node.is_tag:
                words.extend(node.leaves())
                tags.extend([node.label] * len(node.children))
            else:
                start, place = len(words), len(phrases)
                for child in node.children:
                    visit(child)
                phrases.insert(place, Phrase(start, len(words), node.label))

        for child in tree.children:
            visit(child)
        return cls(words, tags, phrases)

    def to_tree(self) -> Tree:
        """The tree under ROOT, flattened at the depth beyond which it could not be read back."""
        pending = list(reversed(self.phrases))

        def children(start: int, end: int, depth: int) -> tuple[Tree, ...]:
            nodes = []
            while start < end:
                if not pending or pending[-1].start != start:
                    nodes.append(Tree(self.tags[start], (self.words[start],)))
                    start += 1
                    continue
                phrase = pending.pop()
                # The phrase and the tags under it take two more levels.
                if depth + 2 <= MAX_DEPTH:
                    nodes.append(Tree(phrase.label, children(start, phrase.end, depth + 1)))
                    start = phrase.end
            return tuple(nodes)

        return Tree(ROOT, children(0, len(self.words), 1))

    def chains(self) -> dict[tuple[int, int], str]:
        """One label for each span that has any."""
        chains: dict[tuple[int, int], str] = {}
        for start, end, label in self.phrases:
            above = chains.get((start, end))
            chains[start, end] = f"{above}{CHAIN}{label}" if above else label
        return chains


def read_treebank(path: str | Path) -> list[Bracketing]:
    """The cleaned trees of a file, but for those without words."""
    trees = [Bracketing.from_tree(clean(tree)) for tree in read_trees(path)]
    if not any(tree.phrases for tree in trees):
        raise InputError(
            f"{display_name(path)} holds no phrases. A treebank has trees such as "
            "(S (NP (PRP We)) (VP (VBD left)))."
        )
    return [replace(tree, words=[*map(normalize, tree.words)]) for tree in trees if tree.words]
