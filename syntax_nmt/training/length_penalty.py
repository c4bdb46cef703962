"""Choosing the length penalty on a development set.

The penalty only ranks the hypotheses that a beam has finished, so one search serves every value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntax_nmt.reports.statistics.metrics import Metric

PENALTIES = (1.0, 0.8, 1.25, 0.6, 1.5, 2.0, 3.0)  # a tie goes to the earlier, milder one


@dataclass(frozen=True)
class Candidate:
    text: str
    log_probability: float
    length: int  # in subwords, with the end of the sentence


def best_texts(sentences: Sequence[Sequence[Candidate]], penalty: float) -> list[str]:
    """What a search with this penalty returns."""
    return [
        max(candidates, key=lambda each: each.log_probability / each.length**penalty).text
        for candidates in sentences
    ]


def choose_length_penalty(sentences: Sequence[Sequence[Candidate]], metric: Metric) -> float:
    totals = metric.statistics([best_texts(sentences, penalty) for penalty in PENALTIES]).sum(1)
    return PENALTIES[int(np.argmax([metric.score(total.tolist()) for total in totals]))]
