"""Two-sided paired tests and confidence intervals, over sentences and over training runs.

The luck of the sentences comes from approximate randomisation (Riezler and Maxwell 2005): were
two systems equal, swapping their translations of any sentences would give as likely a result.
The luck of the seeds comes from the spread of the runs' scores, as in Welch's t-test. Resampling
the runs would not do, since three runs drawn from three vary far less than three new ones.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

SEED = 12345  # sacrebleu's, so that one run's interval equals that of `--paired-bs`
_DRAWS_AT_ONCE = 50
_ROUNDING = 1e-9

Score = Callable[[list[float]], float]  # of the sentences whose statistics sum to this


@dataclass(frozen=True)
class Result:
    """One system under one metric. The baseline has none of the last four."""

    score: float  # the mean over its runs
    runs: list[float]
    spread: float | None  # the runs' standard deviation; None for one run
    interval: float  # half the width of the score's 95% confidence interval
    gain: float | None = None
    p_value: float | None = None
    covers: str | None = None  # the chance in p_value: "sentences" or "sentences and seeds"
    p_sentences: float | None = None  # for these very runs, as if seeds made no difference


def run_scores(score: Score, runs: np.ndarray) -> list[float]:
    """Each run's score, from statistics [runs, sentences, counts]."""
    return _scores(score, runs.sum(axis=1)).tolist()


def paired_test(score: Score, systems: Sequence[np.ndarray], resamples: int = 1000) -> list[Result]:
    """Compare each system with the first. A system is its statistics [runs, sentences, counts]."""
    baseline, *others = (_System(score, runs, resamples) for runs in systems)
    results = [Result(baseline.mean, baseline.scores, baseline.spread, baseline.interval())]
    for system in others:
        gain = system.mean - baseline.mean
        pooled_gain, by_sentences = _swapped_gains(score, baseline.runs, system.runs, resamples)
        p_value = p_sentences = _p_value(pooled_gain, by_sentences)
        covers = "sentences"
        if seeds := _seed_errors(baseline, system):
            p_value, covers = _p_value(gain, _add_seeds(by_sentences, seeds)), "sentences and seeds"
        own = (system.mean, system.scores, system.spread, system.interval())
        results.append(Result(*own, gain, p_value, covers, p_sentences))
    return results


@dataclass(frozen=True)
class _SeedError:
    """The variance of a mean score, as the spread of one system's runs shows it."""

    variance: float
    shared: float  # the part of it that the choice of sentences explains
    freedom: int


class _System:
    def __init__(self, score: Score, runs: np.ndarray, resamples: int) -> None:
        self.runs = runs
        self.scores = run_scores(score, runs)
        self.mean = float(np.mean(self.scores))
        self.spread = float(np.std(self.scores, ddof=1)) if len(runs) > 1 else None
        self._resampled = _bootstrap(score, runs, resamples)

    def seed_error(self, weight: float) -> _SeedError:
        """`weight` is 1 / n for the mean of n runs."""
        moves = self._resampled - self._resampled.mean(axis=0)
        variance, shared = np.var(self.scores, ddof=1), moves.var(axis=1, ddof=1).mean()
        return _SeedError(weight * float(variance), weight * shared, len(self.runs) - 1)

    def interval(self) -> float:
        means = self._resampled.mean(axis=1)
        if self.spread is not None:
            means = _add_seeds(means - means.mean(), [self.seed_error(1 / len(self.runs))])
        ordered, tail = np.sort(means), len(means) // 40
        return float(ordered[-tail - 1] - ordered[tail]) / 2


def _seed_errors(first: _System, second: _System) -> list[_SeedError]:
    """The system with fewer runs is taken to vary at least as much as the other."""
    few, many = sorted((first, second), key=lambda system: len(system.runs))
    if many.spread is None:
        return []
    weights = 1 / len(few.runs), 1 / len(many.runs)
    if few.spread is None or (len(few.runs) < len(many.runs) and few.spread < many.spread):
        return [many.seed_error(sum(weights))]
    return [few.seed_error(weights[0]), many.seed_error(weights[1])]


def _add_seeds(by_sentences: np.ndarray, errors: Sequence[_SeedError]) -> np.ndarray:
    """Chance differences due to the sentences and the seeds, from those due to the sentences.

    Runs also differ by their luck with the sentences. That part is in both, and is counted once.
    """
    variance = sum(error.variance for error in errors)
    if variance < _ROUNDING**2 or by_sentences.var() < _ROUNDING**2:
        kept = 1.0
    else:
        kept = max(0.0, 1 - sum(error.shared for error in errors) / by_sentences.var())
    unsure = sum(error.variance**2 / error.freedom for error in errors)
    freedom = variance**2 / unsure if unsure else 1  # Welch-Satterthwaite
    by_seeds = np.random.default_rng([SEED, 1]).standard_t(freedom, len(by_sentences))
    return kept**0.5 * by_sentences + variance**0.5 * by_seeds


def _bootstrap(score: Score, runs: np.ndarray, resamples: int) -> np.ndarray:
    """Scores [resamples, runs] on sentences drawn with replacement (Koehn 2004)."""
    sentences, chance = runs.shape[1], np.random.default_rng(SEED)
    scores = []
    for size in _batches(resamples):
        draws = chance.choice(sentences, size=(size, sentences))
        times_drawn = np.array([np.bincount(draw, minlength=sentences) for draw in draws], float)
        scores.append(_scores(score, times_drawn @ runs).T)
    return np.concatenate(scores)


def _swapped_gains(
    score: Score, baseline: np.ndarray, system: np.ndarray, resamples: int
) -> tuple[float, np.ndarray]:
    """The gain with each system's runs pooled, and the same after swapping random sentences."""
    first, second = len(system) * baseline.sum(axis=0), len(baseline) * system.sum(axis=0)
    totals, differences = (first.sum(axis=0), second.sum(axis=0)), second - first

    def gains(moved: np.ndarray) -> np.ndarray:
        return _scores(score, totals[1] - moved) - _scores(score, totals[0] + moved)

    chance = np.random.default_rng(SEED)
    swaps = (
        chance.integers(2, size=(size, len(first)), dtype=bool) for size in _batches(resamples)
    )
    swapped = np.concatenate([gains(each.astype(float) @ differences) for each in swaps])
    return float(gains(np.zeros(first.shape[1]))), swapped


def _p_value(gain: float, by_chance: np.ndarray) -> float:
    """Ties count, so that a system does not differ from itself."""
    return (1 + int(np.sum(np.abs(by_chance) >= abs(gain) - _ROUNDING))) / (1 + len(by_chance))


def _scores(score: Score, totals: np.ndarray) -> np.ndarray:
    """[..., counts] -> [...]"""
    rows = totals.reshape(-1, totals.shape[-1]).tolist()
    return np.reshape([score(row) for row in rows], totals.shape[:-1])


def _batches(resamples: int) -> Iterator[int]:
    return (min(_DRAWS_AT_ONCE, resamples - done) for done in range(0, resamples, _DRAWS_AT_ONCE))
