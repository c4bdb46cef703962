"""Inversion edit distance (Leusch, Ueffing and Ney 2003): the grammar with one nonterminal.

To insert or delete a word costs 1, and so does swapping two neighbouring blocks. A substitution
costs the share of the word's characters that must change.
"""

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from syntax_nmt.multitext.chart.blocks import BITS, set_block
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.outside import in_order
from syntax_nmt.multitext.chart.records import AXIOM, UNLIMITED, Beam, Records
from syntax_nmt.multitext.chart.rules import index_rules
from syntax_nmt.multitext.chart.search import search
from syntax_nmt.multitext.evaluation.metric import Metric, tokenize
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats
from syntax_nmt.multitext.grammars.transduction import bracketing_rules
from syntax_nmt.multitext.semirings import best_score

DEFAULT_BEAM = 12
_RULES = index_rules(bracketing_rules(swap_score=-1), (0, 1))
_MARGIN = 2.0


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


def substitution_costs(reference: Sentence, output: Sentence) -> Floats:
    return cdist(reference, output, scorer=Levenshtein.normalized_distance, dtype=np.float64)


def inversion_distance(costs: Floats, beam: int | None = DEFAULT_BEAM) -> float:
    """The distance, given the cost of each substitution. Without a beam it is exact.

    With one it may be too large, but never above the distance without swaps.
    """
    if not costs.size:
        return float(max(costs.shape))
    axioms = _axioms(costs)
    score = in_order(axioms, np.array(costs.shape), BITS, False)[-1, -1]
    # A swap costs 1, so it cannot improve on a distance of 1 or less.
    if score < -1:
        forest = search(axioms, _RULES, costs.shape, Beam(beam or DEFAULT_BEAM, _MARGIN))
        score = max(score, best_score(forest))
    if score < -1 and beam is None:
        # A*: the estimate is admissible, so the floor drops only what cannot do better.
        forest = search(
            axioms, _RULES, costs.shape, Beam(UNLIMITED, floor=score + 1e-9), monotony=0
        )
        score = max(score, best_score(forest))
    return abs(float(score))


class InversionEditMetric(Metric):
    """1 less the distance over the length of the longer sentence."""

    name = "invEdit"

    def __init__(self, beam: int | None = DEFAULT_BEAM) -> None:
        self._beam = beam
        self.settings = f"case:mixed|tok:13a|sub:chars|beam:{beam or 'none'}"

    def compare(self, reference: str, output: str) -> float:
        costs = substitution_costs(tokenize(reference), tokenize(output))
        return max(1 - inversion_distance(costs, self._beam) / max(*costs.shape, 1), 0)
