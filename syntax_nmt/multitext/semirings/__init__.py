"""The semirings, each a pass over a forest. Weights are logarithms, so nothing underflows.

The Boolean semiring needs no pass: it is `Forest.has_parse`.
"""

from syntax_nmt.multitext.semirings.best import Derivation, best_score, k_best, viterbi
from syntax_nmt.multitext.semirings.custom import Semiring, count, entropy, evaluate
from syntax_nmt.multitext.semirings.expectation import Expectation, expected_counts
from syntax_nmt.multitext.semirings.passes import inside

__all__ = [
    "Derivation",
    "Expectation",
    "Semiring",
    "best_score",
    "count",
    "entropy",
    "evaluate",
    "expected_counts",
    "inside",
    "k_best",
    "viterbi",
]
