"""Synchronous inside-outside: multiparse, count, normalise."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.chart.search import Forest, TooLarge
from syntax_nmt.multitext.grammars.binarization import ADDED
from syntax_nmt.multitext.grammars.grammar import Grammar, Sentence
from syntax_nmt.multitext.grammars.tables import Floats, Tables
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import Expectation, expected_counts, inside
from syntax_nmt.multitext.workers import EVERY_CORE, Workers

logger = logging.getLogger(__name__)

Multitext = Sequence[Sentence]  # one line: a sentence in each component


@dataclass
class Likelihood:
    """Of the lines that were parsed. The others are counted."""

    log_probability: float = 0.0
    words: int = 0  # in all components
    parsed: int = 0
    failed: int = 0

    def add(self, texts: Multitext, log_probability: float) -> None:
        if log_probability == -math.inf:
            self.failed += 1
        else:
            self.log_probability += log_probability
            self.words += sum(map(len, texts))
            self.parsed += 1

    @property
    def perplexity(self) -> float:
        return math.exp(-self.log_probability / self.words) if self.words else math.inf

    def __str__(self) -> str:
        return (
            f"perplexity {self.perplexity:.2f} per word over {self.parsed:,} lines; "
            f"{self.failed:,} more had no parse"
        )


def _forest(parser: Parser, texts: Multitext, beam: Beam | None) -> Forest | None:
    try:
        return parser.parse(texts, beam).forest
    except TooLarge:
        return None


def log_probability(parser: Parser, texts: Multitext, beam: Beam | None) -> float:
    """Over the derivations that the beam keeps, so never above the true value."""
    forest = _forest(parser, texts, beam)
    return inside(forest) if forest else -math.inf


def measure(
    parser: Parser, corpus: Sequence[Multitext], beam: Beam | None, workers: Workers = EVERY_CORE
) -> Likelihood:
    likelihood = Likelihood()
    scores = workers.map(lambda texts: log_probability(parser, texts, beam), corpus, "perplexity")
    for texts, score in zip(corpus, scores, strict=True):
        likelihood.add(texts, score)
    return likelihood


def expect(
    parser: Parser, corpus: Sequence[Multitext], beam: Beam | None, workers: Workers = EVERY_CORE
) -> tuple[Floats, Likelihood]:
    """The E-step: the expected count of each numbered production."""

    def count(texts: Multitext) -> Expectation | None:
        forest = _forest(parser, texts, beam)
        return expected_counts(forest) if forest else None

    counts, likelihood = np.zeros(len(parser.tables.parents)), Likelihood()
    for texts, found in zip(corpus, workers.map(count, corpus, "inside-outside"), strict=True):
        likelihood.add(texts, found.log_weight if found else -math.inf)
        if found:
            np.add.at(counts, found.productions, found.counts)
    return counts, likelihood


def maximize(tables: Tables, counts: Floats, prior: Floats | float = 0.0) -> Tables:
    """The M-step: each production's share of the counts of its label.

    `prior` is added to the count of each production of the source grammar. A label that was
    never used keeps the proportions of its weights.
    """
    own = np.flatnonzero(tables.origins != ADDED)
    origins = tables.origins[own]
    numbers = {label: number for number, label in enumerate(tables.labels)}
    labels = np.zeros(origins.max(initial=0) + 1, int)
    labels[origins] = np.array([numbers[label] for label in tables.labels])[tables.parents[own]]
    old = np.zeros(len(labels))
    old[origins] = np.exp(tables.log_weights[own])

    is_usable = np.bincount(origins, minlength=len(labels)) > 0
    totals = (np.bincount(origins, counts[own], len(labels)) + prior) * is_usable
    totals = np.where(np.bincount(labels, totals)[labels] > 0, totals, old)
    log_weights = tables.log_weights.copy()
    with np.errstate(divide="ignore"):
        shares = totals / np.maximum(np.bincount(labels, totals), np.finfo(float).tiny)[labels]
        log_weights[own] = np.log(shares[origins])
    return replace(tables, log_weights=log_weights)


def normalized(tables: Tables) -> Tables:
    """The weights of each label's productions, scaled to sum to 1."""
    return maximize(tables, np.zeros(len(tables.parents)))


def reestimate(
    tables: Tables,
    corpus: Sequence[Multitext],
    iterations: int,
    *,
    beam: Beam | None = None,
    prior: Floats | float = 0.0,
    held_out: Sequence[Multitext] = (),
    workers: Workers = EVERY_CORE,
) -> Tables:
    """Normalise, then iterate, and log the perplexities on the way."""
    tables = normalized(tables)
    for done in range(iterations + 1):
        parser = Parser(tables)
        if held_out:
            likelihood = measure(parser, held_out, beam, workers)
            logger.info("after %d iterations, held out: %s", done, likelihood)
        if done < iterations:
            counts, likelihood = expect(parser, corpus, beam, workers)
            logger.info("after %d iterations, training: %s", done, likelihood)
            if not likelihood.parsed:
                raise InputError(
                    "the grammar parses none of the lines, so it cannot learn from them."
                )
            tables = maximize(tables, counts, prior)
    return tables


def with_weights(grammar: Grammar, tables: Tables) -> Grammar:
    """The grammar that `tables` were made from, with their weights."""
    weights = dict(zip(tables.origins.tolist(), np.exp(tables.log_weights).tolist(), strict=True))
    productions = (
        replace(production, weight=weights.get(number, 0.0))
        for number, production in enumerate(grammar.productions)
    )
    return replace(grammar, productions=tuple(productions))
