"""The bracketing grammar: one nonterminal that keeps or swaps its halves, and unlinked words."""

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

# The labels: a linked pair, and unlinked words of the first and of the second component.
PAIR, FIRST_ALONE, SECOND_ALONE = range(3)
_LABELS: list[Label] = [("X", "X"), ("U", None), (None, "U")]

# Each rule rewrites PAIR as PAIR and one more child: (that child, its place in each component).
_RULES = (
    (PAIR, STRAIGHT, STRAIGHT),
    (PAIR, STRAIGHT, INVERTED),
    (FIRST_ALONE, STRAIGHT, FIRST_ONLY),
    (FIRST_ALONE, INVERTED, FIRST_ONLY),
    (SECOND_ALONE, FIRST_ONLY, STRAIGHT),
    (SECOND_ALONE, FIRST_ONLY, INVERTED),
)
KEEP, SWAP, FIRST_AFTER, FIRST_BEFORE, SECOND_AFTER, SECOND_BEFORE = range(len(_RULES))
RULE_COUNT = len(_RULES)


def bracketing_tables(
    log_weights: Floats, vocabularies: list[Vocabulary], phrases: list[Ints]
) -> Tables:
    """The grammar with these terminal productions. The weights of its rules come first."""
    in_first, in_second = (side[:, 0] >= 0 for side in phrases)
    labels = np.where(in_first, np.where(in_second, PAIR, FIRST_ALONE), SECOND_ALONE)
    return Tables(
        labels=_LABELS,
        filled=np.array([[name is not None for name in label] for label in _LABELS]),
        goals=np.array([PAIR], np.int32),
        vocabularies=vocabularies,
        parents=np.concatenate([np.full(RULE_COUNT, PAIR), labels]).astype(np.int32),
        log_weights=log_weights,
        origins=np.arange(len(log_weights), dtype=np.int32),
        children=np.array([(PAIR, child) for child, _, _ in _RULES], np.int32),
        orders=np.array([orders for _, *orders in _RULES], np.int32),
        phrases=phrases,
    )


def bracketing_rules(swap_score: float) -> Tables:
    """The rules alone, for jobs that make their own axioms. Only a swap costs anything."""
    log_weights = np.where(np.arange(RULE_COUNT) == SWAP, swap_score, 0.0)
    return bracketing_tables(log_weights, [Vocabulary(())] * 2, [np.zeros((0, 1), np.int32)] * 2)
