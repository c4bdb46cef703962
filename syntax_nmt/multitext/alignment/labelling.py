"""From a biparse to a multitree with the source tree's labels, and on to a target tree."""

from typing import NamedTuple

from syntax_nmt.multitext.alignment.biparser import BRACKETING, Biparse
from syntax_nmt.multitext.grammars.grammar import HELPER, Row, Sentence
from syntax_nmt.multitext.grammars.transduction import RULE_COUNT
from syntax_nmt.multitext.multitree import Multitree
from syntax_nmt.multitext.texts import UNTAGGED, Constituents
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.trees.graph import ROOT
from syntax_nmt.trees.tree import Tree

# An unlinked word's node is active in both components and empty in one. Were it inactive there,
# the word would belong to the node above, and be linked to whatever else does.
_RULE_ROWS: list[list[Row]] = [
    [row if len(row) == 2 else (0, 1) for row in BRACKETING.production(rule).rows]
    for rule in range(RULE_COUNT)
]


class _Piece(NamedTuple):
    node: Multitree
    start: int  # in the source; an unlinked target word has start == end
    end: int


def _above(label: str, node: Multitree, in_target: bool = True) -> Multitree:
    return Multitree.build(
        (label, label if in_target else None), [node], [(0,), (0,) if in_target else ()]
    )


class _Labeller:
    def __init__(self, source: Sentence, target: Sentence, tree: Constituents | None) -> None:
        self._source, self._target = source, target
        self._tree = tree or Constituents([UNTAGGED] * len(source), {})
        # Under a tree, the steps between its brackets leave no nodes.
        self._inner_label = (HELPER, HELPER) if tree else (UNTAGGED, UNTAGGED)

    def finished(self, piece: _Piece, in_target: bool = True) -> Multitree:
        """The piece under the phrases of its span, once it takes no more unlinked target words."""
        node = piece.node
        for label in self._tree.phrases.get((piece.start, piece.end), ()):
            node = _above(label, node, in_target)
        return node

    def _subtrees(self, start: int, end: int) -> Multitree:
        """In the source only: a tagged word, or a helper over the widest subtrees in a span."""
        if end - start == 1:
            return Multitree((self._tree.tags[start], None), (), ((self._source[start],), ()))
        children, here = [], start
        while here < end:
            ends = range(end - (here == start), here + 1, -1)
            there = next((e for e in ends if (here, e) in self._tree.phrases), here + 1)
            piece = _Piece(self._subtrees(here, there), here, there)
            children.append(self.finished(piece, in_target=False))
            here = there
        return Multitree.build((HELPER, None), children, [tuple(range(len(children))), ()])

    def block(self, start: int, end: int, other_start: int, other_end: int) -> _Piece:
        """Words that are linked to each other, or that have no link."""
        words, tags = tuple(self._target[other_start:other_end]), self._tree.tags[start:end]
        if end - start <= 1:
            tag = tags[0] if tags else UNTAGGED
            node = Multitree((tag, tag), (), (tuple(self._source[start:end]), words))
        else:
            label = ("+".join(tags), tags[-1]) if words else (HELPER, HELPER)
            node = Multitree.build(label, [self._subtrees(start, end)], [(0,), words])
        return _Piece(node, start, end)

    def compose(self, rule: int, first: _Piece, second: _Piece) -> _Piece:
        if second.start == second.end:
            children, start, end = [first.node, second.node], first.start, first.end
        else:
            children = [self.finished(first), self.finished(second)]
            start, end = min(first.start, second.start), max(first.end, second.end)
        return _Piece(Multitree.build(self._inner_label, children, _RULE_ROWS[rule]), start, end)


def label_biparse(
    parse: Biparse, source: Sentence, target: Sentence, tree: Constituents | None
) -> Multitree:
    """Under a tree, the multitree has that tree's nodes, reordered for the target."""
    labeller = _Labeller(source, target, tree)
    blocks = parse.blocks.reshape(-1, 4).tolist()
    pieces: list[_Piece] = []
    for production in reversed(parse.productions.tolist()):
        if production >= RULE_COUNT:
            pieces.append(labeller.block(*blocks.pop()))
        else:
            pieces.append(labeller.compose(production, pieces.pop(), pieces.pop()))
    return labeller.finished(pieces[0])


def target_tree(multitree: Multitree | None, target: Sentence) -> Tree:
    """The target's projection as treebanks have it, with one tag a word; flat without a parse."""

    def tagged(node: Tree) -> list[Tree]:
        if node.is_tag:
            return [Tree(node.label, (unescape_moses(str(word)),)) for word in node.children]
        parts = [
            part for child in node.children if isinstance(child, Tree) for part in tagged(child)
        ]
        return [Tree(node.label, tuple(parts))]

    tops = tagged(multitree.project(1) if multitree else Tree(UNTAGGED, tuple(target)))
    return tops[0] if tops[0].label == ROOT else Tree(ROOT, tuple(tops))
