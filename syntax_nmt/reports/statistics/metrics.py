"""Metrics as sums of per-sentence statistics, so that any sample of sentences is cheap to score."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

References = Sequence[Sequence[str]]  # one list of lines for each reference file
Runs = Sequence[Sequence[str]]  # one list of lines for each run

_LINES_AT_ONCE = 500  # sacrebleu keeps every n-gram of its references, some 50 kB a line


class Metric(Protocol):
    name: str
    signature: str

    def statistics(self, runs: Runs) -> np.ndarray:
        """[runs, sentences, counts]"""

    def score(self, totals: list[float]) -> float:
        """The score, from 0 to 100, of sentences whose statistics sum to this."""


class SacreBleuMetric:
    """One of sacrebleu's, through the methods that its own significance tests use."""

    def __init__(
        self, name: str, build: Callable[..., BLEU | CHRF], references: References
    ) -> None:
        self._build = build
        self._references = references
        self._metric = build(references=[lines[:1] for lines in references])
        self.name = name
        self.signature = str(self._metric.get_signature())

    def statistics(self, runs: Runs) -> np.ndarray:
        parts = []
        for start in range(0, len(runs[0]), _LINES_AT_ONCE):
            part = slice(start, start + _LINES_AT_ONCE)
            metric = self._build(references=[lines[part] for lines in self._references])
            counts = [metric._extract_corpus_statistics(lines[part], None) for lines in runs]
            parts.append(np.array(counts, dtype=float))
        return np.concatenate(parts, axis=1)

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

    def statistics(self, runs: Runs) -> np.ndarray:
        scores = [self._metric.sentence_scores(list(lines), self._references) for lines in runs]
        return np.stack([scores, np.ones_like(scores)], axis=-1)

    def score(self, totals: list[float]) -> float:
        return 100 * totals[0] / totals[1]


def build_metrics(references: References, tokenizer: str, parsing: bool) -> list[Metric]:
    """The headline metric first."""
    bleu = partial(BLEU, force=True, tokenize=tokenizer)
    metrics: list[Metric] = [
        SacreBleuMetric("BLEU-lc", partial(bleu, lowercase=True), references),
        SacreBleuMetric("BLEU", bleu, references),
        SacreBleuMetric("chrF", CHRF, references),
    ]
    return [*metrics, ParsingMetric(references)] if parsing else metrics
