"""Subtree exchange against the same steps on nested trees, one sentence at a time."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.data.dataset import FlatGraphs
from syntax_nmt.data.graph_file import PackedGraphs, starts_of
from syntax_nmt.data.sentences import Text
from syntax_nmt.data.state_file import TokenStates
from syntax_nmt.exchange.exchange import draw_fillers, draw_holes
from syntax_nmt.exchange.sites import MAX_WORDS, find_sites
from syntax_nmt.exchange.splicing import Pairs, splice
from syntax_nmt.exchange.words import Words
from syntax_nmt.text.subwords import BPE, SENTENCEPIECE
from syntax_nmt.trees.graph import ROOT, Graph

SYMBOLS = ["<s>", "<pad>", "</s>", "<unk>", "a", "b", "c", "d@@", "e@@"]
END = 2


def text_of(sentences):
    return Text.of([torch.tensor([*tokens, END]) for tokens in sentences])


def random_tree(rng, words):
    """(label, children), with a word's tokens as the children of its tag."""
    if len(words) == 1:
        return rng.choice("NV"), words[0]
    cuts = [0, *sorted(rng.sample(range(1, len(words)), min(2, len(words) - 1))), len(words)]
    children = [random_tree(rng, words[a:b]) for a, b in zip(cuts, cuts[1:], strict=False)]
    return rng.choice("SP"), children


def flatten(tree):
    labels, parents, tokens, token_parents = [], [], [], []

    def visit(node, parent):
        index = len(labels)
        labels.append(node[0])
        parents.append(parent)
        for child in node[1]:
            if isinstance(child, int):
                tokens.append(child)
                token_parents.append(index)
            else:
                visit(child, index)

    visit(tree, -1)
    return tokens, Graph(tuple(labels), tuple(parents), tuple(token_parents))


def preorder(tree):
    return [tree, *(n for child in tree[1] if isinstance(child, tuple) for n in preorder(child))]


class Corpus:
    def __init__(self, seed):
        rng = random.Random(seed)

        def words():
            count = rng.randint(1, 16)
            return [[7, 8][: rng.randint(0, 2)] + [rng.randint(4, 6)] for _ in range(count)]

        self.trees = [(ROOT, [random_tree(rng, words())]) for _ in range(8)]
        sources, graphs = zip(*map(flatten, self.trees), strict=True)
        targets = [sum(words(), []) for _ in sources]
        self.pairs = Pairs(text_of(sources), text_of(targets), PackedGraphs.from_graphs(graphs))
        self.source = Words.of(self.pairs.source, SYMBOLS, BPE)
        self.target = Words.of(self.pairs.target, SYMBOLS, BPE)
        self.links = [(0, 0)]
        for one, other, n, m in zip(
            self.source.firsts,
            self.target.firsts,
            self.source.counts - 1,
            self.target.counts - 1,
            strict=True,
        ):
            near = ((i, i * m // n + rng.choice([0, 0, 0, 1, -2])) for i in range(n))
            self.links += [(one + i, other + j) for i, j in near if 0 <= j < m]

    def sites(self, trees=True):
        graphs = self.pairs.graphs if trees else None
        return find_sites(self.source, self.target, np.array(self.links), graphs)

    def translation(self, start, end):
        """The target's words for these source words, if the two may be exchanged."""
        own = [(i, j) for i, j in self.links if start <= i < end]
        if 2 * len({i for i, _ in own}) < end - start or end - start > MAX_WORDS:
            return None
        first, after = min(j for _, j in own), max(j for _, j in own) + 1
        return (first, after) if own == [k for k in self.links if first <= k[1] < after] else None


@given(st.integers())
def test_the_sites_are_the_constituents_that_no_link_leaves(seed):
    corpus, expected, node = Corpus(seed), set(), 0

    def visit(tree, start, words):
        nonlocal node
        first, node = node, node + 1
        end = start + isinstance(tree[1][0], int)
        for child in tree[1] if end == start else ():
            end = visit(child, end, words)
        if end - start < words - 1 and (span := corpus.translation(start, end)):
            source, target = corpus.source.bounds[[start, end]], corpus.target.bounds[list(span)]
            expected.add((*source, *target, first, node))
        return end

    for tree, first, count in zip(
        corpus.trees, corpus.source.firsts, corpus.source.counts, strict=True
    ):
        visit(tree, first, count - 1)
    parts = corpus.sites().parts
    assert set(map(tuple, np.hstack([parts.source, parts.target, parts.nodes]))) == expected


@given(st.integers(0, 10**6))
def test_splicing_equals_swapping_nested_subtrees(seed):
    corpus, rng = Corpus(seed), np.random.default_rng(seed)
    sites, pairs = corpus.sites(), corpus.pairs
    leaves = pairs.source.tokens[pairs.source.tokens != END]
    states = TokenStates(np.arange(len(SYMBOLS))[:, None], leaves)  # each state names its token
    pairs = replace(pairs, graphs=replace(pairs.graphs, states=states))
    chosen = draw_holes(sites.parts, 3 * pairs.source.sizes, 0.8, rng)
    holes, fillers = sites.parts[chosen], sites.parts[draw_fillers(sites.kinds, chosen, rng)]
    new = splice(pairs, holes, fillers)

    nodes = [node for tree in corpus.trees for node in preorder(tree)]
    swaps = {id(nodes[a]): nodes[b] for a, b in np.stack([holes.nodes, fillers.nodes], 2)[:, 0]}

    def swapped(node):
        if isinstance(node, int):
            return node
        assert swaps.get(id(node), node)[0] == node[0]
        return swaps.get(id(node)) or (node[0], list(map(swapped, node[1])))

    for index, tree in enumerate(corpus.trees):
        tokens, graph = flatten(swapped(tree))
        assert new.source[index].tolist() == [*tokens, END]
        assert new.graphs[index] == graph
        assert new.graphs.gather(np.array([index])).states.vectors()[:, 0].tolist() == tokens
    target = pairs.target.tokens.tolist()
    for hole, filler in sorted(zip(holes.target.tolist(), fillers.target.tolist(), strict=True))[
        ::-1
    ]:
        target[slice(*hole)] = pairs.target.tokens[slice(*filler)].tolist()
    assert new.target.tokens.tolist() == target
    assert (new.target.tokens[new.target.sizes.cumsum() - 1] == END).all()


@given(st.integers(0, 10**6))
def test_without_trees_any_linked_spans_are_exchanged_and_graphs_stay_flat(seed):
    corpus, rng = Corpus(seed), np.random.default_rng(seed)
    sites, source = corpus.sites(trees=False), corpus.pairs.source
    for span, found in zip(sites.parts.source, sites.parts.target, strict=True):
        words = corpus.translation(*np.searchsorted(corpus.source.bounds, span))
        assert corpus.target.bounds[list(words)].tolist() == found.tolist()
    holes = draw_holes(sites.parts, source.sizes, 1, rng)
    flat = Pairs(source, corpus.pairs.target, FlatGraphs(source.sizes).gather(np.arange(8)))
    new = splice(flat, sites.parts[holes], sites.parts[draw_fillers(sites.kinds, holes, rng)])
    assert [new.graphs[i] for i in range(8)] == [Graph.flat(n - 1) for n in new.source.sizes]


def test_a_subtree_with_a_gap_is_no_site():
    text = text_of([[4, 5, 6, 4, 5, 6]])
    words = Words.of(text, SYMBOLS, BPE)
    graph = Graph((ROOT, "gapped", "whole"), (-1, 0, 0), (1, 0, 1, 2, 2, 0))
    links = np.stack([np.arange(6)] * 2, axis=1)
    sites = find_sites(words, words, links, PackedGraphs.from_graphs([graph]))
    assert sites.parts.source.tolist() == [[3, 5]]


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ("▁Ọ ̀ rẹ ́ ▁mi , ▁ “ bẹ ́ ẹ ” ▁ni ▁o", ["Ọ̀rẹ́", "mi", ",", "", "“", "bẹ́ẹ", "”", "ni", "o"]),
        ("▁私 は <0xE6> <0x9D> <0xB1> 京 。", ["私", "は", "<0xE6><0x9D><0xB1>", "京", "。"]),
    ],
)
def test_raw_text_is_cut_at_spaces_and_punctuation_or_else_at_subwords(pieces, expected):
    symbols = SYMBOLS[:4] + pieces.split()
    text = text_of([range(4, len(symbols))] * 2)
    words = Words.of(text, symbols, SENTENCEPIECE)
    assert words.sentences() == [expected] * 2
    assert words.bounds[words.firsts].tolist() == starts_of(text.sizes).tolist()
