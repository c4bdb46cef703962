"""Max-margin training of feature weights: batch MIRA on n-best lists (Cherry and Foster 2012).

In each list, a good translation that the model likes is to outscore a bad one that it likes by
their difference in BLEU. Each step is the smallest that achieves this, up to a cap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step
from syntax_nmt.multitext.grammars.tables import Floats, Ints
from syntax_nmt.multitext.translation.bleu import ORDER, bleu

# These two hold the weights near their start. Lists say little about outputs far from them.
EPOCHS = 10
LARGEST_STEP = 0.0007
# Sentences are judged by what they add to the BLEU of those before them, which fade at this rate.
_MEMORY = 0.99


class Lists(NamedTuple):
    """Translations, with their features. The weights of the sparse ones follow the dense ones."""

    sentences: np.ndarray  # which sentence each translates
    dense: Floats
    sizes: np.ndarray  # how many sparse features each has
    sparse: Ints  # their numbers, end to end, and repeated as often as they occur
    statistics: Floats  # for BLEU

    @classmethod
    def join(cls, parts: Sequence["Lists"]) -> "Lists":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


@step
def _score(lists: Lists, bounds: np.ndarray, entry: int, weights: Floats) -> float:
    score = 0.0
    for feature in range(lists.dense.shape[1]):
        score += weights[feature] * lists.dense[entry, feature]
    for place in range(bounds[entry], bounds[entry + 1]):
        score += weights[lists.sparse[place]]
    return score


@step
def _add(lists: Lists, bounds: np.ndarray, entry: int, amount: float, weights: Floats) -> None:
    for feature in range(lists.dense.shape[1]):
        weights[feature] += amount * lists.dense[entry, feature]
    for place in range(bounds[entry], bounds[entry + 1]):
        weights[lists.sparse[place]] += amount


@kernel
def _epoch(
    lists: Lists,
    bounds: np.ndarray,
    entries: np.ndarray,
    turns: np.ndarray,
    weights: Floats,
    past: Floats,
    cap: float,
) -> Floats:
    """`turns` has each sentence's start and end in `entries`. Returns the mean of the weights."""
    mean, scratch, total = weights.copy(), np.zeros(len(weights)), past.copy()
    for turn in range(len(turns)):
        own = entries[turns[turn, 0] : turns[turn, 1]]
        scores, gains = np.empty(len(own)), np.empty(len(own))
        for place, entry in enumerate(own):
            for column in range(len(past)):
                total[column] = past[column] + lists.statistics[entry, column]
            scores[place] = _score(lists, bounds, entry, weights)
            gains[place] = bleu(total) * total[2 * ORDER]
        hope, fear = (scores + gains).argmax(), (scores - gains).argmax()
        loss = gains[hope] - gains[fear] - (scores[hope] - scores[fear])
        good, bad = own[hope], own[fear]
        _add(lists, bounds, good, 1.0, scratch)
        _add(lists, bounds, bad, -1.0, scratch)
        norm = _score(lists, bounds, good, scratch) - _score(lists, bounds, bad, scratch)
        size = min(loss / norm, cap) if loss > 0 and norm > 1e-9 else 0.0
        for entry, sign in ((good, 1.0), (bad, -1.0)):
            _add(lists, bounds, entry, -sign, scratch)
            _add(lists, bounds, entry, sign * size, weights)
            _add(lists, bounds, entry, sign * size * (1 - turn / len(turns)), mean)
        for column in range(len(past)):
            past[column] = _MEMORY * past[column] + lists.statistics[own[scores.argmax()], column]
    return mean


def optimize(lists: Lists, weights: Floats) -> Floats:
    """The mean of the weights over all steps, which start from these."""
    bounds, entries = np.cumsum(np.append(0, lists.sizes)), lists.sentences.argsort(kind="stable")
    _, starts, counts = np.unique(lists.sentences[entries], return_index=True, return_counts=True)
    turns, random = np.column_stack([starts, starts + counts]), np.random.default_rng(0)
    weights, past = weights.copy(), lists.statistics[entries[starts]].mean(axis=0) / (1 - _MEMORY)
    means = [
        _epoch(lists, bounds, entries, random.permutation(turns), weights, past, LARGEST_STEP)
        for _ in range(EPOCHS)
    ]
    return np.mean(means, axis=0)
