"""BLEU over numbered words, compiled, since tuning counts it for every entry of every list."""

import math

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.grammars.tables import Floats, Ints

ORDER = 4
# A row of statistics: the matches of each order, the n-grams of each, and the reference's length.
STATISTICS = 2 * ORDER + 1


@kernel
def count_matches(words: Ints, bounds: np.ndarray, reference: Ints) -> Floats:
    """The statistics of each output. They lie end to end in `words`."""
    rows, is_used = np.zeros((len(bounds) - 1, STATISTICS)), np.empty(len(reference), np.bool_)
    for number, row in enumerate(rows):
        row[2 * ORDER] = len(reference)
        for order in range(1, ORDER + 1):
            is_used[:] = False
            for start in range(bounds[number], bounds[number + 1] - order + 1):
                row[ORDER + order - 1] += 1
                for other in range(len(reference) - order + 1):
                    same = 0
                    while same < order and words[start + same] == reference[other + same]:
                        same += 1
                    if same == order and not is_used[other]:
                        is_used[other] = True
                        row[order - 1] += 1
                        break
    return rows


@kernel
def bleu(statistics: Floats) -> float:
    """From 0 to 1, of the sum of some rows. An order without a match counts as half of one."""
    precision = 1.0
    for order in range(ORDER):
        precision *= max(statistics[order], 0.5) / max(statistics[ORDER + order], 1)
    brevity = min(1 - statistics[2 * ORDER] / max(statistics[ORDER], 1), 0)
    return math.exp(brevity) * math.sqrt(math.sqrt(precision))
