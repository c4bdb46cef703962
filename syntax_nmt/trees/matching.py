"""Hanging a sentence's tokens on its tree, by their characters."""

from collections.abc import Sequence
from os.path import commonprefix

from syntax_nmt.text.dictionary import UNKNOWN
from syntax_nmt.text.moses import MOSES_ESCAPES, escape_moses
from syntax_nmt.trees.cleaning import clean, is_clean_label, rooted
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.spelling import Spelling, speller
from syntax_nmt.trees.tree import Tree
from syntax_nmt.trees.unknowns import place_tokens


def build_graph(
    tree: Tree, tokens: Sequence[str], marks: str | None = None, trusted: bool = False
) -> Graph | None:
    """The cleaned tree over these tokens, or None if its leaves spell something else.

    `marks` is the kind of subwords that the tokens are, as `Pipeline.post_process` names it. Each
    token hangs on the tag whose word it overlaps most. A tag that gets no token stays, childless.
    A `trusted` tree was made from this very text, so it is fitted even if characters differ.
    """
    words, leaves = _word_graph(rooted(tree))
    # Parsers' trees are clean already, and cleaning costs more than all the rest.
    if not all(map(is_clean_label, words.labels[1:])) or _has_bare_node(words):
        words, leaves = _word_graph(clean(tree))
    owners = match_leaves(leaves, tokens, marks)
    if owners is None and trusted and leaves:
        owners = _fit_roughly(leaves, tokens, marks)
    if owners is None:
        return None
    return Graph(words.labels, words.parents, tuple([words.token_parents[leaf] for leaf in owners]))


def _word_graph(tree: Tree) -> tuple[Graph, list[str]]:
    """The tree as a graph whose tokens are its own leaves, and those leaves."""
    labels: list[str] = []
    parents: list[int] = []
    leaves: list[str] = []
    leaf_parents: list[int] = []

    def visit(node: Tree, parent: int) -> None:
        index = len(labels)
        labels.append(node.label)
        parents.append(parent)
        for child in node.children:
            if isinstance(child, str):
                leaves.append(child)
                leaf_parents.append(index)
            else:
                visit(child, index)

    visit(tree, -1)
    return Graph(tuple(labels), tuple(parents), tuple(leaf_parents)), leaves


def _has_bare_node(graph: Graph) -> bool:
    return len({*graph.parents[1:], *graph.token_parents}) < len(graph.labels)


def match_leaves(
    leaves: Sequence[str], tokens: Sequence[str], marks: str | None = None
) -> Sequence[int] | None:
    """For each token, the leaf that it overlaps most; None if the two spell different things."""
    spelt_leaves = list(map(speller(), leaves))
    spelt_tokens = list(map(speller(marks), tokens))
    if spelt_leaves == spelt_tokens:
        return range(len(tokens))
    if not leaves or not tokens:
        return None
    of_leaves, of_tokens = Spelling.of(spelt_leaves), Spelling.of(spelt_tokens)
    for left, right in zip(of_leaves.loosenings(), of_tokens.loosenings(), strict=True):
        if left.text == right.text:
            return _most_overlapped(left.ends, right.ends)
    if UNKNOWN not in tokens:
        return None

    attempts = list(zip(of_leaves.loosenings(), of_tokens.loosenings(), strict=True))[1:]
    # An unknown subword may be the middle of an escape, which then cannot be undone.
    attempts.append((_escaped(spelt_leaves), _escaped_tokens(tokens, spelt_tokens)))
    for left, right in attempts:
        pieces = zip(tokens, right.pieces(), strict=True)
        ends = place_tokens([None if token == UNKNOWN else text for token, text in pieces], left)
        if ends is not None:
            return _most_overlapped(left.ends, ends)
    return None


def _fit_roughly(leaves: Sequence[str], tokens: Sequence[str], marks: str | None) -> list[int]:
    """Exactly before the first difference and after the last, and in proportion between them."""
    *_, left = Spelling.of(list(map(speller(), leaves))).loosenings()
    *_, right = Spelling.of(list(map(speller(marks), tokens))).loosenings()
    head = len(commonprefix([left.text, right.text]))
    tail = len(commonprefix([left.text[head:][::-1], right.text[head:][::-1]]))
    in_leaves, in_tokens = (len(side.text) - head - tail for side in (left, right))

    def moved(end: int) -> int:
        if end <= head:
            return end
        if end >= head + in_tokens:
            return end - in_tokens + in_leaves
        return head + (end - head) * in_leaves // in_tokens

    return _most_overlapped(left.ends, [moved(end) for end in right.ends])


def _escape(spelt: str) -> str:
    return escape_moses(spelt.replace("''", '"'))


def _escaped(spelt_leaves: Sequence[str]) -> Spelling:
    return Spelling.of([_escape(leaf) for leaf in spelt_leaves])


def _escaped_tokens(tokens: Sequence[str], spelt_tokens: Sequence[str]) -> Spelling:
    """The tokens with their whole escapes put back, and the pieces of broken ones untouched."""
    return Spelling.of(
        [
            _escape(spelt) if any(escape in token for escape in MOSES_ESCAPES) else spelt
            for token, spelt in zip(tokens, spelt_tokens, strict=True)
        ]
    )


def _most_overlapped(leaf_ends: Sequence[int], token_ends: Sequence[int]) -> list[int]:
    """A tie goes to the earlier leaf, and a token with no characters to the leaf that follows."""
    owners = []
    leaf = start = 0
    last = len(leaf_ends) - 1
    for end in token_ends:
        while leaf < last and leaf_ends[leaf] <= start:
            leaf += 1
        owner, most = leaf, leaf_ends[leaf] - start
        while leaf_ends[leaf] < end:
            leaf += 1
            overlap = min(leaf_ends[leaf], end) - leaf_ends[leaf - 1]
            if overlap > most:
                owner, most = leaf, overlap
        owners.append(owner)
        start = end
    return owners
