"""Tuning a lexicalised grammar for BLEU: translate, pool the n-best lists, optimise, and repeat."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.ngrams import score_phrases
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import NONE, UNKNOWN, Floats, Ints
from syntax_nmt.multitext.lexicalized.features import DENSE, Feature, frame_features
from syntax_nmt.multitext.lexicalized.translator import LexicalizedTranslator, linearize
from syntax_nmt.multitext.semirings.best import best_through_edges
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.translation.bleu import bleu, count_matches
from syntax_nmt.multitext.translation.mira import Lists, optimize
from syntax_nmt.multitext.workers import Workers

logger = logging.getLogger(__name__)

ROUNDS = 4
# Fewer lines than this would tune the weights to noise.
MIN_LINES = 100
_LIST_SIZE, _DERIVATIONS = 60, 400
# MIRA weighs scores against BLEU, so their scale matters. It gets the weights times this.
SCALE = 0.5
_PROBABILITIES = Feature.LEXICAL_BACK + 1  # the first features are log probabilities


class Example(NamedTuple):
    source: Sentence
    reference: Sentence
    tree: Constituents | None = None


@kernel
def _first_of_each(words: Ints, bounds: Ints, most: int) -> np.ndarray:
    """The numbers of the first outputs that differ from all before them."""
    seen, firsts = {0}, [0][:0]
    for number in range(len(bounds) - 1):
        key = 1
        for word in words[bounds[number] : bounds[number + 1]]:
            key = (key + word + 1) * -0x61C8864680B583EB
            key ^= key >> 31
        if key not in seen and len(firsts) < most:
            seen.add(key)
            firsts.append(number)
    return np.array(firsts)


@kernel
def _sum_features(
    dense: Floats, sparse: Ints, steps: np.ndarray, bounds: Ints, chosen: np.ndarray
) -> tuple[Floats, np.ndarray, Ints]:
    """Of the chosen derivations, from those of their `steps`."""
    sums, sizes = np.zeros((len(chosen), DENSE)), np.zeros(len(chosen), np.int64)
    numbers, count = np.empty(len(steps) * sparse.shape[1], np.int32), 0
    for row, number in enumerate(chosen):
        for step in steps[bounds[number] : bounds[number + 1]]:
            for feature in range(DENSE):
                sums[row, feature] += dense[step, feature]
            for place in range(sparse[step, 0]):
                numbers[count + place] = sparse[step, 1 + place]
            count, sizes[row] = count + sparse[step, 0], sizes[row] + sparse[step, 0]
    return sums, sizes, numbers[:count].copy()


def n_best(
    translator: LexicalizedTranslator, example: Example, number: int
) -> tuple[Lists, Floats]:
    """A list for the sentence with this number, and the scores that the search gave."""
    found, table = translator.search(example.source, example.tree), translator.table
    used, bounds, scores = best_through_edges(found.forest, _DERIVATIONS)
    known = len(translator.writes)
    words, ends = linearize(found.frames, table.targets, used, known)
    chosen = _first_of_each(words, ends, _LIST_SIZE)
    distinct, steps = np.unique(used, return_inverse=True)
    features = frame_features(table, found.scanned, found.frames[distinct])
    dense, sizes, sparse = _sum_features(*features, steps, bounds, chosen)

    lengths = np.diff(ends)[chosen]
    is_said = np.arange(lengths.max(initial=1)) < lengths[:, None]
    words = words[(ends[chosen, None] + np.arange(is_said.shape[1]))[is_said]]
    is_copy = words >= known
    positions = words[is_copy] - known
    if table.ngrams.order:
        rows, ids = (
            np.full(is_said.shape, NONE, np.int32),
            table.ngram_words.take(words, mode="clip"),
        )
        ids[is_copy] = found.scanned.ngram_words[positions]
        rows[is_said] = ids
        dense[:, Feature.LANGUAGE_MODEL] = score_phrases(table.ngrams, rows, True)[0]
    # A word that the model lacks matches only its copy.
    both = [*example.source, *example.reference]
    ids = translator.writes.encode(both)
    ids[ids == UNKNOWN] = [
        known + both.index(word) for word in both if word not in translator.writes
    ]
    words[is_copy] = ids[positions]
    statistics = count_matches(words, np.append(0, lengths.cumsum()), ids[len(example.source) :])
    return Lists(np.full(len(chosen), number), dense, sizes, sparse, statistics), scores[chosen]


def tune(
    translator: LexicalizedTranslator,
    examples: Sequence[Example],
    workers: Workers,
    seconds: float = math.inf,
) -> None:
    """Change the weights of the reading that the examples use. They all have trees, or none has."""
    deadline, reading = time.monotonic() + seconds, examples[0].tree is not None
    first = weights = translator.readings[reading].features
    pool: list[Lists] = []
    for round_ in range(1, ROUNDS + 1):
        numbers = takewhile(lambda _: time.monotonic() < deadline, range(len(examples)))
        lists = list(
            workers.map(lambda n: n_best(translator, examples[n], n)[0], numbers, "tuning", 8)
        )
        if len(lists) < min(MIN_LINES, len(examples)):
            return
        score = bleu(np.sum([own.statistics[0] for own in lists], axis=0))
        logger.info("tuning round %d starts from BLEU %.2f", round_, 100 * score)
        pool = [Lists.join([*pool, *lists])]
        weights = optimize(pool[0], SCALE * weights)
        # The beam's margins are in the scale of the first weights.
        weights *= np.abs(first[:_PROBABILITIES]).sum() / np.abs(weights[:_PROBABILITIES]).sum()
        readings = list(translator.readings)
        readings[reading] = replace(readings[reading], features=weights)
        translator.readings = tuple(readings)
