import pytest

from syntax_nmt.parsing.evalb import BracketScore, bracket_score
from syntax_nmt.parsing.spans import Bracketing
from syntax_nmt.trees.brackets import parse_tree
from syntax_nmt.trees.cleaning import clean

CASES = {
    "neither the root nor tags count": ("(TOP (S (A a) (B b)))", "(S (X a) (Y b))", (1, 1, 1)),
    "labels must agree": ("(S (NP (A a)) (B b))", "(S (VP (A a)) (B b))", (1, 2, 2)),
    "where punctuation hangs is free, by the gold tags": (
        "(S (NP (A a) (, ,)) (VP (B b)) (X (. .)))",
        "(S (NP (A a)) (VP (NN ,) (B b) (. .)))",
        (3, 3, 3),
    ),
    "PRT is ADVP": ("(VP (A a) (PRT (B b)))", "(VP (A a) (ADVP (B b)))", (2, 2, 2)),
    "a repeated bracket counts twice": ("(NP (NP (A a)))", "(NP (A a))", (1, 2, 1)),
    "function tags and empty elements go": (
        "(S (NP-SBJ (-NONE- *)) (VP-1 (A a)))",
        "(S (VP (A a)))",
        (2, 2, 2),
    ),
}


@pytest.mark.parametrize(("gold", "predicted", "counts"), CASES.values(), ids=CASES)
def test_brackets_are_counted_as_evalb_does(gold, predicted, counts):
    sides = ([Bracketing.from_tree(clean(parse_tree(text)))] for text in (gold, predicted))
    assert bracket_score(*sides) == BracketScore(*counts)


def test_the_percentages():
    assert str(BracketScore(3, 4, 6)) == "F1 60.00 (precision 50.00, recall 75.00)"
