from itertools import pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from syntax_nmt.multitext.alignment import aligner, hmm
from syntax_nmt.multitext.alignment.biparser import biparse
from syntax_nmt.multitext.alignment.corpus_parser import CorpusParser
from syntax_nmt.multitext.alignment.labelling import label_biparse, target_tree
from syntax_nmt.multitext.alignment.structure_model import StructureModel
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.chart.search import Brackets
from syntax_nmt.multitext.grammars.notation import parse_grammar
from syntax_nmt.multitext.multitree import (
    format_links,
    format_multitree,
    parse_multitree,
    read_multitrees,
)
from syntax_nmt.multitext.semirings import viterbi
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.workers import Workers
from syntax_nmt.trees.brackets import format_tree, parse_tree, read_trees
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.matching import build_graph
from syntax_nmt.trees.tree import Tree
from tests.multitext.conftest import ADJECTIVES, NOUNS, VERBS

trees = st.recursive(
    st.sampled_from([Tree("T", ("w",)), Tree("U", ("v",))]),
    lambda inner: st.lists(inner, min_size=1, max_size=3).map(lambda c: Tree("P", tuple(c))),
    max_leaves=9,
).map(lambda tree: Tree("TOP", (tree,)))


def spans(tree, start=0):
    yield start, start + len(tree.leaves())
    for child in tree.children:
        if isinstance(child, Tree):
            yield from spans(child, start)
            start += len(child.leaves())


@given(trees, st.integers(1, 9), st.integers(0, 999), st.integers(1, 20), st.booleans())
def test_a_multitree_respects_the_tree_and_covers_both_texts(tree, length, seed, beam, constrained):
    source, target = tree.leaves(), [f"t{n}" for n in range(length)]
    given_tree = Constituents.of(build_graph(tree, source)) if constrained else None
    probabilities = np.random.default_rng(seed).beta(0.3, 1, (len(source), length)).astype("f4")
    parse = biparse(probabilities, Beam(beam), given_tree and Brackets(given_tree.phrases))
    multitree = label_biparse(parse, source, target, given_tree)

    assert (multitree.words(0), multitree.words(1)) == (source, target)
    assert multitree.links() == parse.links()
    assert parse_multitree(format_multitree(multitree)) == multitree
    assert build_graph(target_tree(multitree, target), target) is not None
    if constrained:
        made = set(spans(multitree.project(0)))
        assert set(spans(tree)) <= made
        for (a, b), (c, d) in product(made, spans(tree)):
            assert not (a < c < b < d or c < a < d < b)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 999))
def test_align_and_parse_are_one_aligner(rows, columns, seed):
    """Given the least grammar, the route for any grammar finds the same links and score."""
    random, probabilities = np.random.default_rng(seed), np.zeros((rows, columns), "f4")
    probabilities[random.integers(rows, size=columns), range(columns)] = random.random(columns)
    probabilities[0, 0] = 0.9 if not probabilities[:, 0].max() > 0.5 else probabilities[0, 0]
    probabilities[1:, 0] *= probabilities[0, 0] < 0.9
    texts = [[["w"] * rows], [[f"t{n}" for n in range(columns)]]]
    parser = CorpusParser(parse_grammar('X -> X X | "w"'), texts, Workers(1))
    parser._models[1] = [SimpleNamespace(link_probabilities=lambda _: probabilities)]
    parse, expected = parser.parse(0), biparse(probabilities, Beam(500))
    best = viterbi(parse.forest)
    tree = parser.multitree(parse, best)
    assert best.score == approx(expected.score, abs=1e-5) and tree.links() == expected.links()
    assert tree.words(1) == texts[1][0] and parse_multitree(format_multitree(tree)) == tree


def test_the_hmm_equals_a_sum_over_all_alignments():
    random = np.random.default_rng(0)
    emissions, nulls = random.random((3, 9), "f4"), random.random(3, "f4")
    jumps = random.random(2 * hmm.MAX_JUMP + 1)
    table, expected, total = hmm._transitions(jumps, 9), np.zeros((3, 9)), 0
    for path in product([None, *range(9)], repeat=3):
        visited = [-1, *(word for word in path if word is not None), 9]
        weight = np.prod([table[here + 1, there] for here, there in pairwise(visited)])
        weight *= np.prod([nulls[t] if w is None else emissions[t, w] for t, w in enumerate(path)])
        total += weight
        for time, word in enumerate(path):
            if word is not None:
                expected[time, word] += weight
    found = hmm.link_posteriors(emissions, nulls, jumps, np.zeros_like(jumps))
    assert found == approx(expected / total, rel=1e-4)


def share_right(pairs, lines):
    """Of the pairs, those whose links are exactly the dictionary's."""
    dictionary, right = NOUNS | ADJECTIVES | VERBS, 0
    for pair, line in zip(pairs, lines, strict=True):
        source, target = pair.source.split(), pair.target.split()
        links = [tuple(map(int, link.split("-"))) for link in line.split()]
        said = [" ".join(target[j] for i, j in links if i == n) for n in range(len(source))]
        right += said == [dictionary[word] for word in source]
    return right / len(pairs)


def test_links_multitrees_and_target_trees(run, bitext, pairs, tmp_path):
    outputs = ["--multitrees", tmp_path / "multi", "--target-trees", tmp_path / "trees"]
    lines = run("align", bitext / "source", bitext / "target", "--trees", bitext / "tree", *outputs)
    assert share_right(pairs, lines) > 0.9
    multitrees = list(read_multitrees(tmp_path / "multi"))
    assert [format_links(tree.links()) for tree in multitrees] == lines
    projected = dict(zip((p.target for p in pairs), read_trees(tmp_path / "trees"), strict=True))
    assert all(" ".join(tree.leaves()) == target for target, tree in projected.items())
    assert any("(NP (NN con) (NN chó) (JJ đỏ))" in format_tree(t) for t in projected.values())


def test_the_source_may_be_parsed_by_a_model_or_not_at_all(run, bitext, pairs, tmp_path):
    texts = [bitext / "source", bitext / "target"]
    plain = run("align", *texts, "--threads", 1)
    assert share_right(pairs, plain) > 0.9
    assert run("align", *texts, "--threads", 3) == plain
    run("align", *texts, "--treebank", bitext / "tree", "--multitrees", tmp_path / "multi")
    parsed = [format_tree(tree.project(0)) for tree in read_multitrees(tmp_path / "multi")]
    assert parsed == [pair.tree for pair in pairs]


def test_lexical_heads_decide_an_attachment():
    sentence = "(S (NP (PRP we)) (VP (VB {}) {}))"
    phrase = "(PP (IN {}) (NP (NN it)))"
    high = sentence.format("eat", "(NP (NN rice)) " + phrase.format("at"))
    low = sentence.format("eat", f"(NP (NP (NN rice)) {phrase.format('of')})")
    model = StructureModel(map(parse_tree, [high, low] * 200))
    for expected in (high, low):
        ((tree, _),) = model.parse(parse_tree(expected).leaves())
        assert format_tree(tree) == f"(TOP {expected})"
    assert model.parse(["Zorblax", "eat", "quux9"])


def test_bad_pairs_shift_nothing_and_are_counted(run, write, pairs, caplog, tmp_path):
    long = pairs[:200]
    sources = [pair.source for pair in pairs[:99]] + ["", "cat", " ".join(p.source for p in long)]
    targets = [pair.target for pair in pairs[:99]] + ["mèo", "", " ".join(p.target for p in long)]
    texts = write("s", *sources, "red cat"), write("t", *targets, "mèo đỏ")
    lines = run("align", *texts, "--target-trees", tmp_path / "trees")
    assert lines[99:101] == ["", ""] and len(lines[101].split()) > 300 and lines[102] == "0-1 1-0"
    assert "100 parsed, 2 empty on a side, 1 over 140 words" in caplog.text
    assert (tmp_path / "trees").read_text("utf-8").split("\n")[99:101] == ["(TOP (X mèo))", ""]


def test_a_pair_lost_to_pruning_gets_the_word_models_links(run, bitext, monkeypatch, caplog):
    texts = [bitext / "source", bitext / "target"]
    monkeypatch.setattr(aligner, "biparse", lambda *_: None)
    assert run("align", *texts, "--trees", bitext / "tree") == run("align", *texts)
    assert "400 with no parse" in caplog.text


@pytest.mark.parametrize("gold", ["0-1 1p0\n0-0 1-0", "1-2 2?1\n1-1 2-1\n"])
def test_the_error_rate_against_gold_links(run, refusal, write, pairs, caplog, gold):
    source = write("s", "red cat", "old book", *(pair.source for pair in pairs))
    target = write("t", "mèo đỏ", "sách cũ", *(pair.target for pair in pairs))
    assert run("align", source, target, "--gold", write("gold", gold))[:2] == ["0-1 1-0"] * 2
    assert f"error rate {100 * (1 - (2 + 3) / (4 + 3)):.1f} on 2 lines" in caplog.text
    assert "gold:1: a link points past" in refusal(
        "align", source, target, "--gold", write("gold", "0-2")
    )
    assert "gold:1: expected links" in refusal(
        "align", source, target, "--gold", write("gold", "1 2")
    )


def test_phrases_with_gaps_are_left_out_of_a_tree():
    graph = Graph(("TOP", "A", "B", "x", "y", "z", "w"), (-1, 0, 0, 1, 1, 2, 2), (3, 5, 4, 6))
    assert Constituents.of(graph) == Constituents(list("xzyw"), {(0, 4): ("TOP",)})


def test_empty_and_unequal_files(run, refusal, write):
    assert run("align", write("a"), write("b")) == []
    assert run("align", write("a", ""), write("b", "x")) == [""]
    assert "has 2 lines but" in refusal("align", write("a", "x", "y"), write("b", "x"))
    assert "also an input" in refusal("align", write("a"), write("b"), "--multitrees", write("a"))
