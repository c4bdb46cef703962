"""Metrics as sums of per-sentence statistics, so that any sample of sentences is cheap to score."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

References = Sequence[Sequence[str]]  # one list of lines for each reference file


class Metric(Protocol):
    name: str
    signature: str

    def statistics(self, lines: Sequence[str]) -> np.ndarray:
        """[sentences, counts]"""

    def score(self, totals: list[float]) -> float:
        """The score, from 0 to 100, of sentences whose statistics sum to this."""


class SacreBleuMetric:
    """One of sacrebleu's, through the methods that its own significance tests use."""

    def __init__(self, name: str, metric: BLEU | CHRF) -> None:
        self.name = name
        self.signature = str(metric.get_signature())
        self._metric = metric

    def statistics(self, lines: Sequence[str]) -> np.ndarray:
        return np.array(self._metric._extract_corpus_statistics(lines, None), dtype=float)

    def score(self, totals: list[float]) -> float:
        return self._metric._compute_score_from_stats(totals).score  # type: ignore[arg-type]


class ParsingMetric:
    """The mean of the sentence scores of `syntax-nmt multitext score`."""

    def __init__(self, references: References) -> None:
        from syntax_nmt.multitext.evaluation.edit_distance import InversionEditMetric  # numba

        self._metric = InversionEditMetric()
        self._references = [list(lines) for lines in references]
        self.name = self._metric.name
        self.signature = self._metric.signature(len(references))

    def statistics(self, lines: Sequence[str]) -> np.ndarray:
        scores = self._metric.sentence_scores(list(lines), self._references)
        return np.column_stack([scores, np.ones(len(scores))])

    def score(self, totals: list[float]) -> float:
        return 100 * totals[0] / totals[1]


def build_metrics(references: References, tokenizer: str, parsing: bool) -> list[Metric]:
    """The headline metric first."""

    def bleu(lowercase: bool) -> BLEU:
        return BLEU(lowercase, force=True, tokenize=tokenizer, references=references)

    metrics: list[Metric] = [
        SacreBleuMetric("BLEU-lc", bleu(lowercase=True)),
        SacreBleuMetric("BLEU", bleu(lowercase=False)),
        SacreBleuMetric("chrF", CHRF(references=references)),
    ]
    return [*metrics, ParsingMetric(references)] if parsing else metrics
