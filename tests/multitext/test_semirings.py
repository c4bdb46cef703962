import math
import operator
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.grammars.notation import parse_grammar
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import (
    Semiring,
    count,
    entropy,
    evaluate,
    expected_counts,
    inside,
    k_best,
    viterbi,
)
from tests.multitext.brute_force import enumerate_language, grammars, most_ambiguous

NAIVE = 'X -> X:1 X:2 / X:1 X:2 | X:1 X:2 / X:2 X:1 | "a" / "b"'
CANONICAL = """
S -> A / A | B / B | C / C
A -> S NOT_A / S NOT_A
B -> S NOT_B / NOT_B S
NOT_A -> B / B | C / C
NOT_B -> A / A | C / C
C -> "a" / "b"
"""


def forest_of(grammar, *texts):
    return Parser(parse_grammar(grammar)).parse([text.split() for text in texts]).forest


@settings(max_examples=150)
@given(grammars())
def test_every_semiring_equals_enumeration(grammar):
    parser = Parser(grammar)
    for texts, derived in most_ambiguous(enumerate_language(grammar, 6)):
        forest = parser.parse(texts).forest
        weights = sorted((one.weight for one in derived), reverse=True)
        assert forest.has_parse
        assert count(forest) == len(derived)
        assert inside(forest) == approx(math.log(sum(weights)))
        shares = np.array(weights) / sum(weights)
        assert entropy(forest) == approx(-shares @ np.log(shares), abs=1e-9)

        best = viterbi(forest)
        assert math.exp(best.score) == approx(weights[0])
        assert parser.multitree(best) in [x.tree for x in derived if x.weight == approx(weights[0])]

        listed = list(k_best(forest))
        assert [math.exp(one.score) for one in listed] == approx(weights)
        assert Counter(map(parser.multitree, listed)) == Counter(one.tree for one in derived)

        found, expected = np.zeros((2, len(grammar.productions) + 1))
        expectation = expected_counts(forest)
        np.add.at(found, parser.tables.origins[expectation.productions], expectation.counts)
        for one in derived:
            np.add.at(expected, list(one.used), one.weight / sum(weights))
        assert found[:-1] == approx(expected[:-1])


@given(grammars(dimensions=(1, 2)))
def test_nothing_outside_the_language_parses(grammar):
    parser, language = Parser(grammar), enumerate_language(grammar, 4)
    texts = [(), ("a",), ("b",), ("a", "b"), ("b", "a"), ("a", "a")]
    for multitext in {(one, other)[: grammar.dimension] for one in texts for other in texts}:
        forest = parser.parse(list(map(list, multitext))).forest
        assert forest.has_parse == (multitext in language)


@pytest.mark.parametrize(
    ("grammar", "counts"), [(NAIVE, [1, 2, 8, 40]), (CANONICAL, [1, 2, 6, 22])]
)
def test_derivations_of_transduction_grammars(grammar, counts):
    assert [count(forest_of(grammar, "a " * n, "b " * n)) for n in (1, 2, 3, 4)] == counts


def test_counts_stay_exact_beyond_floats():
    assert count(forest_of('S -> S S | "a"', "a " * 41)) == math.comb(80, 40) // 41


def test_long_sentences_do_not_underflow():
    parser = Parser(parse_grammar('S -> "a" S [0.001] | "b" [0.5]'))
    forest = parser.parse([["a"] * 1200 + ["b"]]).forest
    assert inside(forest) == approx(1200 * math.log(0.001) + math.log(0.5))
    assert expected_counts(forest).counts.sum() == approx(2401)
    assert len(parser.multitree(viterbi(forest)).project(0).leaves()) == 1201


def test_a_unary_cycle_sums_to_its_series():
    forest = forest_of('S -> A [0.5] | "a" [0.25]\nA -> S [0.8]', "a")
    assert inside(forest) == approx(math.log(0.25 / (1 - 0.4)))
    assert count(forest) == math.inf
    assert [math.exp(d.score) for d in islice(k_best(forest), 3)] == approx([0.25, 0.1, 0.04])
    assert expected_counts(forest).counts.sum() == approx(1 + 2 * 0.4 / 0.6)


@pytest.mark.parametrize("stay", [0.9, 0.999, 0.999999])
def test_a_slow_cycle_reaches_its_limit(stay):
    forest = forest_of(f'S -> S [{stay}] | "a" [{1 - stay}]', "a")
    assert inside(forest) == approx(0, abs=1e-8)
    assert expected_counts(forest).counts.sum() == approx(1 / (1 - stay))


def test_slow_cycles_above_each_other_and_beside_an_endless_one():
    grammar = """S -> S [0.999] | A A [0.001]
    A -> B [0.9999] | C [0.0001]\nB -> A\nC -> C [0.999] | "a" [0.001]\nD -> D | C"""
    forest = forest_of(grammar, "a a")
    assert inside(forest) == approx(0, abs=1e-8)
    assert expected_counts(forest).counts.sum() == approx(1000 + 2 * (19_999 + 1000))


@pytest.mark.parametrize(("split", "total"), [(0.4999, 1), (0.5, 1), (0.5001, 0.4999 / 0.5001)])
def test_a_cycle_that_branches_has_its_least_solution(split, total):
    forest = forest_of(f'S -> E "a"\nE -> E E [{split}] | "" [{1 - split}]', "a")
    assert inside(forest) == approx(math.log(total), abs=1e-6)
    assert inside(forest_of('S -> E "a"\nE -> E E [0.5] | "" [0.51]', "a")) == math.inf


def test_the_entropy_of_a_cycle():
    assert entropy(forest_of('S -> S [0.5] | "a" [0.5]', "a")) == approx(2 * math.log(2))


def test_a_semiring_of_ones_own():
    fewest_steps = Semiring(math.inf, 0, min, operator.add, weight=lambda *_: 1)
    grammar = 'S -> S S | S | "a" | "a a"'
    assert evaluate(forest_of(grammar, "a a a a"), fewest_steps) == 3
    assert evaluate(forest_of(grammar, "b"), fewest_steps) == math.inf


def test_an_unweighted_cycle_ends():
    forest = forest_of('S -> A\nA -> S | B\nB -> A | "a"', "a")
    assert len(viterbi(forest).productions) == 3
    assert len(list(islice(k_best(forest), 5))) == 5
    assert inside(forest) == math.inf


def test_a_cycle_that_gains_weight_has_no_best_derivation():
    with pytest.raises(InputError, match="weight below 1"):
        viterbi(forest_of('S -> S [2] | "a"', "a"))
