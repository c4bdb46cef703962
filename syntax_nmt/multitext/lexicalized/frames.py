"""Scoring every production at every site, which gives the frames that the chart composes."""

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step, subroutine, wide
from syntax_nmt.multitext.chart.inference import span_bucket
from syntax_nmt.multitext.chart.ngrams import EMPTY, append
from syntax_nmt.multitext.chart.records import FRAME, Record, Records
from syntax_nmt.multitext.grammars.tables import NONE, SECOND_CHILD, Floats, Ints
from syntax_nmt.multitext.lexicalized.features import (
    DENSE,
    OWN,
    SPARSE_ROOM,
    Feature,
    Scanned,
    Table,
    own_features,
    site_features,
)


@step
def _weigh(weights: Floats, values: Floats, first: int, last: int, sparse: Ints) -> float:
    score = 0.0
    for feature in range(first, last):
        score += weights[feature] * values[feature]
    for place in range(1, sparse[0] + 1):
        score += weights[sparse[place]]
    return score


@subroutine
def _say(table: Table, production: int, copied: int, frame: Record) -> float:
    """Give a frame the states of its output words, and return their log probability."""
    score, frame.before, frame.between, frame.after = 0.0, EMPTY, EMPTY, EMPTY
    if table.ngrams.order and production == NONE:
        score, frame.before = append(table.ngrams, wide(EMPTY), copied)
    elif table.ngrams.order:
        children, state = 0, wide(EMPTY)
        for symbol in table.targets[production]:
            if symbol < NONE:
                children, state = children + 1, wide(EMPTY)
            elif symbol >= 0:
                change, state = append(table.ngrams, state, wide(table.ngram_words[symbol]))
                score += change
                if children == 0:
                    frame.before = state
                elif children == 1:
                    frame.between = state
                else:
                    frame.after = state
    return score


@step
def _swaps_children(target: Ints) -> bool:
    for symbol in target:
        if symbol < NONE:
            return symbol == SECOND_CHILD
    return False


@step
def _place(frame: Record, site: Ints, length: int, is_swapped: bool) -> None:
    first = span_bucket(length, site[3], site[4]) if site[4] else NONE
    second = span_bucket(length, site[5], site[6]) if site[6] else NONE
    frame.start, frame.end = site[1], site[2]
    frame.first, frame.second = (second, first) if is_swapped else (first, second)


@kernel
def make_frames(table: Table, sentence: Scanned, weights: Floats, margin: float) -> Records:
    """The frames of every site, without those that score over `margin` below its best."""
    values, sparse = np.empty(DENSE), np.empty(SPARSE_ROOM, np.int32)
    bounds, rivals = np.empty(SPARSE_ROOM, np.int32), np.empty(sentence.gains.shape[1], FRAME)
    frames, count, size = np.empty(sentence.gains.size, FRAME), 0, 0
    for number, site in enumerate(sentence.sites):
        pattern = site[0]
        if pattern == NONE or number == 0 or pattern != sentence.sites[number - 1, 0]:
            first = NONE if pattern == NONE else wide(table.bounds[pattern])
            size = 1 if pattern == NONE else table.bounds[pattern + 1] - first
            for place in range(size):
                rival, copied = rivals[place], wide(sentence.ngram_words[site[1]])
                own_features(table, first + place, values, sparse)
                values[Feature.LANGUAGE_MODEL.value] = _say(table, first + place, copied, rival)
                rival.weight, rival.production = (
                    _weigh(weights, values, 0, OWN, sparse),
                    first + place,
                )
        start = count
        for rival in rivals[:size]:
            sparse[0] = 0
            site_features(table, sentence, number, wide(rival.production), values, sparse, bounds)
            weight = rival.weight + _weigh(weights, values, OWN, DENSE, sparse)
            if count > start and weight < frames[start].weight - margin:
                continue
            place, count = count, count + 1
            while place > start and frames[place - 1].weight < weight:
                frames[place], place = frames[place - 1], place - 1
            frames[place] = rival
            frames[place].weight, frames[place].site = weight, number
            is_swapped = pattern != NONE and _swaps_children(table.targets[rival.production])
            _place(frames[place], site, len(sentence.ids), is_swapped)
    return frames[:count]
