"""Estimates of the score outside an item, which let a beam compare items of different spans."""

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step
from syntax_nmt.multitext.chart.inference import position
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.grammars.tables import Floats

# Stands for the score of a word that no axiom covers, and keeps the sums finite.
_UNCOVERED = -1e4


@kernel
def _best_shares(axioms: Records, lengths: np.ndarray, bits: int) -> Floats:
    """[input, word]: the most that a word can score, if axioms share their scores evenly."""
    shares = np.full((max(len(lengths), 2), lengths.max() + 1), _UNCOVERED)
    for axiom in axioms:
        for number in range(len(lengths)):
            start, end = position(axiom.starts, number, bits), position(axiom.ends, number, bits)
            for word in range(start, end):
                shares[number, word] = max(shares[number, word], axiom.score / axiom.width)
    return shares


@kernel
def in_any_order(axioms: Records, lengths: np.ndarray, bits: int) -> tuple[Floats, Floats]:
    """Every word scores its best share. No parse does better, so this is admissible for A*."""
    shares = _best_shares(axioms, lengths, bits)
    sums = np.zeros(shares.shape)
    for number in range(len(lengths)):
        for word in range(lengths[number]):
            sums[number, word + 1] = sums[number, word] + shares[number, word]
    shape = (len(shares) - 1, lengths[0] + 1, shares.shape[1] if len(lengths) > 1 else 1)
    before, after = np.empty(shape), np.empty(shape)
    for other in range(1, len(shares)):
        last = lengths[other] if other < len(lengths) else 0
        for here in range(lengths[0] + 1):
            for there in range(last + 1):
                # The first input is counted once, with the first of the others.
                done = sums[other, there] + (other == 1) * sums[0, here]
                total = sums[other, last] + (other == 1) * sums[0, lengths[0]]
                before[other - 1, here, there], after[other - 1, here, there] = done, total - done
    return before, after


def with_gaps(axioms: Records, lengths: np.ndarray, bits: int) -> tuple[Floats, Floats]:
    """As `in_any_order` but for a constant, where each input has a second field."""
    sums = np.tile(_best_shares(axioms, lengths, bits)[: len(lengths)], (2, 1))
    sums = sums.cumsum(axis=1) - sums
    before = sums[1:, None, :].repeat(lengths[0] + 1, axis=1)
    before[0] += sums[0, : lengths[0] + 1, None]
    return before, -before


@step
def _corner(packed: int, bits: int, lengths: np.ndarray, backwards: bool) -> tuple[int, int]:
    row, column = position(packed, 0, bits), position(packed, 1, bits)
    return (lengths[0] - row, lengths[1] - column) if backwards else (row, column)


@kernel
def in_order(axioms: Records, lengths: np.ndarray, bits: int, backwards: bool) -> Floats:
    """[i, j]: the best cover of the first (or last) i and j words of two inputs, in their order."""
    rows, columns = lengths[0] + 1, lengths[1] + 1
    skips = np.full((2, max(rows, columns)), _UNCOVERED)
    arriving = np.full((rows, columns), -1)  # lists of axioms by the corner at which they end
    following = np.empty(len(axioms), np.int64)
    for number, axiom in enumerate(axioms):
        row, column = _corner(axiom.starts if backwards else axiom.ends, bits, lengths, backwards)
        in_first, in_second = position(axiom.ends, 0, bits) > 0, position(axiom.ends, 1, bits) > 0
        if in_first and in_second:
            following[number], arriving[row, column] = arriving[row, column], number
        elif axiom.width == 1:
            side, word = (0, row) if in_first else (1, column)
            skips[side, word] = max(skips[side, word], axiom.score)

    best = np.zeros((rows, columns))
    for row in range(rows):
        for column in range(row == 0, columns):
            score = best[row - 1, column] + skips[0, row] if row else -np.inf
            if column:
                score = max(score, best[row, column - 1] + skips[1, column])
            number = arriving[row, column]
            while number >= 0:
                axiom = axioms[number]
                origin = _corner(
                    axiom.ends if backwards else axiom.starts, bits, lengths, backwards
                )
                score, number = max(score, best[origin] + axiom.score), following[number]
            best[row, column] = score
    return best


@kernel
def estimate_outside(axioms: Records, lengths: np.ndarray, bits: int) -> tuple[Floats, Floats]:
    """Guide.before and Guide.after.

    With two inputs, half of the estimate supposes that the words outside keep their order.
    That is no bound, but it tells a beam where on the other side an item belongs.
    """
    before, after = in_any_order(axioms, lengths, bits)
    if len(lengths) != 2:
        return before, after
    forwards, backwards = (
        in_order(axioms, lengths, bits, False),
        in_order(axioms, lengths, bits, True),
    )
    for row in range(lengths[0] + 1):
        for column in range(lengths[1] + 1):
            rest = backwards[lengths[0] - row, lengths[1] - column]
            before[0, row, column] += 0.5 * (forwards[row, column] - before[0, row, column])
            after[0, row, column] += 0.5 * (rest - after[0, row, column])
    return before, after
