"""Paired bootstrap resampling (Koehn 2004), over sentences and over a system's training runs.

With one run a system, the draws and the results are those of `sacrebleu --paired-bs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.significance import _compute_p_value, estimate_ci

from syntax_nmt.reports.metrics import Metric

SEED = 12345  # sacrebleu's
_DRAWS_AT_ONCE = 50


@dataclass(frozen=True)
class Result:
    """One system under one metric."""

    score: float  # the mean over its runs
    runs: list[float]
    interval: float  # half the width of the 95% confidence interval
    gain: float | None  # over the baseline; None for the baseline itself
    p_value: float | None


def run_scores(metric: Metric, runs: np.ndarray) -> list[float]:
    """Each run's score, from statistics [runs, sentences, counts]."""
    return [metric.score(totals) for totals in runs.sum(axis=1).tolist()]


def paired_bootstrap(metric: Metric, systems: Sequence[np.ndarray], resamples: int) -> list[Result]:
    """Compare each system with the first. A system is its statistics [runs, sentences, counts]."""
    scores = [run_scores(metric, runs) for runs in systems]
    means = [float(np.mean(runs)) for runs in scores]
    samples = [_resample(metric, runs, resamples, index) for index, runs in enumerate(systems)]
    results = []
    for index, sample in enumerate(samples):
        gain = means[index] - means[0] if index else None
        p_value = None if gain is None else _p_value(gain, sample - samples[0])
        interval = float(estimate_ci(sample)[1])
        results.append(Result(means[index], scores[index], interval, gain, p_value))
    return results


def _resample(metric: Metric, runs: np.ndarray, resamples: int, system: int) -> np.ndarray:
    """The mean score in each resample. All systems draw the same sentences, and their own runs."""
    count, sentences, _ = runs.shape
    chance = np.random.default_rng(SEED)
    scores = []
    for done in range(0, resamples, _DRAWS_AT_ONCE):
        draws = chance.choice(sentences, size=(min(_DRAWS_AT_ONCE, resamples - done), sentences))
        times_drawn = np.array([np.bincount(draw, minlength=sentences) for draw in draws], float)
        for totals in (times_drawn @ runs).swapaxes(0, 1).tolist():
            scores.append([metric.score(each) for each in totals])
    drawn_runs = np.random.default_rng([SEED, system]).choice(count, size=(resamples, count))
    return np.take_along_axis(np.array(scores), drawn_runs, axis=1).mean(axis=1)


def _p_value(gain: float, sampled_gains: np.ndarray) -> float:
    if gain == 0:  # sacrebleu finds a system significantly different from itself
        return 1.0
    sizes = np.abs(sampled_gains)
    return _compute_p_value(sizes - sizes.mean(), abs(gain))
