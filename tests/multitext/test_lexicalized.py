import random
from dataclasses import replace
from itertools import combinations, pairwise, product

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from syntax_nmt.multitext.chart.records import UNLIMITED, Beam
from syntax_nmt.multitext.chart.search import search_frames
from syntax_nmt.multitext.grammars.tables import FIRST_CHILD, NONE, SECOND_CHILD
from syntax_nmt.multitext.lexicalized import extraction
from syntax_nmt.multitext.lexicalized.classes import learn_classes
from syntax_nmt.multitext.lexicalized.features import DENSE, Feature
from syntax_nmt.multitext.lexicalized.tuning import Example, n_best, tune
from syntax_nmt.multitext.model import load_model
from syntax_nmt.multitext.semirings import count
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.trainer import Recipe, train
from syntax_nmt.multitext.translation.bleu import bleu, count_matches
from syntax_nmt.multitext.translation.mira import Lists, optimize
from syntax_nmt.multitext.workers import Workers
from syntax_nmt.trees.brackets import parse_tree
from syntax_nmt.trees.matching import build_graph
from tests.multitext.conftest import ADJECTIVES, NOUNS, VERBS

FORWARD = Recipe(iterations=0, sides=(0,))


def constituents(text):
    tree = parse_tree(text)
    return Constituents.of(build_graph(tree, tree.leaves()))


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=6))
def test_occurrences_are_those_of_the_definition(links):
    def projection(span):
        inside = [j for i, j in links if i in span]
        other = inside and range(min(inside), max(inside) + 1)
        return other if other and all(i in span for i, j in links if j in other) else None

    def spelt(span, gaps):
        symbols = [
            next((FIRST_CHILD - n for n, gap in enumerate(gaps) if x in gap), x) for x in span
        ]
        return tuple(dict.fromkeys(symbols))

    closed = [range(a, b) for a, b in combinations(range(7), 2) if projection(range(a, b))]
    rows, columns = ({link[side] for link in links} for side in (0, 1))
    expected = {((word,), ()) for word in range(6) if word not in rows}
    for whole in closed:
        inner = [(span,) for span in closed if {*span} < {*whole}]
        for gaps in [(), *inner, *(a + b for a, b in product(inner, inner) if a[0][-1] < b[0][0])]:
            source, tight = spelt(whole, gaps), projection(whole)
            words = [x for x in source if x >= 0]
            if words and (
                len(words) > 1
                and not rows & {*words}
                or (FIRST_CHILD, SECOND_CHILD) in pairwise(source)
            ):
                continue
            loose = range(1 if not words else 2 if gaps else 3)
            for a, b in product(loose, loose):
                span = range(tight.start - a, tight.stop + b)
                target = spelt(span, list(map(projection, gaps)))
                is_free = not columns & ({*span} - {*tight}) and span[0] >= 0 and span[-1] < 6
                if is_free and len(source) <= 5 and (words or len(target) <= 4):
                    expected.add((source, target))

    words, found = np.arange(6, dtype=np.int32), np.empty((9999, extraction.COLUMNS), np.int32)
    prints = extraction.find_occurrences(words, words, np.array(sorted(links), np.int32), 10, found)
    sides = [
        tuple(tuple(x for x in side if x != NONE) for side in (row[:5], row[5:12]))
        for row in found[: len(prints)].tolist()
    ]
    assert set(sides) == expected
    assert len(set(zip(sides, prints, strict=True))) == len(set(prints)) == len(expected)


def test_a_production_holds_words_around_a_gap():
    verbs = [f"verb{n}" for n in range(30)]
    corpus = [
        ([who, *no, verb], [who.upper(), *["ne"] * len(no), verb.upper(), *["pas"] * len(no)])
        for who, verb, no in product(("we", "they", "you"), verbs, ([], ["not"]))
        if not no or verb != "verb7"
    ]
    model = train(corpus, recipe=FORWARD)
    (best,) = model.translator().translate(["we", "not", "verb7"])
    assert best.words == ["WE", "ne", "VERB7", "pas"]
    says = [[x for x in node.rows[1] if isinstance(x, str)] for node in best.multitree().nodes()]
    assert any({"ne", "pas"} <= {*words} and "VERB7" not in words for words in says)


def test_the_tree_decides_what_the_words_leave_open():
    """The same words swap under one label, and keep their order under the other."""
    choose, corpus, trees = random.Random(0).choice, [], []
    for _ in range(300):
        one, other, label = f"a{choose(range(9))}", f"b{choose(range(9))}", choose(["NP", "VP"])
        said = [one.upper(), other.upper()][:: 1 if label == "NP" else -1]
        corpus.append((["so", one, other], ["SO", *said]))
        trees.append(constituents(f"(S (RB so) ({label} (NN {one}) (NN {other})))"))
    translator = train(corpus, trees=trees, recipe=FORWARD).translator()
    for label, expected in {"NP": ["SO", "A1", "B2"], "VP": ["SO", "B2", "A1"]}.items():
        tree = constituents(f"(S (RB so) ({label} (NN a1) (NN b2)))")
        (best,) = translator.translate(["so", "a1", "b2"], tree=tree)
        assert best.words == expected and best.multitree().label == ("S", "S")


def test_trees_in_training_change_nothing_for_lines_without(pairs):
    corpus = [(pair.source.split(), pair.target.split()) for pair in pairs[:50]]
    models = (
        train(corpus, trees=trees, recipe=FORWARD)
        for trees in (None, [constituents(pair.tree) for pair in pairs[:50]])
    )
    one, other = (model.translator().translate(pairs[-1].source.split(), 5) for model in models)
    assert one == other != []


def test_a_wrong_tree_forbids_nothing(model):
    tree = constituents("(S (NP (NN cat)) (VP (VP (VBZ sees) (JJ red)) (NN book)))")
    found = load_model(model).translator().translate(["cat", "sees", "red", "book"], 20, tree)
    assert ["mèo", "thấy", "sách", "đỏ"] in [translation.words for translation in found]


def test_the_exchange_algorithm_finds_the_parts_of_speech(pairs):
    classes = learn_classes([pair.source.split() for pair in pairs], 3)
    found = [{classes[word] for word in words} for words in (NOUNS, ADJECTIVES, VERBS)]
    assert sorted(map(sorted, found)) == [[1], [2], [3]]


@pytest.mark.parametrize("has_tree", [False, True])
def test_features_times_weights_give_the_score(model, pairs, has_tree):
    translator = load_model(model).translator(beam=200).inner
    weights = np.random.default_rng(0).normal(0, 0.3, len(translator.readings[0].features))
    translator.readings = [replace(own, features=weights) for own in translator.readings]
    words = [*pairs[0].source.split()[:-1], "Zorblax"]
    example = Example(
        words, pairs[0].target.split(), constituents(pairs[0].tree) if has_tree else None
    )
    lists, scores = n_best(translator, example, 0)
    sparse = np.bincount(np.arange(len(scores)).repeat(lists.sizes), weights[lists.sparse])
    assert len(scores) > 20 and lists.dense @ weights[:DENSE] + sparse == approx(scores, abs=1e-4)
    assert scores[0] == approx(translator.translate(words, 1, example.tree)[0].score)


def test_the_chart_finds_every_derivation_of_the_frames(model):
    translator, words = load_model(model).translator().inner, ["red", "cat", "sees"]
    frames = translator.search(words, None).frames

    def derivations(bucket):
        if bucket == NONE:
            return 1
        own = frames[(frames["end"] - frames["start"]) * 4 + frames["start"] == bucket]
        return sum(derivations(frame["first"]) * derivations(frame["second"]) for frame in own)

    states = translator._states
    assert count(search_frames(frames, 3, Beam(UNLIMITED // 8), states)) == derivations(12) > 50


def test_stretches_are_scored_as_one_sentence(model):
    loaded, words = load_model(model), ["red", "cat", "sees", "book", "dog"] * 30
    translator = loaded.translator().inner
    weights = np.zeros_like(translator.readings[0].features)
    weights[[Feature.LANGUAGE_MODEL, Feature.WORDS]] = 1, 3
    translator.readings = [replace(own, features=weights) for own in translator.readings]
    (best,) = translator.translate(words)
    expected = loaded.directions[0].language_model.score([best.words])[0] + 3 * len(best.words)
    assert best.score == approx(expected, abs=1e-3)


def test_tuning_improves_bad_weights(model, pairs):
    translator = load_model(model).translator().inner
    bad = translator.readings[0].features.copy()
    bad[[Feature.COPIES, Feature.SWAPS]] = 8, -2
    translator.readings = [replace(own, features=bad) for own in translator.readings]
    examples = [Example(pair.source.split(), pair.target.split()) for pair in pairs[:100]]

    def score():
        outputs = [
            " ".join(translator.translate(pair.source.split())[0].words) for pair in pairs[-50:]
        ]
        return sacrebleu.corpus_bleu(outputs, [[pair.target for pair in pairs[-50:]]]).score

    before = score()
    tune(translator, examples, Workers(1), seconds=0)
    assert score() == before
    tune(translator, examples, Workers(1))
    assert score() > before + 30


def test_mira_learns_thousands_of_sparse_features():
    """Each list's right entry is marked by a feature of its own, among dense noise."""
    rng, size = np.random.default_rng(0), 2000
    words = np.array([1, 2, 3, 4, 5, 1, 9, 3, 9, 5], np.int32)
    statistics = np.tile(count_matches(words, np.array([0, 5, 10]), words[:5]), (size, 1))
    sparse, dense = 2 + np.arange(2 * size, dtype=np.int32), rng.normal(0, 0.1, (2 * size, 2))
    lists = Lists(np.arange(size).repeat(2), dense, np.ones(2 * size, int), sparse, statistics)
    weights = optimize(lists, np.zeros(2 + 2 * size))
    scores = dense @ weights[:2] + weights[sparse]
    assert (scores[::2] > scores[1::2]).mean() > 0.99


@given(*[st.lists(st.integers(1, 3), min_size=4, max_size=12)] * 2)
def test_bleu_is_sacrebleus(output, reference):
    (row,) = count_matches(
        np.array(output, np.int32), np.array([0, len(output)]), np.array(reference, np.int32)
    )
    theirs = sacrebleu.corpus_bleu([" ".join(map(str, output))], [[" ".join(map(str, reference))]])
    assert row.tolist() == [*theirs.counts, *theirs.totals, theirs.ref_len]
    assert not all(theirs.counts) or 100 * bleu(row) == approx(theirs.score)
