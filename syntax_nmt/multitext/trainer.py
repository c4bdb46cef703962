"""From a bitext to a model: align, count, re-estimate, learn each direction's grammar and tune."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, permutations

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.alignment.aligner import Aligner
from syntax_nmt.multitext.casing import capitals_of, lowercased
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.grammars.grammar import Grammar, Sentence
from syntax_nmt.multitext.grammars.tables import Vocabulary
from syntax_nmt.multitext.grammars.transduction import RULE_COUNT
from syntax_nmt.multitext.lexicalized.grammar import LexicalizedGrammar, learn_grammar
from syntax_nmt.multitext.lexicalized.translator import LexicalizedTranslator
from syntax_nmt.multitext.lexicalized.tuning import MIN_LINES, Example, tune
from syntax_nmt.multitext.model import Direction, Model
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.training.bootstrap import bootstrap, read_off
from syntax_nmt.multitext.training.copies import with_copies
from syntax_nmt.multitext.training.em import Multitext, reestimate
from syntax_nmt.multitext.training.lexical import LinkedPair
from syntax_nmt.multitext.translation.language_model import LanguageModel, estimate_language_model
from syntax_nmt.multitext.workers import EVERY_CORE, Workers

logger = logging.getLogger(__name__)

_LONGEST_TUNING_LINE = 60


@dataclass(frozen=True)
class Recipe:
    iterations: int = 1  # of inside-outside; it serves reranking and scoring, not translation
    beam: int = 15
    lowercase: bool = False
    paraphrases: bool = False  # the texts are in one language, and the model is for scoring
    order: int = 4  # of the language models; 0 for none
    language_model: LanguageModel | None = None  # of the second text, in place of an estimated one
    sides: tuple[int, ...] = (0, 1)  # those from which a lexicalised grammar translates
    tuned_sides: tuple[int, ...] = (0, 1)
    tuning_words: int = 16_000  # of the held-out source, at most
    tuning_seconds: float = math.inf  # by the clock, for all sides together


def train(
    corpus: Sequence[Multitext],
    held_out: Sequence[Multitext] = (),
    trees: Sequence[Constituents] | None = None,
    recipe: Recipe = Recipe(),
    workers: Workers = EVERY_CORE,
    *,
    held_out_trees: Sequence[Constituents] | None = None,
    monolingual: Sequence[Sentence] = (),
) -> Model:
    """The trees belong to the first text, and `monolingual` is more of the second language.

    Held-out lines give perplexities and are tuned on.
    """
    if recipe.paraphrases:
        corpus, held_out = (
            [x for line in own for x in permutations(line, 2)] for own in (corpus, held_out)
        )
    texts, capitals = [[pair[side] for pair in corpus] for side in (0, 1)], None
    if recipe.lowercase:
        capitals = [capitals_of(chain.from_iterable(text)) for text in texts]
        texts = [
            [lowercased(x, own) for x in text] for text, own in zip(texts, capitals, strict=True)
        ]
        held_out = [list(map(lowercased, pair, capitals)) for pair in held_out]
        monolingual = [lowercased(words, capitals[1]) for words in monolingual]

    counts = (Counter(chain.from_iterable(text)) for text in texts)
    vocabularies = [Vocabulary(word for word, _ in own.most_common()) for own in counts]
    pairs, rule_counts = read_off(Aligner(texts[0], texts[1], workers=workers), vocabularies)
    if not any(len(pair.links) for pair in pairs):
        raise InputError("no sentence pair has words on both sides, so there is nothing to learn.")
    model = _joint_model(texts, held_out, pairs, rule_counts, vocabularies, recipe, workers)
    model = replace(model, capitals=capitals)
    if recipe.paraphrases:
        return model

    directions = []
    for source, own_trees in enumerate((trees, None)):
        language_model, grammar = _language_model(1 - source, texts, recipe, monolingual), None
        if source in recipe.sides:
            own_pairs = [pair.reversed() for pair in pairs] if source else pairs
            grammar = learn_grammar(
                texts[source], own_pairs, own_trees, bool(language_model), workers
            )
        if grammar:
            size = len(grammar.productions.sources)
            logger.info("from text %d: %s lexicalised productions", source + 1, f"{size:,}")
            if source in recipe.tuned_sides:
                translator = LexicalizedTranslator(grammar, vocabularies, source, language_model)
                grammar = _tuned(translator, source, held_out, held_out_trees, recipe, workers)
        directions.append(Direction(language_model, grammar))
    return replace(model, directions=tuple(directions))


def model_of_grammar(
    grammar: Grammar,
    corpus: Sequence[Multitext],
    recipe: Recipe = Recipe(),
    monolingual: Sequence[Sentence] = (),
) -> Model:
    """A written grammar with language models, but for a component that has gaps."""
    model, texts = Model.of(grammar), [[line[side] for line in corpus] for side in (0, 1)]
    if model.tables.has_gaps([1]) and (recipe.language_model or monolingual):
        raise InputError(f"no language model can score the gaps in the output of {grammar.name}.")
    directions = (
        Direction()
        if model.tables.has_gaps([side])
        else Direction(_language_model(side, texts, recipe, monolingual))
        for side in (1, 0)
    )
    return replace(model, directions=tuple(directions))


def _language_model(
    side: int, texts: list[list[Sentence]], recipe: Recipe, monolingual: Sequence[Sentence]
) -> LanguageModel | None:
    if side == 1 and recipe.language_model:
        return recipe.language_model
    text = [*texts[1], *monolingual] if side == 1 else texts[0]
    return estimate_language_model(text, recipe.order) if recipe.order else None


def _joint_model(
    texts: list[list[Sentence]],
    held_out: Sequence[Multitext],
    pairs: list[LinkedPair],
    rule_counts: np.ndarray,
    vocabularies: list[Vocabulary],
    recipe: Recipe,
    workers: Workers,
) -> Model:
    first = bootstrap(pairs, rule_counts, vocabularies)
    tables = with_copies(first.tables) if recipe.paraphrases else first.tables
    logger.info("%s productions in the joint grammar", f"{len(tables.parents):,}")
    # The first counts stay as a prior. Alone, inside-outside would favour the longest phrases.
    tables = reestimate(
        tables,
        list(zip(*texts, strict=True)),
        recipe.iterations,
        beam=Beam(recipe.beam),
        prior=np.exp(tables.log_weights),
        held_out=held_out,
        workers=workers,
    )
    added = len(tables.parents) - RULE_COUNT - len(first.lexical)
    lexical = np.pad(first.lexical, ((0, added), (0, 0)))
    return Model(tables, lexical, paraphrases=recipe.paraphrases)


def _tuned(
    translator: LexicalizedTranslator,
    source: int,
    held_out: Sequence[Multitext],
    trees: Sequence[Constituents] | None,
    recipe: Recipe,
    workers: Workers,
) -> LexicalizedGrammar:
    """First without trees. The weights for trees start from those, and stay so without any."""
    examples = [
        Example(texts[source], texts[1 - source], trees[number] if trees else None)
        for number, texts in enumerate(held_out)
        if all(texts) and len(texts[source]) <= _LONGEST_TUNING_LINE
    ]
    if len(examples) < MIN_LINES:
        logger.info("from text %d: default weights, as too few lines are held out", source + 1)
        return translator.grammar
    words = sum(len(example.source) for example in examples)
    count = max(len(examples) * min(recipe.tuning_words, words) // words, MIN_LINES)
    examples = [examples[n] for n in np.random.default_rng(0).permutation(len(examples))[:count]]
    parsed = [example for example in examples if example.tree and not example.tree.is_flat]
    has_trees = len(translator.readings) > 1
    tunes_trees = has_trees and len(parsed) >= MIN_LINES
    seconds = (
        recipe.tuning_seconds / len({*recipe.sides} & {*recipe.tuned_sides}) / (1 + tunes_trees)
    )

    logger.info("from text %d: tuning on %d lines", source + 1, len(examples))
    tune(translator, [example._replace(tree=None) for example in examples], workers, seconds)
    plain = translator.readings[0].features
    translator.readings = tuple(replace(own, features=plain) for own in translator.readings)
    if tunes_trees:
        logger.info("from text %d: tuning on %d lines with their trees", source + 1, len(parsed))
        tune(translator, parsed, workers, seconds)
    elif has_trees:
        logger.warning("too few held-out lines have trees, so no weights are tuned for trees")
    return replace(translator.grammar, readings=translator.readings)
