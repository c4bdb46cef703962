"""The productions that one aligned sentence pair uses, in any multitree with its links.

A production has words around up to two gaps, which its children fill (Chiang 2007). One with two
children and no source word is a join: it keeps or swaps them, perhaps with a word between.
"""

from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step, subroutine, wide
from syntax_nmt.multitext.grammars.tables import FIRST_CHILD, NONE, SECOND_CHILD, Ints

READS, WRITES = 5, 7  # symbols of the source and of the target, at most
# The columns of an occurrence. For each source symbol, the links are places among the target's.
SOURCE, TARGET = 0, READS
FIRST_LINKS = TARGET + WRITES
LAST_LINKS = FIRST_LINKS + READS
SPANS = LAST_LINKS + READS  # the start and end of the whole, then of each child; 0 and 0 for none
COLUMNS = SPANS + 6
# A fingerprint has these low bits for the target, so that sorting brings rivals together.
TARGET_BITS = 24
# The lowest of them tell its kind: one word, several, words with a child, and with two children.
KINDS = 4
WIDEST_JOIN = 16
_JOIN_WORDS = 2
_LOOSE_WORDS = 2  # unlinked target words at each edge; one, if there are children


@step
def _find_partners(links: Ints, side: int, partners: Ints) -> None:
    for row in range(len(links)):
        word, other = links[row, side], links[row, 1 - side]
        partners[word, 0] = min(partners[word, 0], other) if partners[word, 1] else other
        partners[word, 1] = max(partners[word, 1], other + 1)


@kernel
def project(links: Ints, length: int, other_length: int) -> tuple[Ints, Ints, Ints]:
    """Starts and ends, or 0 and 0: of each source word's links, of each target word's, and of the
    links of each source span [start, end], provided that no other word links into those.
    """
    onward, back = np.zeros((length, 2), np.int32), np.zeros((other_length, 2), np.int32)
    _find_partners(links, 0, onward)
    _find_partners(links, 1, back)
    closed = np.zeros((length + 1, length + 1, 2), np.int32)
    for start in range(length):
        low, high = other_length, 0
        for end in range(start + 1, min(start + WIDEST_JOIN, length) + 1):
            if onward[end - 1, 1]:
                low, high = min(low, onward[end - 1, 0]), max(high, onward[end - 1, 1])
            is_closed = high > 0
            for word in range(low, high):
                is_closed &= not back[word, 1] or start <= back[word, 0] and back[word, 1] <= end
            if is_closed:
                closed[start, end, 0], closed[start, end, 1] = low, high
    return onward, back, closed


class _Work(NamedTuple):
    source: Ints
    target: Ints
    onward: Ints
    back: Ints
    closed: Ints
    places: Ints  # scratch: where each target word is among the production's symbols
    rows: Ints


_Spans = tuple[int, int, int, int, int, int]


@subroutine
def _spell(work: _Work, count: int, spans: _Spans, low: int, high: int) -> int:
    """Write one occurrence, unless it is too long, and return the new count."""
    if count == len(work.rows):
        return count
    start, end, first_start, first_end, second_start, second_end = spans
    row = work.rows[count]
    first, second = work.closed[first_start, first_end], work.closed[second_start, second_end]
    for column in range(COLUMNS):
        row[column] = NONE if column < SPANS else spans[column - SPANS]
    word, size = low, 0
    while word < high:
        if size == WRITES:
            return count
        symbol, following = work.target[word], word + 1
        if first[0] == word < first[1]:
            symbol, following = FIRST_CHILD, first[1]
        elif second[0] == word < second[1]:
            symbol, following = SECOND_CHILD, second[1]
        row[TARGET + size], work.places[word], work.places[following - 1] = symbol, size, size
        word, size = following, size + 1
    word, size = start, 0
    while word < end:
        symbol, following, partners = work.source[word], word + 1, work.onward[word]
        if first_start == word < first_end:
            symbol, following, partners = FIRST_CHILD, first_end, first
        elif second_start == word < second_end:
            symbol, following, partners = SECOND_CHILD, second_end, second
        row[SOURCE + size] = symbol
        if partners[1]:
            row[FIRST_LINKS + size] = work.places[partners[0]]
            row[LAST_LINKS + size] = work.places[partners[1] - 1]
        word, size = following, size + 1
    return count + 1


@subroutine
def _spell_loosely(work: _Work, count: int, spans: _Spans, linked: int, words: int) -> int:
    """Also with the unlinked target words at its edges. Several words need a link among them."""
    if words > 1 and not linked:
        return count
    low, high = wide(work.closed[spans[0], spans[1], 0]), wide(work.closed[spans[0], spans[1], 1])
    most = 1 if spans[3] else _LOOSE_WORDS
    for first in range(low, max(low - most, 0) - 1, -1):
        if first < low and work.back[first, 1]:
            break
        for last in range(high, min(high + most, len(work.target)) + 1):
            if last > high and work.back[last - 1, 1]:
                break
            count = _spell(work, count, spans, first, last)
    return count


@step
def _with_children(work: _Work, count: int, linked: Ints, start: int, end: int) -> int:
    """`linked` counts the linked source words before each position."""
    for left in range(start, min(start + READS, end)):
        for right in range(left + 1, end + (left > start)):
            if not work.closed[left, right, 1]:
                continue
            words = end - start - (right - left)
            links = linked[end] - linked[start] - (linked[right] - linked[left])
            if words < READS:
                count = _spell_loosely(work, count, (start, end, left, right, 0, 0), links, words)
            spare = READS - 2 - (left - start)
            for near in range(right + 1, min(right + spare + 1, end)):
                for far in range(max(near + 1, end - spare + near - right), end + 1):
                    if work.closed[near, far, 1]:
                        spans = (start, end, left, right, near, far)
                        own = links - (linked[far] - linked[near])
                        count = _spell_loosely(work, count, spans, own, words - (far - near))
    return count


@step
def _joins(work: _Work, count: int, start: int, end: int) -> int:
    whole = work.closed[start, end]
    for middle in range(start + 1, end):
        left, right = work.closed[start, middle], work.closed[middle, end]
        between = max(left[0], right[0]) - min(left[1], right[1])
        if left[1] and right[1] and between <= _JOIN_WORDS:
            spans = (start, end, start, middle, middle, end)
            count = _spell(work, count, spans, wide(whole[0]), wide(whole[1]))
    return count


@step
def _fingerprint(row: Ints, start: int, end: int) -> int:
    key = 0
    for column in range(start, end):
        key = (key + row[column] + 9) * -0x61C8864680B583EB
        key ^= key >> 31
    return key & (1 << 63) - 1


@step
def _kind(row: Ints) -> int:
    return (row[SOURCE + 1] != NONE) + (row[SPANS + 3] > 0) + (row[SPANS + 5] > 0)


@kernel
def find_occurrences(source: Ints, target: Ints, links: Ints, reach: int, rows: Ints) -> np.ndarray:
    """Fill `rows` as far as they go, and return a fingerprint for each.

    A production with both words and children spans `reach` source words at most.
    """
    onward, back, closed = project(links, len(source), len(target))
    work = _Work(source, target, onward, back, closed, np.empty(len(target), np.int32), rows)
    linked, count = np.zeros(len(source) + 1, np.int32), wide(0)
    for word in range(len(source)):
        linked[word + 1] = linked[word] + (onward[word, 1] > 0)
    for start in range(len(source)):
        if not onward[start, 1]:
            count = _spell(work, count, (start, start + 1, 0, 0, 0, 0), wide(0), wide(0))
        for end in range(start + 1, len(source) + 1):
            if closed[start, end, 1]:
                count = _joins(work, count, start, end)
                if end - start <= READS:
                    count = _spell_loosely(work, count, (start, end, 0, 0, 0, 0), wide(1), wide(1))
                if end - start <= reach:
                    count = _with_children(work, count, linked, start, end)
    prints = np.empty(count, np.int64)
    for number in range(count):
        prints[number] = _fingerprint(rows[number], SOURCE, TARGET) >> TARGET_BITS << TARGET_BITS
        prints[number] |= _fingerprint(rows[number], TARGET, FIRST_LINKS) >> 63 - TARGET_BITS
        prints[number] += _kind(rows[number]) - prints[number] % KINDS
    return prints
