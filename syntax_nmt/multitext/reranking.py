"""Reranking the n-best lists of fairseq-generate by the multiparser's score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Vocabulary
from syntax_nmt.multitext.model import Model
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.training.em import log_probability
from syntax_nmt.multitext.translation.bleu import STATISTICS, bleu, count_matches
from syntax_nmt.multitext.workers import EVERY_CORE, Workers
from syntax_nmt.text.generated import read_hypotheses
from syntax_nmt.text.normalize import normalize

_BEAM = Beam(20)
_WEIGHTS = np.concatenate([[0], np.geomspace(0.01, 10, 31)])


@dataclass(frozen=True)
class Candidate:
    text: str
    system_score: float  # as fairseq prints it: the log probability per token, in bits
    parser_score: float = 0.0  # the same per word of both sentences, under the grammar


def read_nbest(path: str | Path, sentences: int) -> list[list[Candidate]]:
    """The H- lines, by sentence. All other lines are skipped."""
    name = display_name(path)
    found = read_hypotheses(read_lines(path), name)
    if len(found) != sentences:
        raise InputError(
            f"{name} has H- lines for {len(found):,} sentences, and the source has {sentences:,}. "
            "Give the whole output of fairseq-generate for this source."
        )
    for each in chain(*found):
        if "@@ " in each.tokens or "▁" in each.tokens:
            raise InputError(
                f"{name}:{each.line}: these are subwords. Generate with --post-process."
            )
    return [[Candidate(normalize(each.tokens), each.score) for each in own] for own in found]


class Reranker:
    def __init__(self, model: Model, source: int = 0, workers: Workers = EVERY_CORE) -> None:
        self._model, self._sides, self._workers = model, [source, 1 - source], workers
        self._parser = Parser(model.tables, self._sides)

    def scores(self, source: Sentence, candidates: Sequence[Sentence]) -> list[float]:
        """Each candidate's log probability together with the source, in bits per word of both."""
        scores = []
        for candidate in candidates:
            texts = list(map(self._model.prepare, (source, candidate), self._sides))
            words = max(sum(map(len, texts)), 1)
            scores.append(log_probability(self._parser, texts, _BEAM) / words / math.log(2))
        # A candidate with no parse ranks a bit below the worst that has one.
        worst = min(filter(math.isfinite, scores), default=0.0) - 1
        return [max(score, worst) for score in scores]

    def _score(self, task: tuple[Sentence, list[Candidate]]) -> list[Candidate]:
        source, candidates = task
        scores = self.scores(source, [candidate.text.split() for candidate in candidates])
        return [
            Candidate(candidate.text, candidate.system_score, score)
            for candidate, score in zip(candidates, scores, strict=True)
        ]

    def score(self, path: str | Path, sources: Sequence[Sentence]) -> list[list[Candidate]]:
        """The lists in a file, with the parser's scores."""
        tasks = list(zip(sources, read_nbest(path, len(sources)), strict=True))
        return list(self._workers.map(self._score, tasks, "multiparsing", batch=8))


def choose(candidates: Sequence[Candidate], weight: float) -> Candidate:
    return max(candidates, key=lambda c: c.system_score + weight * c.parser_score)


def tune_weight(lists: Sequence[Sequence[Candidate]], references: Sequence[Sentence]) -> float:
    """The weight of the parser's score that gives the best BLEU; the lowest, if several do."""
    if not lists:
        raise InputError("the development set is empty, so there is nothing to tune on.")
    totals = np.zeros((len(_WEIGHTS), STATISTICS))
    for candidates, reference in zip(lists, references, strict=True):
        wanted = [word.lower() for word in reference]
        known, outputs = Vocabulary(wanted), [c.text.lower().split() for c in candidates]
        bounds = np.cumsum([0, *map(len, outputs)])
        counts = count_matches(known.encode(chain(*outputs)), bounds, known.encode(wanted))
        system, parser = np.array([(c.system_score, c.parser_score) for c in candidates]).T
        totals += counts[(system + _WEIGHTS[:, None] * parser).argmax(axis=1)]
    return float(_WEIGHTS[np.argmax([bleu(total) for total in totals])])
