"""Training the classifiers of `questions` on the choices that the aligned corpus makes."""

from collections.abc import Callable, Sequence

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.hashing import pack, unpack
from syntax_nmt.multitext.grammars.tables import NONE, Ints
from syntax_nmt.multitext.lexicalized import questions
from syntax_nmt.multitext.lexicalized.classifier import Choices, conjoin, learn
from syntax_nmt.multitext.lexicalized.context import (
    NEIGHBOURS,
    TRANSLATIONS,
    Outcomes,
    phrases,
    word_pairs,
)
from syntax_nmt.multitext.lexicalized.extraction import SPANS, project
from syntax_nmt.multitext.lexicalized.productions import (
    Counted,
    Extractor,
    find_numbers,
    ranks_in_runs,
)
from syntax_nmt.multitext.training.lexical import LinkedPair, end_to_end

_RATE = 0.2  # One pass at this rate does better than several at a lower one.
_EXAMPLES = 64  # for each question, from one sentence pair at most
_CHUNK = 12_000  # sentence pairs whose examples are in memory at once
_QUESTIONS = ("PRODUCTION", "ORDER", "BRACKET", "WORD", "NEXT", "PREVIOUS")


def frequent_outcomes(pairs: Sequence[LinkedPair], words: int) -> tuple[Choices, Choices]:
    """Outcomes.translations and Outcomes.neighbours."""
    source, target, links = end_to_end(pairs)
    first = np.full(len(source), len(target) - 1)
    np.minimum.at(first, links[:, 0], links[:, 1])
    seen = pack(source, np.maximum(target[first], 0))[source != NONE]
    # Every word may have no translation, and this outcome comes first.
    keys, counts = np.unique(np.append(seen, np.arange(words) << 32), return_counts=True)
    given, said = unpack(keys)
    order = np.lexsort((-counts, said > 0, given))
    order = order[ranks_in_runs(given[order]) < TRANSLATIONS]
    translations = Choices.of(given[order], said[order], (counts - 0.9 * (said == 0))[order])
    counts = np.bincount(target.clip(0, NEIGHBOURS - 1), minlength=NEIGHBOURS) + 1
    return translations, Choices.of(np.zeros(NEIGHBOURS, int), np.arange(NEIGHBOURS), counts)


@kernel
def _answers(source: Ints, target: Ints, links: Ints, bounds: Ints, outcomes: Ints) -> tuple:
    """For all questions but the first, rows of: group, place of the outcome, start, end."""
    onward, _, closed = project(links, len(source), len(target))
    spans = phrases(len(source))
    rows, counts = np.zeros((5, len(spans) + len(source), 4), np.int32), np.zeros(5, np.int32)

    def note(question: int, group: int, place: int, start: int, end: int) -> None:
        row = rows[question, counts[question]]
        row[0], row[1], row[2], row[3] = group, place, start, end
        counts[question] += 1

    for span in spans:
        a, b = onward[span[0]], onward[span[1] - 1]
        if a[1] and b[1] and a[0] != b[0]:
            note(0, 0, b[0] < a[0], span[0], span[1])
        note(1, 0, closed[span[0], span[1], 1] > 0, span[0], span[1])
    for here, word in enumerate(source):
        low, high = onward[here, 0], onward[here, 1]
        for place in range(bounds[word], bounds[word + 1]):
            if outcomes[place] == (target[low] if high else 0):
                note(2, word, place - bounds[word], here, here + 1)
        if high:
            note(
                3, 0, min(target[high], NEIGHBOURS - 1) if high < len(target) else 0, here, here + 1
            )
            note(4, 0, min(target[low - 1], NEIGHBOURS - 1) if low else 0, here, here + 1)
    return rows, counts


@kernel
def _production_answers(rows: Ints, numbers: Ints, patterns: np.ndarray, bounds: Ints) -> Ints:
    """As `_answers`, with three spans. A production without rivals is no choice."""
    answers, count = np.empty((len(rows), 8), np.int32), 0
    for row, number in enumerate(numbers):
        group = patterns[number]
        if number != NONE and bounds[group + 1] - bounds[group] > 1:
            answers[count, 0], answers[count, 1] = group, number - bounds[group]
            for column in range(6):
                answers[count, 2 + column] = rows[row, SPANS + column]
            count += 1
    return answers[:count]


class Teacher:
    """Reads the answers off one sentence pair after another."""

    def __init__(self, outcomes: Outcomes, counted: Counted) -> None:
        self._outcomes, self._counted, self._random = outcomes, counted, np.random.default_rng(0)
        self._extract, self._patterns = Extractor(counted.reach), counted.productions.patterns()

    def answers(self, pair: LinkedPair) -> list[Ints]:
        rows, counts = _answers(*pair, *self._outcomes.translations[:2])
        found = [rows[question, :count] for question, count in enumerate(counts.tolist())]
        occurrences, prints = self._extract(pair)
        numbers = find_numbers(self._counted.numbers, prints)
        bounds = self._outcomes.productions.bounds
        found.insert(0, _production_answers(occurrences, numbers, self._patterns, bounds))
        return [
            own if len(own) <= _EXAMPLES else own[self._random.permutation(len(own))[:_EXAMPLES]]
            for own in found
        ]


def _examples(facts: Ints, answers: list[Ints]) -> list[Ints]:
    examples = []
    for name, own in zip(_QUESTIONS, answers, strict=True):
        spans = own[:, 2:].copy()
        spans = word_pairs(facts, spans) if name == "ORDER" else spans
        features = conjoin(facts, spans, getattr(questions, name))
        examples.append(np.concatenate([own[:, :2], features], axis=1))
    return examples


def learn_weights(
    pairs: Sequence[LinkedPair],
    counted: Counted,
    outcomes: Outcomes,
    readings: Sequence[Callable[[int], Ints | None]],
) -> list[Singles]:
    """Weights for each way of reading the source, which gives the facts of a pair by its number."""
    size = 1 << min((32 * sum(len(pair.source) for pair in pairs)).bit_length(), 23)
    states = np.zeros((len(readings), 2, size), np.float32)
    # Each has its own, so that the weights without trees are the same whether or not there are any.
    shufflers = [np.random.default_rng(0) for _ in readings]
    teacher = Teacher(outcomes, counted)
    yes_or_no, neighbours = outcomes.yes_or_no, outcomes.neighbours
    choices = [
        outcomes.productions,
        yes_or_no,
        yes_or_no,
        outcomes.translations,
        neighbours,
        neighbours,
    ]
    order = np.random.default_rng(0).permutation(len(pairs))
    chunks = np.array_split(order, -(-len(pairs) // _CHUNK))
    for numbers in map(np.ndarray.tolist, chunks):
        answers = [teacher.answers(pairs[number]) for number in numbers]
        for state, read, random in zip(states, readings, shufflers, strict=True):
            read_pairs = zip(map(read, numbers), answers, strict=True)
            found = [_examples(facts, own) for facts, own in read_pairs if facts is not None]
            for rivals, parts in zip(choices, zip(*found, strict=True), strict=False):
                examples = np.concatenate(parts)
                learn(state, rivals, examples, random.permutation(len(examples)), _RATE)
    return [state[0].copy() for state in states]
