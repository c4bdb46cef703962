"""Scoring by a probabilistic grammar that was estimated from several translations of one text."""

import hashlib
import math

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.evaluation.metric import Metric, tokenize
from syntax_nmt.multitext.model import Model
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.training.copies import with_copies
from syntax_nmt.multitext.training.em import log_probability, normalized

DEFAULT_BEAM = 30


class ParaphraseMetric(Metric):
    """Pr(R, T) / sqrt(Pr(R, R) Pr(T, T)), as a geometric mean over the words of both.

    The probability alone would mostly measure how short and ordinary the sentences are.
    """

    name = "paraphrase"

    def __init__(self, model: Model, beam: int = DEFAULT_BEAM) -> None:
        if model.grammar:
            raise InputError(
                "this model holds a written grammar. Score with its file and --grammar."
            )
        tables = model.tables if model.paraphrases else normalized(with_copies(model.tables))
        self._model, self._parser, self._beam = model, Parser(tables), Beam(beam)
        digest = hashlib.sha256(model.tables.log_weights.tobytes()).hexdigest()[:8]
        case = "lc" if model.capitals else "mixed"
        self.settings = f"case:{case}|tok:13a|model:{digest}|beam:{beam}"

    def compare(self, reference: str, output: str) -> float:
        first, second = (self._model.prepare(tokenize(line)) for line in (reference, output))
        together, first_alone, second_alone = (
            log_probability(self._parser, texts, self._beam)
            for texts in ((first, second), (first, first), (second, second))
        )
        if together == -math.inf:
            return 0.0
        ratio = together - (first_alone + second_alone) / 2
        return math.exp(min(ratio, 0) / (len(first) + len(second)))
