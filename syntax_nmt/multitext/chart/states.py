"""The part of G() that depends on more than the rule: on lexical heads, or on output words.

The chart treats an item's state as opaque, and merges two items only if their states are equal.
"""

from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import step
from syntax_nmt.multitext.chart.hashing import PAIR
from syntax_nmt.multitext.chart.ngrams import EMPTY, NGRAM, Ngrams, complete, join
from syntax_nmt.multitext.chart.records import Record
from syntax_nmt.multitext.grammars.tables import NONE, Floats

NO_STATE, HEADS, NGRAMS = range(3)


class States(NamedTuple):
    """What states mean in one job. Unused fields stay empty, so one compilation serves all jobs."""

    kind: int
    attachments: Floats = np.zeros((0, 0))  # HEADS: the score of [head, dependent] by position
    ngrams: Ngrams = Ngrams(np.zeros(0, NGRAM), np.zeros(0, PAIR), 0, 0, 0)
    ngram_weight: float = 1.0
    context: int = NONE  # for a stretch of a long line: the n-gram before its output
    is_last: bool = True


STATELESS = States(NO_STATE)


@step
def compose_states(states: States, rule: Record, first: int, second: int) -> tuple[float, int]:
    """What a rule scores beyond its weight over children in these states, and the new state."""
    if states.kind == NO_STATE:
        return 0.0, first
    leader, follower = (second, first) if rule.second_leads else (first, second)
    if states.kind == HEADS:
        return states.attachments[leader, follower], leader
    change, state = join(states.ngrams, leader, follower)
    return states.ngram_weight * change, state


@step
def extend_state(states: States, score: float, state: int, following: int) -> tuple[float, int]:
    """The score and state of an output once a string in the state `following` comes after it."""
    if following == EMPTY or state == EMPTY:
        return score, state | following
    change, state = join(states.ngrams, state, following)
    return score + states.ngram_weight * change, state


@step
def final_score(states: States, state: int) -> float:
    """What a full parse in this state scores on top."""
    if states.kind != NGRAMS:
        return 0.0
    return states.ngram_weight * complete(states.ngrams, states.context, state, states.is_last)
