"""The test against exact enumeration, and its error rates by simulation."""

from itertools import product

import numpy as np
import pytest

from syntax_nmt.reports.statistics.significance import paired_test


def ratio(totals):
    return 100 * totals[0] / totals[1]


def simulate(chance, runs, seeds, liking, gain=0.0, sentences=100):
    """Two systems' right words and lengths. Their true score is 50, plus `gain` for the second.

    `seeds` is the spread of each system's runs, and `liking` that of its luck with each sentence.
    """
    lengths, ease = chance.integers(5, 30, sentences), chance.normal(0.5, 0.08, sentences)
    systems = []
    for count, spread, shift in zip(runs, seeds, (0, gain), strict=True):
        own = shift + chance.normal(0, liking, sentences) + chance.normal(0, spread, (count, 1))
        right = chance.binomial(lengths, np.clip(ease + own / 100, 0, 1))
        systems.append(np.stack(np.broadcast_arrays(right, lengths), axis=-1).astype(float))
    return systems


def trials(count, *design, **options):
    chance = np.random.default_rng(0)
    return [paired_test(ratio, simulate(chance, *design, **options), 199)[1] for _ in range(count)]


def test_one_run_each_gets_the_share_of_all_swaps():
    first, second = simulate(np.random.default_rng(1), (1, 1), (0, 0), 0, gain=5, sentences=9)
    gains = []
    for swaps in product([False, True], repeat=9):
        swapped = np.array(swaps)[:, None]
        sides = np.where(swapped, second[0], first[0]), np.where(swapped, first[0], second[0])
        gains.append(abs(ratio(sides[1].sum(axis=0)) - ratio(sides[0].sum(axis=0))))
    exact = np.mean(np.array(gains) >= gains[0] - 1e-9)
    for systems in ([first, second], [second, first]):
        result = paired_test(ratio, systems, 20_000)[1]
        assert (result.p_value, result.covers) == (pytest.approx(exact, abs=0.01), "sentences")


@pytest.mark.parametrize(
    ("runs", "seeds", "liking", "sentences"),
    [
        ((1, 1), (0, 0), 5, 100),
        ((1, 1), (0, 0), 0, 12),
        ((3, 3), (0, 0), 0, 100),
        ((3, 3), (4, 4), 0, 100),
        ((3, 3), (0, 0), 15, 100),
        ((3, 3), (2, 2), 8, 100),
        ((1, 3), (4, 4), 5, 100),
        ((5, 2), (4, 4), 5, 100),
    ],
)
def test_equal_systems_differ_one_time_in_twenty(runs, seeds, liking, sentences):
    results = trials(600, runs, seeds, liking, sentences=sentences)
    assert 0.01 < np.mean([result.p_value < 0.05 for result in results]) < 0.07
    if sentences >= 100:
        assert np.mean([abs(result.score - 50) < result.interval for result in results]) > 0.92


def test_sentences_alone_mistake_seeds_for_a_gain():
    results = trials(100, (3, 3), (4, 4), 0)
    assert np.mean([result.p_sentences < 0.05 for result in results]) > 0.4
    assert results[0].covers == "sentences and seeds"


@pytest.mark.parametrize("runs", [(1, 1), (3, 3)])
@pytest.mark.parametrize("gain", [-7, 7])
def test_a_real_gain_or_loss_is_found(runs, gain):
    assert np.mean([each.p_value < 0.05 for each in trials(50, runs, (1, 1), 3, gain=gain)]) > 0.8


def test_runs_that_are_all_alike_count_as_one():
    systems = simulate(np.random.default_rng(2), (1, 1), (0, 0), 0, gain=2)
    tripled = paired_test(ratio, [np.repeat(each, 3, axis=0) for each in systems])[1]
    assert (tripled.spread, tripled.p_value) == pytest.approx(
        (0, paired_test(ratio, systems)[1].p_value)
    )
