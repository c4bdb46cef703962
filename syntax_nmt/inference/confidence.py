"""How far to trust a translation."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file
from syntax_nmt.inference.results import Sentence, Translation

FILE_NAME = "confidence.json"
MIN_LINES = 30
_DOUBTFUL_SHARE = 0.25
_RIDGE = 0.1
_NEWTON_STEPS = 20


def _features(sentences: Sequence[Sentence]) -> np.ndarray:
    """The score, the two lengths and the share that was copied. Longer sentences count more."""
    rows = []
    for each in sentences:
        length = math.log(len(each.source) + 1)
        ratio = math.log(len(each.target) + 1) - length
        copied = sum(len(swap.item.text) for swap in each.swaps) / max(len(each.text), 1)
        rows.append([1.0, each.score, ratio, abs(ratio), length, min(copied, 1.0)])
    return np.average(rows, axis=0, weights=[len(each.source) + 1 for each in sentences])


def _logistic(values: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(values / 2)) / 2


@dataclass(frozen=True)
class Calibration:
    """With weights, a confidence is the chrF to expect. Without, the probability per subword."""

    weights: Sequence[float] = ()
    doubtful: float = 0.4  # a lower confidence is

    @classmethod
    def fit(cls, translations: Sequence[Translation], references: Sequence[str]) -> "Calibration":
        """A logistic regression on the chrF of held-out lines. Too few lines give no weights."""
        from sacrebleu.metrics import CHRF

        pairs = [pair for pair in zip(translations, references, strict=True) if pair[0].sentences]
        if len(pairs) < MIN_LINES:
            return cls()
        metric = CHRF()
        wanted = np.array(
            [metric.sentence_score(one.text, [ref]).score / 100 for one, ref in pairs]
        )
        features = np.array([_features(one.sentences) for one, _ in pairs])
        weights = np.zeros(features.shape[1])
        ridge = _RIDGE * np.eye(len(weights))
        for _ in range(_NEWTON_STEPS):
            # The logistic's greatest slope stands in for its slope, so no step overshoots.
            gradient = features.T @ (_logistic(features @ weights) - wanted) + ridge @ weights
            weights -= np.linalg.solve(features.T @ features / 4 + ridge, gradient)
        doubtful = np.quantile(_logistic(features @ weights), _DOUBTFUL_SHARE)
        return cls(weights.tolist(), float(doubtful))

    @classmethod
    def load(cls, directory: str | Path) -> "Calibration":
        path = Path(directory, FILE_NAME)
        try:
            return cls(**json.loads(path.read_bytes())) if path.exists() else cls()
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error!r:.200}). Copy it again.") from None

    def save(self, directory: str | Path) -> None:
        with atomic_file(Path(directory, FILE_NAME)) as stream:
            print(json.dumps(asdict(self), indent=2), file=stream)

    def confidence(self, sentences: Sequence[Sentence]) -> float:
        if not sentences:
            return 1.0
        features = _features(sentences)
        if not self.weights:
            return math.exp(min(features[1], 0.0))
        return float(_logistic(features @ np.array(self.weights)))
