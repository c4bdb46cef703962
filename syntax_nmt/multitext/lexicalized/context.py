"""What the context says about the choices in one sentence, before any production is tried."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.grammars.tables import Floats, Ints
from syntax_nmt.multitext.lexicalized import questions
from syntax_nmt.multitext.lexicalized.analysis import Fact
from syntax_nmt.multitext.lexicalized.classifier import Choices, conjoin, predict
from syntax_nmt.multitext.lexicalized.extraction import WIDEST_JOIN

TRANSLATIONS = 16  # the most frequent of each word; outcome 0 is to have none
NEIGHBOURS = 40  # target words by frequency; outcome 0 is the sentence's edge, the last all others
_YES_OR_NO = Choices.of(np.zeros(2, int), np.arange(2), np.ones(2))


@dataclass(frozen=True)
class Outcomes:
    """Of each question, with their frequencies."""

    productions: Choices  # by source side
    translations: Choices  # by source word
    neighbours: Choices
    yes_or_no: Choices = _YES_OR_NO


class Context(NamedTuple):
    """Gains are those of `classifier.predict`."""

    translations: Singles  # [word, place among its translations]
    neighbours: Singles  # [next or previous, word, target word]
    brackets: Singles  # [start, end]: the log probability of being a node
    # [measure, i, j]: summed over all a < i and b < j, what it is worth to put b before a
    swaps: Floats
    ends: Ints  # [last or first, start, end]: the word likely to be translated at that end


@kernel
def single_words(length: int) -> Ints:
    spans = np.empty((length, 2), np.int32)
    for word in range(length):
        spans[word, 0], spans[word, 1] = word, word + 1
    return spans


@kernel
def phrases(length: int) -> Ints:
    """The spans of two words or more that the classifiers know about."""
    spans, count = np.empty((length * WIDEST_JOIN, 2), np.int32), 0
    for start in range(length):
        for end in range(start + 2, min(start + WIDEST_JOIN, length) + 1):
            spans[count, 0], spans[count, 1], count = start, end, count + 1
    return spans[:count]


@kernel
def word_pairs(facts: Ints, spans: Ints) -> Ints:
    """The spans of `questions.ORDER`, for the first and last word of each of these."""
    rows = np.empty((len(spans), 10), np.int32)
    for row in range(len(spans)):
        start, end = spans[row, 0], spans[row, 1]
        for column, value in enumerate(
            (start + 0, start + 1, end - 1, end + 0, start + 0, end + 0)
        ):
            rows[row, column] = value
        for column in range(4):
            rows[row, 6 + column] = facts[start, end, Fact.FIRST_CHILD_START.value + column]
    return rows


@kernel
def _sum_swaps(pairs: Ints, odds: Singles, linked: Floats, has_tree: bool) -> tuple[Floats, Floats]:
    """Context.swaps, and [a, b]: the probability that both have links and b comes before a.

    The measures are log odds by nearness, expected gain by siblings, and nearness alone.
    """
    length = len(linked)
    sums, before = np.zeros((3, length + 1, length + 1)), np.zeros((length, length))
    for a in range(length):
        for b in range(a + 1, length):
            sums[2, a + 1, b + 1], before[b, a] = 1 / (b - a), linked[a] * linked[b]
    for row, pair in enumerate(pairs):
        a, b = pair[0], pair[2]
        both, swapped = linked[a] * linked[b], 1 / (1 + math.exp(-odds[row]))
        share = 1 / ((pair[7] - pair[6]) * (pair[9] - pair[8])) if has_tree else both / (b - a) ** 2
        sums[0, a + 1, b + 1] = both * odds[row] / (b - a)
        sums[1, a + 1, b + 1] = share * (2 * swapped - 1)
        before[a, b], before[b, a] = both * swapped, both * (1 - swapped)
    for table in sums:
        for a in range(length):
            for b in range(length):
                table[a + 1, b + 1] += table[a, b + 1] + table[a + 1, b] - table[a, b]
    return sums, before


@kernel
def _likely_ends(before: Floats, linked: Floats) -> Ints:
    length = len(linked)
    ends = np.zeros((2, length + 1, length + 1), np.int32)
    for side in range(2):
        for start in range(length):
            chances = linked.copy()
            for new in range(start, length):
                best = start
                for old in range(start, new):
                    a, b = (old, new) if side else (new, old)
                    chances[old] *= 1 - before[a, b] / linked[old]
                    chances[new] *= 1 - before[b, a] / linked[new]
                    best = old if chances[old] > chances[best] else best
                ends[side, start, new + 1] = new if chances[new] > chances[best] else best
    return ends


def _ask(weights: Singles, choices: Choices, features: Ints) -> Singles:
    groups = np.zeros(len(features), np.int32)
    return predict(weights, choices, groups, features, len(choices.outcomes))


def swap_odds(weights: Singles, facts: Ints) -> tuple[Ints, Singles]:
    """Pairs of words, and the log odds that their translations change places."""
    pairs = word_pairs(facts, phrases(len(facts) - 1))
    gains = _ask(weights, _YES_OR_NO, conjoin(facts, pairs, questions.ORDER))
    return pairs, gains[:, 1] - gains[:, 0]


def read_context(
    weights: Singles, outcomes: Outcomes, facts: Ints, ids: Ints, has_tree: bool
) -> Context:
    words, spans, choices = single_words(len(ids)), phrases(len(ids)), outcomes.translations
    features = conjoin(facts, words, questions.WORD)
    translations = predict(weights, choices, ids, features, TRANSLATIONS)
    linked = 1 - 0.999 * np.exp(
        translations[:, 0] + choices.priors[choices.bounds[ids]], dtype=float
    )
    neighbours = [
        _ask(weights, outcomes.neighbours, conjoin(facts, words, question))
        for question in (questions.NEXT, questions.PREVIOUS)
    ]
    brackets = np.zeros(facts.shape[:2], np.float32)
    gains = _ask(weights, _YES_OR_NO, conjoin(facts, spans, questions.BRACKET))
    brackets[spans[:, 0], spans[:, 1]] = gains[:, 1] + _YES_OR_NO.priors[1]
    swaps, before = _sum_swaps(*swap_odds(weights, facts), linked, has_tree)
    return Context(
        translations, np.stack(neighbours), brackets, swaps, _likely_ends(before, linked)
    )
