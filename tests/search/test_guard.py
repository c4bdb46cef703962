"""The guarded search, on models that are tables of the next token's logits."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.search.beam import Rules, beam_search
from syntax_nmt.search.guard import DEPOSIT, FINE, MAX_ECHO, Guard

PAD, EOS = 0, 1


class Table:
    """The logits depend on the step and on the last token."""

    def __init__(self, logits):
        self.logits, self.steps = logits, iter(logits)

    def step(self, tokens):
        return next(self.steps)[tokens]

    def select(self, rows, sentences):
        pass

    def score(self, tokens):
        log_probs = self.logits.log_softmax(2)
        steps = zip(log_probs, (EOS, *tokens), (*tokens, EOS), strict=False)
        return sum(float(step[last, token]) for step, last, token in steps)


def search(logits, owed, beam, repeats=0, **rules):
    """Tokens 2 and 3 are stand-ins."""
    owed = np.array(owed)
    guard = Guard.of(np.array([2, 3]), owed, owed >= 0, np.full(len(owed), repeats))
    limits = torch.full((len(owed),), len(logits) - 1)
    found = beam_search(Table(logits), limits, Rules(beam, PAD, EOS, PAD, **rules), guard)
    best = [ranked[0] for ranked in found]
    return [tuple(each.tokens[:-1].tolist()) for each in best], [each.score(1) for each in best]


def loops(tokens):
    return any(
        tokens[at : at + run] == tokens[at + period : at + period + run]
        for period in range(1, len(tokens))
        for run in [min(2 * period, MAX_ECHO)]
        for at in range(len(tokens) - period - run + 1)
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_finds_what_brute_force_finds(seed):
    torch.manual_seed(seed)
    table, owed = Table(3 * torch.randn(5, 6, 6)), [[0, 0], [1, 0], [1, 2]]
    table.logits[1:, EOS, PAD] = 999  # a beam wider than the vocabulary goes on after the end
    found, scores = search(table.logits, owed, 400, waits_for_best=True)
    for debts, tokens, score in zip(owed, found, scores, strict=True):
        allowed = {}
        for each in (each for n in range(1, 5) for each in product(range(2, 6), repeat=n)):
            left = [debts[0] - each.count(2), debts[1] - each.count(3)]
            if min(left) >= 0 and not loops(each):
                total = table.score(each) - (DEPOSIT + FINE) * sum(left)
                allowed[each] = total / (len(each) + 1)
        assert tokens == max(allowed, key=allowed.get)
        assert score == pytest.approx(allowed[tokens], abs=1e-4)


@given(st.integers(0, 999), st.integers(1, 4))
def test_a_model_that_would_loop_does_not(seed, beam):
    torch.manual_seed(seed)
    logits = (4 * torch.randn(1, 16, 16)).repeat(40, 1, 1)
    logits[..., EOS] = -30
    found, _ = search(logits, [[0, 0], [1, 1]], beam)
    assert all(len(tokens) > 20 and not loops(tokens) for tokens in found)


def test_a_hypothesis_that_lacks_a_stand_in_does_not_ramble_on():
    torch.manual_seed(0)
    logits = torch.randn(40, 30, 30)
    logits[..., 2], logits[3, :, EOS] = -50, 7
    assert len(search(logits, [[1, 0]], 3, waits_for_best=True)[0][0]) == 3


def test_a_source_that_repeats_itself_allows_that():
    logits = torch.zeros(7, 6, 6)
    logits[..., 4] = 9
    assert search(logits, [[0, 0]], 1, repeats=4)[0] == [(4,) * 6]


def test_the_best_hypothesis_is_not_lost_to_unlikely_ones_that_end_early():
    logits = torch.zeros(7, 12, 12)
    logits[..., EOS] = 3
    for step, token in enumerate([5, 6, 7, 8, 9, EOS]):
        logits[step, :, token] = 9
    assert search(logits, [[0, 0]], 2)[0] != [(5, 6, 7, 8, 9)]
    assert search(logits, [[0, 0]], 2, waits_for_best=True)[0] == [(5, 6, 7, 8, 9)]
