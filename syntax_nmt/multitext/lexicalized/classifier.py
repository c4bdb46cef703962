"""Log-linear choice among outcomes, from hashed conjunctions of facts about a few spans.

An outcome's score is its log frequency plus one weight for each conjunction. Weights start at zero,
so a choice whose context was never seen backs off to the plain frequency.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.compiling import kernel, step, wide
from syntax_nmt.multitext.grammars.tables import NONE, Ints
from syntax_nmt.multitext.lexicalized.analysis import Fact, code

_LONGEST_TEMPLATE = 5
# A smaller gradient is not worth its writes to memory.
_NEGLIGIBLE = 0.01
_FIRST_SQUARE = 0.5  # so that one example moves a weight by its gradient, not by a whole step


class Choices(NamedTuple):
    """Groups of rival outcomes, end to end."""

    bounds: Ints  # [groups + 1]
    outcomes: Ints
    priors: Singles  # log frequencies within the group

    @classmethod
    def of(cls, groups: np.ndarray, outcomes: np.ndarray, counts: np.ndarray) -> "Choices":
        """`groups` is sorted."""
        bounds = np.append(0, np.bincount(groups)).cumsum(dtype=np.int32)
        priors = np.log(counts / np.bincount(groups, counts)[groups])
        return cls(bounds, outcomes.astype(np.int32), priors.astype(np.float32))


def templates(name: str, spans: str, conjunctions: Sequence[str]) -> Ints:
    """Compile conjunctions such as "left.label right.word" into rows of a seed, spans and facts."""
    rows = np.full((len(conjunctions), 1 + 2 * _LONGEST_TEMPLATE), NONE, np.int32)
    for row, conjunction in zip(rows, conjunctions, strict=True):
        row[0] = code(f"{name} {conjunction}")
        for place, term in enumerate(conjunction.split()):
            span, _, fact = term.rpartition(".")
            row[1 + 2 * place :][:2] = spans.split().index(span) if span else 0, Fact[fact.upper()]
    return rows


@kernel
def conjoin(facts: Ints, spans: Ints, conjunctions: Ints) -> Ints:
    """[example, conjunction]: hashes. A row of `spans` has a start and an end for each span."""
    features = np.empty((len(spans), len(conjunctions)), np.int32)
    for example in range(len(spans)):
        for number in range(len(conjunctions)):
            key = wide(conjunctions[number, 0])
            for place in range(1, conjunctions.shape[1], 2):
                span, fact = conjunctions[number, place], conjunctions[number, place + 1]
                if span == NONE:
                    break
                key += facts[spans[example, 2 * span], spans[example, 2 * span + 1], fact]
                key *= -0x61C8864680B583EB
                key ^= key >> 29
            features[example, number] = key >> 33
    return features


@step
def _score(weights: Singles, choices: Choices, group: int, features: Ints, scores: Singles) -> int:
    """Fill in the log probabilities of a group's outcomes, and return how many there are."""
    first, mask = choices.bounds[group], len(weights) - 1
    size, best, total = choices.bounds[group + 1] - first, -np.inf, 0.0
    for place in range(size):
        score, outcome = choices.priors[first + place], choices.outcomes[first + place]
        for number in range(len(features) if size > 1 else 0):
            score += weights[np.uint32((features[number] + outcome) & mask)]
        scores[place], best = score, max(best, score)
    for place in range(size):
        total += math.exp(np.float32(scores[place] - best))
    for place in range(size):
        scores[place] -= best + math.log(total)
    return size


@kernel
def predict(weights: Singles, choices: Choices, groups: Ints, features: Ints, most: int) -> Singles:
    """[example, place in its group]: by how much the context raises each log probability."""
    gains = np.zeros((len(groups), most), np.float32)
    for example, group in enumerate(groups):
        if group != NONE:
            for place in range(_score(weights, choices, group, features[example], gains[example])):
                gains[example, place] -= choices.priors[choices.bounds[group] + place]
    return gains


@kernel
def learn(state: Singles, choices: Choices, examples: Ints, order: np.ndarray, rate: float) -> None:
    """One pass of AdaGrad. `state` is [weights or their summed squared gradients, weight].

    An example is its group, the place of its outcome there, and its features.
    """
    weights, squares, mask = state[0], state[1], state.shape[1] - 1
    scores = np.empty(np.diff(choices.bounds).max(), np.float32)
    for example in order:
        group, right, features = examples[example, 0], examples[example, 1], examples[example, 2:]
        for place in range(_score(weights, choices, group, features, scores)):
            gradient = (place == right) - math.exp(scores[place])
            if abs(gradient) > _NEGLIGIBLE:
                for feature in features:
                    index = (feature + choices.outcomes[choices.bounds[group] + place]) & mask
                    squares[index] += gradient * gradient
                    weights[index] += rate * gradient / math.sqrt(squares[index] + _FIRST_SQUARE)
