"""The span pairs of a multitreebank that can be terminal productions.

Where words keep their order, a multitree's bracketing is arbitrary. So this takes the nodes of
all multitrees with the same links: the span pairs that no link leaves.
"""

from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.grammars.tables import NONE, Ints

MAX_PHRASE_WORDS = 4

# One occurrence of a span pair. Equal words give equal fingerprints.
OCCURRENCE = np.dtype(
    [
        ("fingerprint", "i8"),
        ("source_start", "i4"),
        ("target_start", "i4"),
        ("source_words", "i1"),
        ("target_words", "i1"),
        ("is_block", "?"),  # one word and all that it is linked to
    ]
)


class LinkedText(NamedTuple):
    """One side of a corpus, with NONE around each sentence."""

    words: Ints
    first_link: Ints  # for each word, a position in the other side; NONE if it has no link
    last_link: Ints

    @classmethod
    def of(cls, words: Ints, links: np.ndarray) -> "LinkedText":
        """`links` is [links, 2]: a position in this side, and one in the other."""
        first, last = np.full(len(words), 2**31 - 1, np.int32), np.full(len(words), NONE, np.int32)
        np.minimum.at(first, links[:, 0], links[:, 1].astype(np.int32))
        np.maximum.at(last, links[:, 0], links[:, 1].astype(np.int32))
        return cls(words, np.minimum(first, last), last)


@step
def _fingerprint(seed: int, words: Ints, start: int, end: int) -> int:
    for position in range(start, end):
        seed = (seed + words[position] + 1) * -0x61C8864680B583EB
        seed ^= seed >> 31
    return seed * 0x2545F4914F6CDD1D


@step
def _links_stay_within(text: LinkedText, start: int, end: int, low: int, high: int) -> bool:
    for position in range(start, end):
        if text.first_link[position] != NONE and not (
            low <= text.first_link[position] and text.last_link[position] < high
        ):
            return False
    return True


@step
def _is_free(text: LinkedText, position: int) -> bool:
    return text.words[position] != NONE and text.first_link[position] == NONE


@kernel
def find_span_pairs(source: LinkedText, target: LinkedText, found: Records) -> int:
    """Fill `found` as far as it goes, and return how many there are.

    A span may take in one unlinked target word at either edge, and any unlinked source words.
    """
    count = 0
    for start in range(len(source.words)):
        low, high = len(target.words), 0
        for end in range(start + 1, start + MAX_PHRASE_WORDS + 1):
            if source.words[end - 1] == NONE:
                break
            if source.first_link[end - 1] != NONE:
                low = min(low, source.first_link[end - 1])
                high = max(high, source.last_link[end - 1] + 1)
            if not 0 < high - low <= MAX_PHRASE_WORDS:
                continue
            if not _links_stay_within(target, low, high, start, end):
                continue
            is_tight = not (_is_free(source, start) or _is_free(source, end - 1))
            seed = _fingerprint(0, source.words, start, end)
            for first in range(low - _is_free(target, low - 1), low + 1):
                for last in range(high, high + _is_free(target, high) + 1):
                    if last - first > MAX_PHRASE_WORDS:
                        continue
                    if count < len(found):
                        pair = found[count]
                        pair.fingerprint = _fingerprint(seed, target.words, first, last)
                        pair.source_start, pair.source_words = start, end - start
                        pair.target_start, pair.target_words = first, last - first
                        is_exact = is_tight and last - first == high - low
                        pair.is_block = is_exact and min(end - start, last - first) == 1
                    count += 1
    return count


def phrases_at(words: Ints, starts: Ints, lengths: np.ndarray) -> Ints:
    """Rows of words, padded with NONE."""
    offsets = np.arange(MAX_PHRASE_WORDS)
    rows = words.take(starts[:, None] + offsets, mode="clip")
    return np.where(offsets < lengths[:, None], rows, np.int32(NONE))


def one_word_phrases(words: np.ndarray, sides: list[int]) -> list[Ints]:
    """The two sides of productions that have one of these words on each of `sides`."""
    phrases = np.full((2, len(words), MAX_PHRASE_WORDS), NONE, np.int32)
    phrases[sides, :, 0] = words
    return list(phrases)
