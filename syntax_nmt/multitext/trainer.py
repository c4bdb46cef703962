"""From a bitext to a model: align, count, re-estimate, add language models and tune."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from syntax_nmt.multitext.alignment.aligner import MAX_WORDS, Aligner
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.transduction import RULE_COUNT
from syntax_nmt.multitext.model import Direction, Model
from syntax_nmt.multitext.texts import Constituents, lowercased
from syntax_nmt.multitext.training.bootstrap import bootstrap
from syntax_nmt.multitext.training.copies import with_copies
from syntax_nmt.multitext.training.em import Multitext, reestimate
from syntax_nmt.multitext.translation.language_model import LanguageModel, estimate_language_model
from syntax_nmt.multitext.translation.tuning import tune
from syntax_nmt.multitext.workers import EVERY_CORE, Workers

logger = logging.getLogger(__name__)

# Fewer lines than this would tune the weights to noise.
MIN_TUNING_LINES = 100
MAX_TUNING_LINES = 800


@dataclass(frozen=True)
class Recipe:
    iterations: int = 2
    beam: int = 15
    lowercase: bool = False
    paraphrases: bool = False  # the texts are in one language, and the model is for scoring
    order: int = 4  # of the language models; 0 for none
    language_model: LanguageModel | None = None  # of the second text, in place of an estimated one
    tuned_sides: tuple[int, ...] = (0, 1)  # the sides from which translation is tuned


def train(
    corpus: Sequence[Multitext],
    held_out: Sequence[Multitext] = (),
    trees: Sequence[Constituents] | None = None,
    recipe: Recipe = Recipe(),
    workers: Workers = EVERY_CORE,
) -> Model:
    """`trees` are those of the first text. Held-out lines give perplexities and are tuned on."""
    corpus, held_out = _pairs(corpus, recipe), _pairs(held_out, recipe)
    texts = [[pair[side] for pair in corpus] for side in (0, 1)]
    first = bootstrap(texts, Aligner(texts[0], texts[1], trees, workers=workers))
    tables = with_copies(first.tables) if recipe.paraphrases else first.tables
    logger.info("%s productions", f"{len(tables.parents):,}")

    # The first counts stay as a prior. Alone, inside-outside would favour the longest phrases.
    tables = reestimate(
        tables,
        corpus,
        recipe.iterations,
        beam=Beam(recipe.beam),
        prior=np.exp(tables.log_weights),
        held_out=held_out,
        workers=workers,
    )
    added = len(tables.parents) - RULE_COUNT - len(first.lexical)
    lexical = np.pad(first.lexical, ((0, added), (0, 0)))
    model = Model(tables, lexical, lowercase=recipe.lowercase, paraphrases=recipe.paraphrases)
    if recipe.paraphrases:
        return model
    model = replace(model, directions=_directions(texts, recipe))
    for source in recipe.tuned_sides:
        model = _tuned(model, source, held_out, workers)
    return model


def _pairs(lines: Sequence[Multitext], recipe: Recipe) -> Sequence[Multitext]:
    if recipe.lowercase:
        lines = [list(map(lowercased, texts)) for texts in lines]
    if recipe.paraphrases:
        return [pair for texts in lines for pair in permutations(texts, 2)]
    return lines


def _directions(texts: list[list[Sentence]], recipe: Recipe) -> tuple[Direction, ...]:
    def estimated(side: int) -> LanguageModel | None:
        return estimate_language_model(texts[side], recipe.order) if recipe.order else None

    return Direction(recipe.language_model or estimated(1)), Direction(estimated(0))


def _tuned(model: Model, source: int, held_out: Sequence[Multitext], workers: Workers) -> Model:
    pairs = [
        (texts[source], texts[1 - source])
        for texts in held_out
        if all(0 < len(text) <= MAX_WORDS for text in texts)
    ]
    if len(pairs) < MIN_TUNING_LINES:
        logger.info("from text %d: default weights, as too few lines are held out", source + 1)
        return model
    pairs = pairs[:: math.ceil(len(pairs) / MAX_TUNING_LINES)]
    logger.info("from text %d: tuning on %d lines", source + 1, len(pairs))
    directions = list(model.directions)
    weights = tune(model.scoring(source), directions[source].weights, pairs, workers)
    directions[source] = replace(directions[source], weights=weights)
    return replace(model, directions=tuple(directions))
