import random
from collections import Counter

import numpy as np
import pytest
import torch
from fairseq.data import Dictionary, LanguagePairDataset
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.data.bpe_dropout import BpeDropout
from syntax_nmt.data.dataset import GraphPairDataset
from syntax_nmt.data.graph_file import PackedGraphs
from syntax_nmt.errors import InputError
from syntax_nmt.text.lossless import Lossless
from syntax_nmt.text.subwords import BPE as BPE_MARKS
from syntax_nmt.text.subwords import Bpe, Subwords
from syntax_nmt.trees.graph import Graph
from tests.forests import graph_tensors, random_graph

BPE = Bpe([("a", "b"), ("ab", "c</w>"), ("b", "a</w>"), ("ab", "ab"), ("c", "c")])
lines = st.lists(
    st.lists(st.text("abcx", min_size=1, max_size=6), max_size=5), min_size=1, max_size=6
)


def vocabulary(*without):
    """It has no x, so a word with one holds <unk>."""
    symbols = Dictionary()
    for symbol in "a b c a@@ b@@ c@@ ab@@ abab@@ cc@@ abc ba".split():  # noqa: SIM905
        if symbol not in without:
            symbols.add_symbol(symbol)
    return symbols


def encode(text, symbols):
    split = (" ".join(BPE.split(words)) for words in text)
    return [symbols.encode_line(line, add_if_not_exist=False).long() for line in split]


def letters(tokens, symbols):
    """Each character, with the place of its token."""
    spellings = ("?" if t == symbols.unk() else symbols[t].removesuffix("@@") for t in tokens[:-1])
    return [(letter, place) for place, spelling in enumerate(spellings) for letter in spelling]


@given(lines, st.sampled_from([0.1, 0.5, 1]), st.integers(0, 6), st.integers(0, 99))
def test_the_text_stays_and_each_new_leaf_hangs_where_its_first_letter_did(text, rate, cut, seed):
    symbols = vocabulary("ab@@" if seed % 3 else "b@@")
    old = encode(text, symbols)
    graphs = [random_graph(random.Random(seed), len(tokens) - 1) for tokens in old]
    sizes = [len(tokens) for tokens in old]
    pairs = LanguagePairDataset(old, sizes, symbols, old, sizes, symbols)
    shards = [PackedGraphs.from_graphs(graphs[:cut]), PackedGraphs.from_graphs(graphs[cut:])]
    dataset = GraphPairDataset(*BpeDropout(BPE, rate, seed, 1).apply(pairs, shards), 10**6)

    for index, (tokens, graph) in enumerate(zip(old, graphs, strict=True)):
        item = dataset[index]
        for side in ("source", "target"):
            assert symbols.string(item[side], "@@ ") == symbols.string(tokens, "@@ ")
        assert dataset.size(index) == (len(item["source"]), len(item["target"]))
        parents = {}
        for (_, new), (_, was) in zip(
            letters(item["source"], symbols), letters(tokens, symbols), strict=True
        ):
            parents.setdefault(new, graph.token_parents[was])
        expected = graph_tensors([Graph(graph.labels, graph.parents, tuple(parents.values()))])
        torch.testing.assert_close(dataset.collater([item])["net_input"]["graph"], expected)


def test_splits_come_as_often_as_when_each_word_is_split_alone():
    symbols, found = vocabulary(), Counter()
    old = encode([["ababc"]] * 100, symbols)
    for epoch in range(60):
        new = BpeDropout(BPE, 0.3, 1, epoch).resplit(old, symbols)
        found.update(symbols.string(new[index]) for index in range(len(new)))
    random.seed(0)
    expected = Counter(" ".join(BPE.sample("ababc", 0.3)) for _ in range(6000))
    assert len(expected) > 4 and found == pytest.approx(expected, abs=200)


def test_seed_and_epoch_alone_decide_the_split():
    symbols = vocabulary()
    old, state = encode([["ababc", "abc", "ba"]] * 30, symbols), random.getstate()
    first, again, *others = (
        BpeDropout(BPE, 0.3, *key).resplit(old, symbols).tokens
        for key in ((1, 1), (1, 1), (1, 2), (2, 1))
    )
    assert np.array_equal(first, again) and not any(np.array_equal(first, x) for x in others)
    assert random.getstate() == state


def test_lossless_pieces_spell_the_same_text_and_keep_their_words():
    words = ["abab,", "(abc)", "a\xa0b", "éab", "<unk>", "ab▁ab"]
    model, symbols = Lossless.learn({"abab": 3, "abc,": 2}, 20), Dictionary()
    for piece in model.pieces:
        symbols.add_symbol(piece)
    pieces = model.split(words)
    word_of = np.cumsum(model.word_starts(pieces))
    old = [symbols.encode_line(" ".join(pieces), add_if_not_exist=False)] * 20
    new, again, later = (
        BpeDropout(model, 0.3, 1, epoch).resplit(old, symbols) for epoch in (1, 1, 2)
    )
    assert np.array_equal(new.tokens, again.tokens) and not np.array_equal(new.tokens, later.tokens)
    assert new.sizes.max() > len(old[0])
    for index, start in enumerate(new.starts):
        tokens = symbols.string(new[index]).split()
        assert model.join(tokens) == words
        origins = new.origins[start : start + len(tokens)]
        assert np.array_equal(word_of[origins], np.cumsum(model.word_starts(tokens)))


@pytest.mark.parametrize("subwords", [Subwords(), Subwords(BPE_MARKS)])
def test_text_without_its_subword_model_is_refused(subwords):
    with pytest.raises(InputError, match="needs the BPE codes or the SentencePiece model"):
        BpeDropout(subwords, 0.1, 1, 1)
