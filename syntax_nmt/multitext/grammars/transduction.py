"""The bracketing grammar: one nonterminal that keeps or swaps its halves, and unlinked words."""

from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.grammars.grammar import Label
from syntax_nmt.multitext.grammars.tables import (
    FIRST_ONLY,
    INVERTED,
    STRAIGHT,
    Floats,
    Ints,
    Tables,
    Vocabulary,
)

# The labels: a linked pair, unlinked words of the first and of the second component, and pairs
# in a row, which only the canonical rules tell from a pair.
PAIR, FIRST_ALONE, SECOND_ALONE, ROW = range(4)
_LABELS: list[Label] = [("X", "X"), ("U", None), (None, "U"), ("R", "R")]


class _Rule(NamedTuple):
    parent: int
    children: tuple[int, int]
    orders: tuple[int, int]  # of the children, in each component


_KEPT, _SWAPPED = (STRAIGHT, STRAIGHT), (STRAIGHT, INVERTED)
# Many derivations have the same links, so a beam that loses one of them seldom loses all.
_RULES = (
    _Rule(PAIR, (PAIR, PAIR), _KEPT),
    _Rule(PAIR, (PAIR, PAIR), _SWAPPED),
    _Rule(PAIR, (PAIR, FIRST_ALONE), (STRAIGHT, FIRST_ONLY)),
    _Rule(PAIR, (PAIR, FIRST_ALONE), (INVERTED, FIRST_ONLY)),
    _Rule(PAIR, (PAIR, SECOND_ALONE), (FIRST_ONLY, STRAIGHT)),
    _Rule(PAIR, (PAIR, SECOND_ALONE), (FIRST_ONLY, INVERTED)),
)
SWAP, RULE_COUNT = 1, len(_RULES)
# Rows grow only at their end, which makes far fewer inferences. The texts must start with a link.
CANONICAL_RULES = tuple(
    rule
    for first in (PAIR, ROW)
    for rule in (
        _Rule(ROW, (first, PAIR), _KEPT),
        _Rule(ROW, (first, FIRST_ALONE), (STRAIGHT, FIRST_ONLY)),
        _Rule(ROW, (first, SECOND_ALONE), (FIRST_ONLY, STRAIGHT)),
        _Rule(PAIR, (first, PAIR), _SWAPPED),
        _Rule(PAIR, (first, ROW), _SWAPPED),
    )
)


def bracketing_tables(
    log_weights: Floats,
    vocabularies: list[Vocabulary],
    phrases: list[Ints],
    rules: tuple[_Rule, ...] = _RULES,
) -> Tables:
    """The grammar with these terminal productions. The weights of its rules come first."""
    parents, children, orders = (np.array(part, np.int32) for part in zip(*rules, strict=True))
    in_first, in_second = (side[:, 0] >= 0 for side in phrases)
    labels = np.where(in_first, np.where(in_second, PAIR, FIRST_ALONE), SECOND_ALONE)
    return Tables(
        labels=_LABELS,
        filled=np.array([[bool(name) for name in (*label, None, None)] for label in _LABELS]),
        goals=np.array([PAIR, ROW], np.int32),
        vocabularies=vocabularies,
        parents=np.concatenate([parents, labels]).astype(np.int32),
        log_weights=log_weights,
        origins=np.arange(len(log_weights), dtype=np.int32),
        children=children,
        orders=orders,
        phrases=phrases,
    )


def bracketing_rules(swap_score: float, rules: tuple[_Rule, ...] = _RULES) -> Tables:
    """The rules alone, for jobs that make their own axioms. Only a swap costs anything."""
    log_weights = np.array([swap_score if rule.orders == _SWAPPED else 0.0 for rule in rules])
    no_phrases = np.zeros((0, 1), np.int32)
    return bracketing_tables(log_weights, [Vocabulary(())] * 2, [no_phrases] * 2, rules)
