"""Link posteriors in one direction, under a hidden Markov model (Vogel et al. 1996)."""

import numpy as np
from numpy.typing import NDArray

from syntax_nmt.multitext.chart.compiling import kernel, vector_step
from syntax_nmt.multitext.grammars.tables import Floats

Singles = NDArray[np.float32]
# Longer jumps share one probability in each direction.
MAX_JUMP = 7
NULL_PROBABILITY = 0.1


@vector_step
def _add_scaled(sums: Singles, row: Singles, scale: np.float32) -> None:
    for place in range(len(sums)):
        sums[place] += scale * row[place]


@vector_step
def _dot(first: Singles, second: Singles) -> np.float32:
    total = np.float32(0)
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@vector_step
def _jump_class(origin: int, destination: int) -> int:
    """Origins count from the start of the sentence as 0, destinations from the first word."""
    return min(max(destination + 1 - origin, -MAX_JUMP), MAX_JUMP) + MAX_JUMP


@kernel
def _transitions(jumps: Floats, words: int) -> Singles:
    """[origin, destination]: from the start or a word, to a word or the end."""
    table = np.empty((words + 1, words + 1), np.float32)
    for origin in range(words + 1):
        far_back, far_ahead = origin - MAX_JUMP, words + 2 - origin - MAX_JUMP
        total = 0.0
        for destination in range(words + 1):
            jump = _jump_class(origin, destination)
            sharing = far_back if jump == 0 else far_ahead if jump == 2 * MAX_JUMP else 1
            table[origin, destination] = jumps[jump] / sharing
            total += table[origin, destination]
        for destination in range(words + 1):
            table[origin, destination] *= (1 - NULL_PROBABILITY) / total
    return table


@kernel
def _forward_backward(emissions: Singles, nulls: Singles, jumps: Floats, counts: Floats) -> Singles:
    """A null link stays at the position before it."""
    steps, words = emissions.shape
    table = _transitions(jumps, words)
    at = np.zeros((steps + 1, words + 1), np.float32)  # forward, by origin, scaled to sum to 1
    linked = np.zeros((steps, words + 1), np.float32)
    scales = np.empty(steps, np.float32)
    at[0, 0] = 1
    for time in range(steps):
        for origin in range(words + 1):
            _add_scaled(linked[time], table[origin], at[time, origin])
        for word in range(words):
            linked[time, word] *= emissions[time, word]
        scales[time] = 1 / (linked[time, :words].sum() + nulls[time])
        _add_scaled(at[time + 1], at[time], nulls[time] * scales[time])
        _add_scaled(at[time + 1, 1:], linked[time, :words], scales[time])

    posteriors = np.empty((steps, words), np.float32)
    taken, ahead = np.zeros_like(table), np.zeros(words + 1, np.float32)
    rest = table[:, words].copy()  # backward, by origin
    rest /= _dot(at[steps], rest)
    for time in range(steps - 1, -1, -1):
        for word in range(words):
            posteriors[time, word] = linked[time, word] * scales[time] * rest[word + 1]
            ahead[word] = emissions[time, word] * scales[time] * rest[word + 1]
        for origin in range(words + 1):
            _add_scaled(taken[origin], ahead, at[time, origin])
            rest[origin] = _dot(table[origin], ahead) + nulls[time] * scales[time] * rest[origin]
    for origin in range(words + 1):
        for word in range(words):
            counts[_jump_class(origin, word)] += taken[origin, word] * table[origin, word]
    return posteriors


@kernel
def link_posteriors(emissions: Singles, nulls: Singles, jumps: Floats, counts: Floats) -> Singles:
    """[generated word, given word]. Adds to the jumps' counts; without jumps it is IBM Model 1."""
    if len(jumps):
        return _forward_backward(emissions, nulls, jumps, counts)
    steps, words = emissions.shape
    for time in range(steps):
        scale = 1 / (emissions[time].sum() + nulls[time] * words / (1 - NULL_PROBABILITY))
        for word in range(words):
            emissions[time, word] *= scale
    return emissions
