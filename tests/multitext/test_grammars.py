import math

import pytest
from hypothesis import assume, given
from pytest import approx

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.grammars.grammar import Grammar, Production
from syntax_nmt.multitext.grammars.normal_form import is_normal, to_normal_form
from syntax_nmt.multitext.grammars.notation import format_grammar, parse_grammar, read_grammar
from syntax_nmt.multitext.multitree import format_multitree, parse_multitree
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import inside
from tests.multitext.brute_force import WASH, enumerate_language, grammars, most_ambiguous


@given(grammars())
def test_grammars_and_multitrees_read_back(grammar):
    language = enumerate_language(grammar, 5)
    again = enumerate_language(parse_grammar(format_grammar(grammar)), 5)
    assert set(again) == set(language)
    for texts, derived in language.items():
        assert sorted(x.weight for x in again[texts]) == approx(sorted(x.weight for x in derived))
        assert parse_multitree(format_multitree(derived[0].tree)) == derived[0].tree


@pytest.mark.parametrize("name", ["''", "-LRB-", "PRP$", ":", "#", "a/b", "_", "->", "%start", "7"])
def test_any_label_and_word_can_be_written(name):
    words = (name, '"', "\\", "#", "(")
    grammar = Grammar((name,), (Production((name,), (), (words,)),))
    assert parse_grammar(format_grammar(grammar)) == grammar
    (derived,) = enumerate_language(grammar, 5)[(words,)]
    assert parse_multitree(format_multitree(derived.tree)) == derived.tree


@given(grammars())
def test_the_normal_form_keeps_total_weights(grammar):
    language = {texts: x for texts, x in enumerate_language(grammar, 6).items() if all(texts)}
    assume(language)
    normal = to_normal_form(grammar)
    assert all(map(is_normal, normal.productions))
    for texts, derived in most_ambiguous(language):
        total = math.log(sum(one.weight for one in derived))
        assert inside(Parser(normal).parse(texts).forest) == approx(total)


def test_the_normal_form_folds_unary_cycles():
    (production,) = to_normal_form(parse_grammar('S -> S [0.75] | "a" [0.1]')).productions
    assert production.weight == approx(0.4)


def test_the_talks_grammar_is_already_normal():
    assert all(map(is_normal, parse_grammar(WASH).productions))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('A "a" / "b"', "one arrow"),
        ('A -> "a / "b"', "out of place"),
        ('A -> "a" / "b" [-1]', "not a weight"),
        ('A -> "a" / "b" [0,5]', "not a weight"),
        ('A -> "a"', "1 components"),
        ('A / A -> "a" / ()', "on both sides"),
        ('A -> "a" /', "no right side"),
        ("A -> S:1 S:1 / S:1", "other gaps"),
        ("A -> S:1 S:1 S:1 / S:1", "too often"),
        ('S -> "a" (...) "b" / "c"', "other gaps here than as the start label"),
        ('A -> "a" (...) "b" (...) "c" / "d"', "two gaps"),
        ("A -> dog / chó", "no production rewrites dog"),
        ("A -> S:1 S:2 S:3 S:4 S:1 S:3 S:2 S:4 / S:1 S:2 S:3 S:4", "other gaps"),
        ("%start T", "start label"),
    ],
)
def test_a_wrong_grammar_is_an_error_with_its_line(write, line, cause):
    path = write("g", "# comment", 'S -> "x" / "y"', line)
    with pytest.raises(InputError, match=f"g:3: .*{cause}"):
        Parser(read_grammar(path))


@pytest.mark.parametrize(
    "text",
    [
        '(S "a"',
        '(S 1 "a")',
        '(S/S "a")',
        '"a"',
        '(S "a") (S "b")',
        '(S "a" ... "b")',
        "(S 1 (A ...))",
    ],
)
def test_a_wrong_multitree_is_refused(text):
    with pytest.raises(InputError):
        parse_multitree(text)
