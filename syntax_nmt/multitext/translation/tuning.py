"""Choosing feature weights for BLEU: minimum error rate training (Och 2003) on n-best lists."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sacrebleu.metrics import BLEU

from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats
from syntax_nmt.multitext.translation.translator import (
    LANGUAGE_MODEL,
    Scoring,
    Translation,
    Translator,
    Weights,
)
from syntax_nmt.multitext.workers import EVERY_CORE, Workers

logger = logging.getLogger(__name__)

ROUNDS = 4
_LIST_SIZE = 30
_STEPS = np.concatenate([sign * np.geomspace(0.02, 2, 10) for sign in (1, -1)])
_SWEEPS = 6


class BleuCounter:
    """The n-gram statistics of outputs against one reference, lower-cased and as they are split."""

    def __init__(self, reference: str) -> None:
        self._metric = BLEU(lowercase=True, tokenize="none", force=True, references=[[reference]])

    def __call__(self, output: str) -> list[int]:
        score = self._metric.corpus_score([output], None)
        return [score.sys_len, score.ref_len, *score.counts, *score.totals]


def bleu(statistics: np.ndarray) -> float:
    """Corpus BLEU from the sums of a BleuCounter's rows."""
    length, reference_length, *counts = statistics.tolist()
    return BLEU.compute_bleu(counts[:4], counts[4:], length, reference_length, "exp").score


@dataclass(frozen=True)
class Lists:
    """N-best lists. A shorter list is filled up with its first entry."""

    features: Floats  # [sentences, entries, features]
    statistics: np.ndarray  # [sentences, entries, BLEU statistics]

    @classmethod
    def of(cls, lists: Sequence[list[tuple[Sequence[float], list[int]]]]) -> "Lists":
        longest = max(map(len, lists))
        filled = [[*entries, *entries[:1] * (longest - len(entries))] for entries in lists]
        features, statistics = (
            np.array([[entry[part] for entry in entries] for entries in filled]) for part in (0, 1)
        )
        return cls(features, statistics)

    def bleu(self, scores: Floats) -> float:
        """Of the entries that score best."""
        return bleu(self.statistics[np.arange(len(scores)), scores.argmax(axis=1)].sum(axis=0))


def optimize(lists: Lists, weights: Floats, fixed: int) -> Floats:
    """Climb along each weight and along random directions. One weight stays, to set the scale."""
    random = np.random.default_rng(0)
    best = lists.bleu(lists.features @ weights)
    for _ in range(_SWEEPS):
        mixed = random.normal(size=(len(weights),) * 2) / np.sqrt(len(weights))
        directions = np.vstack([np.eye(len(weights)), mixed])
        directions[:, fixed] = 0
        for direction in directions:
            scores, slopes = lists.features @ weights, lists.features @ direction
            results = [lists.bleu(scores + step * slopes) for step in _STEPS]
            if max(results) > best + 0.01:
                best, weights = max(results), weights + _STEPS[np.argmax(results)] * direction
    return weights


def tune(
    scoring: Scoring,
    weights: Weights,
    pairs: Sequence[tuple[Sentence, Sentence]],
    workers: Workers = EVERY_CORE,
) -> dict[str, float]:
    """Translate, pool the n-best lists and optimise, in rounds. The best round's weights win."""
    names = [name for name in weights if scoring.language_model or name != LANGUAGE_MODEL]
    fixed = names.index(LANGUAGE_MODEL) if scoring.language_model else 0
    counters = [BleuCounter(" ".join(reference)) for _, reference in pairs]
    pools: list[dict[tuple[float, ...], list[int]]] = [{} for _ in pairs]
    tried: list[tuple[float, dict[str, float]]] = []

    def pool(number: int, translations: list[Translation]) -> list[int]:
        for translation in translations:
            features = translation.features()
            key = tuple(features[name] for name in names)
            if key not in pools[number]:
                pools[number][key] = counters[number](" ".join(translation.words))
        return counters[number](" ".join(translations[0].words))

    for round_ in range(ROUNDS + 1):
        size = _LIST_SIZE if round_ < ROUNDS else 1
        translate = partial(Translator(scoring, weights).translate, count=size)
        outputs = workers.map(translate, [source for source, _ in pairs], "tuning", batch=8)
        tried.append((bleu(np.sum(list(map(pool, range(len(pairs)), outputs)), 0)), dict(weights)))
        logger.info("tuning round %d: BLEU %.2f", round_, tried[-1][0])
        if round_ < ROUNDS:
            lists = Lists.of([list(entries.items()) for entries in pools])
            found = optimize(lists, np.array([weights[name] for name in names]), fixed)
            weights = {**weights, **dict(zip(names, found.tolist(), strict=True))}
    return max(tried, key=lambda result: result[0])[1]
