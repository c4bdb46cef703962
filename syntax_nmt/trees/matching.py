"""Hanging a sentence's tokens on its tree, by their characters."""

from collections.abc import Sequence
from dataclasses import dataclass

from syntax_nmt.text.dictionary import UNKNOWN
from syntax_nmt.text.moses import MOSES_ESCAPES, escape_moses
from syntax_nmt.trees.alignment import Alignment
from syntax_nmt.trees.graph import ROOT, Graph
from syntax_nmt.trees.parse import Parse
from syntax_nmt.trees.pieces import word_ranges
from syntax_nmt.trees.spelling import Spelling, spell_all
from syntax_nmt.trees.tree import Tree
from syntax_nmt.trees.unknowns import place_tokens

# A tree that spells its line otherwise still fits if this share of both sides' characters agree,
MIN_SIMILARITY = 0.8
# if no word has more letters than this that the other side lacks, as "les" of "à les" for "aux",
MAX_MISSING_LETTERS = 3
# and if no word of the line is lacking altogether.


@dataclass(frozen=True)
class NearMatch:
    """Tokens on a tree whose words differ from them."""

    graph: Graph
    similarity: float
    fits: bool  # by those limits


def build_graph(
    tree: Tree | Parse, tokens: Sequence[str], marks: str | None = None, trusted: bool = False
) -> Graph | None:
    """The cleaned tree over these tokens, or None if it is the tree of another sentence.

    `marks` is the kind of subwords that the tokens are, as `Pipeline.post_process` names it. Each
    token hangs on the tag whose word it overlaps most. A tag that gets no token stays, childless.
    A `trusted` tree was made from this very text, so it is fitted however its characters differ.
    """
    parse = Parse.of(tree) if isinstance(tree, Tree) else tree
    if graph := match_exactly(parse, tokens, marks):
        return graph
    near = match_nearly(parse, tokens, marks)
    return near.graph if near and (trusted or near.fits) else None


def owning_words(words: Sequence[str], tokens: Sequence[str], marks: str | None) -> list[int]:
    """For each token, the word that it overlaps most, given that both come from one text."""
    graph = build_graph(
        Tree(ROOT, tuple(Tree("X", (word,)) for word in words)), tokens, marks, True
    )
    return [node - 1 for node in graph.token_parents] if graph else []


def match_exactly(parse: Parse, tokens: Sequence[str], marks: str | None) -> Graph | None:
    """The graph, if the words and the tokens differ only in escapes, case and where they split."""
    for words in parse.spellings:
        if (owners := match_leaves(words, tokens, marks)) is not None:
            return _hung(parse.graph, owners)
    return None


def match_nearly(parse: Parse, tokens: Sequence[str], marks: str | None) -> NearMatch | None:
    """Match the characters that agree. None only if a side has no words."""
    if not parse.words or not tokens:
        return None
    spelt = spell_all(tokens, marks)
    text = Spelling.of(
        ["?" if token == UNKNOWN else each for token, each in zip(tokens, spelt, strict=True)]
    ).loosest()
    starts = [0, *text.ends]
    words = [slice(starts[word.start], starts[word.stop]) for word in word_ranges(tokens, marks)]
    matches = []
    for spelling in parse.spellings:
        leaves = Spelling.of(spell_all(spelling)).loosest()
        alignment = Alignment(leaves.text, text.text)
        in_tree, in_text = alignment.partnered()
        of_line = [_letters(text.text[word], in_text[word]) for word in words]
        # An unknown token may stand for any leaves.
        known = () if UNKNOWN in tokens else map(slice, [0, *leaves.ends], leaves.ends)
        of_tree = [_letters(leaves.text[leaf], in_tree[leaf]) for leaf in known]
        fits = (
            alignment.similarity >= MIN_SIMILARITY
            and all(word.count(0) <= MAX_MISSING_LETTERS for word in of_line + of_tree)
            and all(any(word) for word in of_line if word)
        )
        owners = _most_overlapped(alignment.in_text(leaves.ends), text.ends)
        matches.append(NearMatch(_hung(parse.graph, owners), alignment.similarity, fits))
    return max(matches, key=lambda match: (match.fits, match.similarity))


def _letters(word: str, partnered: bytearray) -> list[int]:
    """For each of the word's letters and digits, whether the other side has it."""
    return [flag for letter, flag in zip(word, partnered, strict=True) if letter.isalnum()]


def _hung(graph: Graph, owners: Sequence[int]) -> Graph:
    return Graph(graph.labels, graph.parents, tuple(map(graph.token_parents.__getitem__, owners)))


def match_leaves(
    leaves: Sequence[str], tokens: Sequence[str], marks: str | None = None
) -> Sequence[int] | None:
    """For each token, the leaf that it overlaps most; None if the two spell different things."""
    spelt_leaves, spelt_tokens = spell_all(leaves), spell_all(tokens, marks)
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
