"""Reducing any treebank's or parser's trees to plain labels over spoken words."""

import re
from functools import lru_cache

from syntax_nmt.trees.dialects import ID, as_penn, is_bare_trace
from syntax_nmt.trees.graph import ROOT
from syntax_nmt.trees.tree import Tree

# Empty elements, and the markup that the American National Corpus keeps in its trees.
_SILENT = frozenset({"-NONE-", "CODE"})
_UNIT_MARK = "SU"  # that corpus's end of an utterance, but a real label elsewhere
_WRAPPERS = frozenset({"", ROOT, "ROOT", "VROOT", "S1"})
# Function tags (NP-SBJ), indices (NP=2), alternatives (ADVP|PRT) and SPMRL's features (NN##..##).
_ANNOTATION = re.compile(r"(?<=.)(?:[-=|]|##).*")


@lru_cache(maxsize=1 << 12)
def base_label(label: str) -> str:
    """NP for NP-SBJ-1. Labels such as -LRB- stay whole."""
    return label if label.startswith("-") else _ANNOTATION.sub("", label)


def clean(tree: Tree) -> Tree:
    """The tree under one ROOT, without annotations, empty elements and the nodes they leave bare.

    A parser's mark for a failed parse, "(())", becomes a root with no children.
    """
    kept: list[Tree | str] = []
    for sentence in _sentences(tree):
        _clean_into(kept, as_penn(sentence))
    return Tree(ROOT, tuple(kept))


@lru_cache(maxsize=1 << 12)
def is_clean_label(label: str) -> bool:
    """Whether cleaning is sure to keep a node with this label, below the root, as it is."""
    return base_label(label) == label and label not in _SILENT | _WRAPPERS | {_UNIT_MARK, ID}


def rooted(tree: Tree) -> Tree:
    """The tree under ROOT, which replaces another name for the root or is added on top."""
    return Tree(ROOT, tree.children if tree.label in _WRAPPERS else (tree,))


def _sentences(tree: Tree) -> list[Tree]:
    """The trees of a line that holds several in wrappers of their own, or else the tree."""
    wrapped = [
        child for child in tree.children if isinstance(child, Tree) and child.label in _WRAPPERS
    ]
    return wrapped if tree.label in _WRAPPERS and len(wrapped) == len(tree.children) else [tree]


def _clean_into(siblings: list[Tree | str], node: Tree) -> None:
    label = base_label(node.label)
    if label in _SILENT or (label == _UNIT_MARK and node.children in (("/",), ("/-",))):
        return
    if label != node.label and is_bare_trace(node):
        return
    children = siblings if label in _WRAPPERS else []
    for child in node.children:
        if isinstance(child, str):
            children.append(child)
        else:
            _clean_into(children, child)
    if children and children is not siblings:
        siblings.append(Tree(label, tuple(children)))
