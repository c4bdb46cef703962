"""Discontinuous constituents. The random grammars of the other tests have them too."""

from itertools import permutations

import pytest
from pytest import approx

from syntax_nmt.multitext.grammars.notation import parse_grammar
from syntax_nmt.multitext.multitree import parse_multitree
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import count
from syntax_nmt.multitext.translation.arpa import write_arpa
from syntax_nmt.multitext.translation.language_model import estimate_language_model

NEGATION = """
S -> NEG:1 V / NEG:1 V NEG:1
NEG -> "not" / "ne" (...) "pas" [0.5] | "never" / "ne" (...) "jamais" [0.5]
V -> "go" / "va"
"""


def test_parsing_and_normalising(run, write):
    texts = write("en", "not go"), write("fr", "ne va pas")
    grammar = write("g", NEGATION)
    (line,) = run("parse", "--grammar", grammar, *texts)
    assert line == '(S/S 1 2 / 1 2 1 (NEG/NEG "not" / "ne" ... "pas") (V/V "go" / "va"))'
    assert parse_multitree(line).links() == [(0, 0), (0, 2), (1, 1)]
    (trees,) = run("parse", "--grammar", grammar, *texts, "--output", "trees")
    assert trees.endswith("(S (NEG ne) (V va) (NEG pas))")
    normal = write("normal", *run("normalize", "--grammar", grammar))
    assert run("parse", "--grammar", normal, *texts) == [line]


def test_training(run, write, tmp_path):
    english = write("en", "not go", "not go", "not go", "never go")
    french = write("fr", *["ne va pas"] * 3, "ne va jamais")
    options = ["--grammar", write("g", NEGATION), "--smoothing", 0, "-o", tmp_path / "new"]
    run("train", english, french, *options)
    weights = [p.weight for p in parse_grammar((tmp_path / "new").read_text()).productions]
    assert weights == approx([1, 0.75, 0.25, 1])


def test_a_language_model_is_refused_only_for_an_output_with_gaps(run, refusal, write, tmp_path):
    command = ["translate", "--grammar", write("g", NEGATION)]
    write_arpa(estimate_language_model([["not", "go"]], 2), tmp_path / "lm")
    assert run(*command, write("en", "never go", "go never")) == ["ne va jamais", "va never"]
    assert run(*command, "--reverse", "--lm", tmp_path / "lm", write("fr", "ne va pas")) == [
        "not go"
    ]
    assert "discontinuous" in refusal(*command, "--lm", tmp_path / "lm", write("en", "not go"))


def test_the_copy_language():
    grammar = """S -> W:1 W:1
    W -> W:1 "a" (...) W:1 "a" | W:1 "b" (...) W:1 "b" | "a" (...) "a" | "b" (...) "b\""""
    parser = Parser(parse_grammar(grammar))
    assert count(parser.parse([list("abbab" * 2)]).forest) == 1
    failed = parser.parse([list("abba")])
    assert not failed.forest.has_parse and parser.explain([list("abba")], failed)


@pytest.mark.parametrize("order", [(1, 3, 0, 2), (2, 0, 3, 1), (1, 3, 0, 4, 2)])
def test_reorderings_beyond_an_itg(order):
    names = "ABCDE"[: len(order)]
    lines = [f"S -> {' '.join(names)} / {' '.join(names[n] for n in order)}"]
    parser = Parser(parse_grammar([*lines, *(f'{x} -> "{x}" / "{x}"' for x in names)]))
    counts = {
        other: count(parser.parse([list(names), list(other)]).forest)
        for other in permutations(names)
    }
    assert {other: n for other, n in counts.items() if n} == {tuple(names[n] for n in order): 1}
