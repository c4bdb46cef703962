"""Scoring strings with an n-gram model while they grow at both ends (Heafield et al. 2011).

A string's score counts each word with the context that the string itself gives it. Its state
holds what a join can still change or use: the longest n-gram that starts the string, the longest
that ends it, and whether the first of these stops short of the string's end.
"""

from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step, wide
from syntax_nmt.multitext.chart.hashing import PairTable, look_up
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.grammars.tables import NONE, Floats, Ints

NGRAM = np.dtype(
    [
        ("log_probability", "f4"),  # natural, of the last word given the others
        ("backoff", "f4"),
        ("word", "i4"),  # the last
        ("prefix", "i4"),  # the n-gram without its last word
        ("suffix", "i4"),  # the n-gram without its first word
        ("length", "i4"),
    ]
)
EMPTY = 0  # both the n-gram of no words and the state of the empty string
_SHIFT = 31
_MASK = (1 << _SHIFT) - 1


class Ngrams(NamedTuple):
    """A backoff model that holds every prefix and suffix of its n-grams. Word w is n-gram w + 1."""

    ngrams: Records
    longer: PairTable  # (n-gram, word) -> n-gram
    order: int
    begin: int  # the word <s>
    end: int  # the word </s>


@step
def _state(left: int, right: int, is_cut: bool) -> int:
    return left | right << _SHIFT | wide(is_cut) << 2 * _SHIFT


@step
def _parts(state: int) -> tuple[int, int, bool]:
    return state & _MASK, state >> _SHIFT & _MASK, state >> 2 * _SHIFT == 1


@step
def _word_state(model: Ngrams, word: int) -> int:
    return _state(word + 1, word + 1, False) if model.order > 1 else _state(EMPTY, EMPTY, True)


@step
def _predict(model: Ngrams, context: int, word: int) -> tuple[float, int]:
    """The word's log probability, and the longest n-gram that ends in it."""
    penalty = 0.0
    while context != EMPTY:
        found = look_up(model.longer, context, word)
        if found != NONE:
            return penalty + model.ngrams[found].log_probability, found
        penalty += model.ngrams[context].backoff
        context = model.ngrams[context].suffix
    return penalty + model.ngrams[word + 1].log_probability, word + 1


@step
def join(model: Ngrams, first: int, second: int) -> tuple[float, int]:
    """What joining two strings adds to the sum of their scores, and the state of the result."""
    ngrams = model.ngrams
    left, context, is_cut = _parts(first)
    opening, right, second_is_cut = _parts(second)
    size = ngrams[opening].length
    change = 0.0
    for length in range(1, size + 1):
        prefix = opening
        for _ in range(size - length):
            prefix = ngrams[prefix].prefix
        score, context = _predict(model, context, ngrams[prefix].word)
        change += score - ngrams[prefix].log_probability
        is_cut = is_cut or not ngrams[left].length < ngrams[context].length < model.order
        if not is_cut:
            left = context
        if ngrams[context].length == model.order:
            context = ngrams[context].suffix
    if not second_is_cut:
        return change, _state(left, context, is_cut)
    # The next word continues no n-gram this long, so it backs off through the new context.
    while ngrams[context].length > size:
        change += ngrams[context].backoff
        context = ngrams[context].suffix
    return change, _state(left, right, True)


@step
def append(model: Ngrams, state: int, word: int) -> tuple[float, int]:
    """What one more word adds to the score of a string, and the new state."""
    change, state = join(model, state, _word_state(model, word))
    return model.ngrams[word + 1].log_probability + change, state


@step
def complete(model: Ngrams, context: int, state: int, is_last: bool) -> float:
    """What the n-gram before a string (NONE for <s>), and perhaps </s>, add to its score."""
    if context == NONE:
        _, context, _ = _parts(_word_state(model, model.begin))
    opening, state = join(model, _state(EMPTY, context, True), state)
    _, context, _ = _parts(state)
    return opening + _predict(model, context, model.end)[0] if is_last else opening


@kernel
def context_after(model: Ngrams, words: Ints) -> int:
    """The n-gram that the next word follows, in a sentence that starts with these words."""
    state = _word_state(model, model.begin)
    for word in words:
        _, state = append(model, state, word)
    return _parts(state)[1]


@kernel
def score_phrases(model: Ngrams, phrases: Ints, as_sentences: bool) -> tuple[Floats, np.ndarray]:
    """The score and state of each row of words, which is padded with NONE."""
    scores, states = np.zeros(len(phrases)), np.zeros(len(phrases), np.int64)
    for row in range(len(phrases)):
        for word in phrases[row]:
            if word != NONE:
                change, states[row] = append(model, states[row], word)
                scores[row] += change
        if as_sentences:
            scores[row] += complete(model, wide(NONE), states[row], as_sentences)
    return scores, states
