"""Inversion edit distance (Leusch, Ueffing and Ney 2003): the grammar with one nonterminal.

To insert or delete a word costs 1, and so does swapping two neighbouring blocks. A substitution
costs the share of the word's characters that must change.
"""

import math

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from syntax_nmt.multitext.chart.blocks import BITS, set_block
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.outside import in_any_order, in_order
from syntax_nmt.multitext.chart.records import AXIOM, UNLIMITED, Beam, Records
from syntax_nmt.multitext.chart.rules import index_rules
from syntax_nmt.multitext.chart.search import search
from syntax_nmt.multitext.evaluation.metric import Metric, tokenize
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats
from syntax_nmt.multitext.grammars.transduction import CANONICAL_RULES, bracketing_rules
from syntax_nmt.multitext.semirings import best_score

DEFAULT_BEAM = 120
_RULES = index_rules(bracketing_rules(-1, CANONICAL_RULES), (0, 1))
_SWAP_SHARE = 0.5  # of a swap's cost, for each end of an item that leaves the order
_OPTIMISM = 1 / 3  # how far a word's cost is expected to fall towards that of its best partner


@kernel
def _with_start(costs: Floats) -> Floats:
    """A first word for both sentences, which matches only itself, as the canonical rules need."""
    padded = np.full((costs.shape[0] + 1, costs.shape[1] + 1), np.inf)
    padded[0, 0] = 0
    for (row, column), cost in np.ndenumerate(costs):
        padded[row + 1, column + 1] = cost
    return padded


@kernel
def _axioms(costs: Floats) -> Records:
    rows, columns = costs.shape
    axioms = np.empty(rows + columns + costs.size, AXIOM)
    for row in range(rows):
        set_block(axioms, row, (row, row + 1, 0, 0), -1.0)
    for column in range(columns):
        set_block(axioms, rows + column, (0, 0, column, column + 1), -1.0)
    for number, ((row, column), cost) in enumerate(np.ndenumerate(costs)):
        set_block(axioms, rows + columns + number, (row, row + 1, column, column + 1), -cost)
    return axioms


@kernel
def _prices(costs: Floats, prefixes: Floats) -> tuple[Floats, Floats]:
    """Running sums of what each word scores in the best alignment without swaps."""
    row, column = costs.shape
    rows, columns = np.zeros(row + 1), np.zeros(column + 1)
    while row and column:
        cost = costs[row - 1, column - 1]
        if prefixes[row, column] == prefixes[row - 1, column - 1] - cost:
            rows[row] = columns[column] = -cost / 2
            row, column = row - 1, column - 1
        elif prefixes[row, column] == prefixes[row - 1, column] - 1:
            rows[row], row = -1, row - 1
        else:
            columns[column], column = -1, column - 1
    return rows.cumsum(), columns.cumsum()


@kernel
def _estimate(costs: Floats, axioms: Records, lengths: np.ndarray) -> tuple[float, Floats, Floats]:
    """The score without swaps, and estimates of the score before and after each corner.

    The words outside an item either keep their order, or cost what they cost without swaps, plus
    the swap that puts the item elsewhere. So a block worth moving ranks high wherever it is.
    """
    prefixes = in_order(axioms, lengths, BITS, False)
    suffixes = in_order(axioms, lengths, BITS, True)
    rows, columns = _prices(costs, prefixes)
    before, after = in_any_order(axioms, lengths, BITS)
    total = prefixes[-1, -1]
    for (row, column), prefix in np.ndenumerate(prefixes):
        price, suffix = rows[row] + columns[column], suffixes[-1 - row, -1 - column]
        hope = _OPTIMISM * (before[0, row, column] - price)
        before[0, row, column] = max(prefix, price - _SWAP_SHARE) + hope
        after[0, row, column] = max(suffix, total - price - _SWAP_SHARE) - hope
    return total, before, after


def substitution_costs(reference: Sentence, output: Sentence) -> Floats:
    return cdist(reference, output, scorer=Levenshtein.normalized_distance, dtype=np.float64)


def inversion_distance(costs: Floats, beam: int | None = DEFAULT_BEAM) -> float:
    """The distance, given the cost of each substitution. Without a beam it is exact.

    With one it may be too large, but never above the distance without swaps.
    """
    costs = _with_start(costs)
    axioms, lengths, size = _axioms(costs), np.array(costs.shape), beam or DEFAULT_BEAM
    score, before, after = _estimate(costs, axioms, lengths)
    # A swap costs 1, so it cannot improve on a distance of 1 or less.
    if score < -1:
        # The items within a margin grow about exponentially with it. Without the ceiling, a block
        # that gains much by moving would shut out the stretch that it has to swap with.
        pruning = Beam(size, margin=math.log(1 + size) / 4, ceiling=score)
        forest = search(axioms, _RULES, costs.shape, pruning, outside=(before, after))
        score = max(score, best_score(forest))
    if score < -1 and beam is None:
        # A*: this estimate is admissible, so the floor drops only what cannot do better.
        bound, pruning = in_any_order(axioms, lengths, BITS), Beam(UNLIMITED, floor=score + 1e-9)
        score = max(score, best_score(search(axioms, _RULES, costs.shape, pruning, outside=bound)))
    return abs(score)


class InversionEditMetric(Metric):
    """1 less the distance over the length of the longer sentence."""

    name = "invEdit"

    def __init__(self, beam: int | None = DEFAULT_BEAM) -> None:
        self._beam = beam
        self.settings = f"case:mixed|tok:13a|sub:chars|beam:{beam or 'none'}"

    def compare(self, reference: str, output: str) -> float:
        return self.similarity(tokenize(reference), tokenize(output))

    def similarity(self, reference: Sentence, output: Sentence) -> float:
        costs = substitution_costs(reference, output)
        return max(1 - inversion_distance(costs, self._beam) / max(*costs.shape, 1), 0)
