import math
import subprocess
import sys

import nltk
import pytest
from pytest import approx

from syntax_nmt.multitext import parser as parser_module
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.grammars.notation import parse_grammar
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import best_score, count, viterbi
from syntax_nmt.trees.brackets import format_tree
from tests.multitext.brute_force import WASH

PCFG = """
S -> NP VP [0.9] | VP [0.1]
VP -> V NP [0.45] | V NP PP [0.25] | VP PP [0.17] | V [0.08] | S [0.05]
NP -> D N [0.5] | NP PP [0.2] | 'we' [0.2] | N [0.1]
PP -> 'with' NP [0.6] | 'in' NP [0.4]
V -> 'saw' [0.7] | 'fish' [0.3]
N -> 'fish' [0.4] | 'saw' [0.1] | 'lake' [0.5]
D -> 'the' [1.0]
"""


@pytest.mark.parametrize(
    "sentence", ["fish", "we saw the fish with the saw", "fish fish fish", "we fish in the lake"]
)
def test_one_component_equals_nltk(sentence):
    (expected,) = nltk.ViterbiParser(nltk.PCFG.fromstring(PCFG)).parse(sentence.split())
    parser = Parser(parse_grammar(PCFG))
    best = viterbi(parser.parse([sentence.split()]).forest)
    assert math.exp(best.score) == approx(expected.prob())
    assert format_tree(parser.multitree(best).project(0)) == expected.pformat(margin=999)


def test_the_talks_example(run, write):
    files = [
        "--grammar",
        write("g", WASH),
        write("en", "Wash the dishes"),
        write("ru", "Pasudu moy"),
    ]
    assert run("parse", *files, "--output", "links") == ["0-1 2-0"]
    assert run("parse", *files, "--output", "trees", "--scores") == [
        "0.0\t(S (V (WASH Wash)) (NP (D the) (N (DISH dishes))))"
        "\t(S (NP (N (PAS Pasudu))) (V (MIT moy)))"
    ]
    for semiring, value in {"boolean": "true", "count": "1", "inside": "0.0"}.items():
        assert run("parse", *files, "--semiring", semiring) == [value]
    assert run("parse", *files[:3]) == run("parse", *files)


def test_three_components(run, write):
    grammar = write(
        "g",
        "S -> V O / O V / V O",
        'V -> "wash" / "moy" / "rửa"',
        'O -> "the dishes" / "pasudu" / "bát đĩa"',
    )
    texts = [write("1", "wash the dishes"), write("2", "pasudu moy"), write("3", "rửa bát đĩa")]
    assert run("parse", "--grammar", grammar, *texts, "--output", "links") == [
        "0-1 1-0 2-0\t0-0 1-1 1-2 2-1 2-2\t0-1 0-2 1-0"
    ]


def test_three_texts_under_a_grammar_of_one(run, write, pairs):
    grammar = write(
        "g",
        "S -> NP V NP",
        "NP -> N | A N",
        "N -> 'dog' | 'cat' | 'book' | 'house' | 'teacher'",
        "A -> 'red' | 'big' | 'old' | 'small'",
        "V -> 'sees' | 'likes' | 'finds' | 'wants'",
    )
    sources = ["red cat sees book", *(pair.source for pair in pairs[:60])]
    targets = ["mèo đỏ thấy sách", *(pair.target for pair in pairs[:60])]
    backwards = [" ".join(reversed(line.upper().split())) for line in sources]
    texts = [write("1", *sources), write("2", *targets), write("3", *backwards)]
    lines = run("parse", "--grammar", grammar, *texts, "--output", "links", "--beam", 50)
    assert lines[0] == "0-1 1-0 2-2 3-3\t0-3 1-2 2-1 3-0\t0-2 1-3 2-1 3-0"
    trees = run("parse", "--grammar", grammar, *texts, "--output", "trees", "--beam", 50)
    assert trees[0].endswith("(X (X (X BOOK)) (X SEES) (X (X CAT) (X RED)))")


def test_a_tree_constrains_the_parse(run, write):
    files = ["--grammar", write("g", 'S -> S S | "a" | "b"'), write("text", "a b a b")]
    trees = write("trees", "(S (A a) (X (B b) (A a)) (B b))")
    assert run("parse", *files, "--semiring", "count") == ["5"]
    assert run("parse", *files, "--semiring", "count", "--trees", trees) == ["2"]
    assert len(set(run("parse", *files, "--nbest", 9))) == 5


def test_a_failed_parse_says_why_and_keeps_its_line(run, write, caplog):
    english = write("en", "Wash the cups", "Wash the dishes", "", "Wash the dishes")
    russian = write("ru", "Pasudu moy", "moy Pasudu", "", "Pasudu moy")
    lines = run("parse", "--grammar", write("g", WASH), english, russian)
    assert list(map(bool, lines)) == [False, False, False, True]
    assert 'line 1: no parse: the grammar does not have "cups"' in caplog.text
    assert 'NP / NP over 1-3 "the dishes" / 1-2 "Pasudu"' in caplog.text


def test_large_inputs_fall_back_on_a_beam(monkeypatch):
    parser = Parser(
        parse_grammar('X -> X:1 X:2 / X:1 X:2 [0.4] | X:1 X:2 / X:2 X:1 [0.1] | "a" / "b"')
    )
    texts = [["a"] * 24, ["b"] * 24]
    exact = parser.parse(texts)
    monkeypatch.setattr(parser_module, "EXACT_LIMIT", 1000)
    pruned = parser.parse(texts)
    assert exact.is_exact and not pruned.is_exact
    assert best_score(pruned.forest) == approx(best_score(exact.forest))
    assert 0 < count(parser.parse(texts, Beam(5)).forest) < count(exact.forest)


def test_a_line_past_the_limit_does_not_stop_the_rest(run, write, caplog):
    lines = run("parse", "--grammar", write("g", 'S -> "a"'), write("text", "a " * 5000, "a"))
    assert lines == ["", '(S "a")']
    assert "the limit is 4000" in caplog.text


def test_files_as_users_save_them(run, write, tmp_path):
    (tmp_path / "g").write_bytes('\ufeffS -> "chó" / "dog"\r\n\r\n'.encode())
    (tmp_path / "vi").write_bytes("\ufeff cho\u0301\t\r\n".encode())
    assert run("parse", "--grammar", tmp_path / "g", tmp_path / "vi", write("en", "dog")) == [
        '(S/S "chó" / "dog")'
    ]


def test_neither_torch_nor_fairseq_is_imported():
    code = (
        "import sys, syntax_nmt.multitext.trainer, syntax_nmt.multitext.parse_report,"
        "syntax_nmt.multitext.evaluation.alternations; sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
