"""Learning byte-pair encoding (Sennrich et al. 2016), with the same result as subword-nmt.

subword-nmt scans its table of pairs for every merge. Here a heap finds the best pair, and a merge
touches only the pairs beside it.
"""

import heapq
import sys
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

Pair = tuple[str, str]

END_OF_WORD = "</w>"
MIN_FREQUENCY = 2
# Merging takes time quadratic in a word's length, and nothing this long is a word.
MAX_WORD_CHARACTERS = 1000


def learn_merges(counts: Mapping[str, int], limit: int) -> list[Pair]:
    """Up to `limit` merges, the most frequent pair first; a tie goes to the greater pair."""
    table = _PairTable(counts)
    merges: list[Pair] = []
    while len(merges) < limit and (pair := table.pop_best()):
        table.merge(pair)
        merges.append(pair)
    return merges


def _descending(symbol: str) -> str:
    """A key that sorts symbols backwards, since heapq only pops the smallest."""
    return "".join(chr(sys.maxunicode - ord(letter)) for letter in symbol) + chr(sys.maxunicode)


class _PairTable:
    """The words as symbols, and how often and where each pair of symbols occurs."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        kept = [word for word in counts if 1 < len(word) <= MAX_WORD_CHARACTERS]
        self._words = [[*word[:-1], word[-1] + END_OF_WORD] for word in kept]
        self._weights = [counts[word] for word in kept]
        self._frequencies: defaultdict[Pair, int] = defaultdict(int)
        # May name a word twice, or one that has lost the pair: merging there changes nothing.
        self._places: defaultdict[Pair, list[int]] = defaultdict(list)
        self._heap: list[tuple[int, str, str, Pair]] = []
        self._sort_key = cache(_descending)
        for place, symbols in enumerate(self._words):
            for pair in zip(symbols, symbols[1:], strict=False):
                self._frequencies[pair] += self._weights[place]
                self._places[pair].append(place)
        for pair in self._frequencies:
            self._offer(pair)

    def _offer(self, pair: Pair) -> None:
        frequency = self._frequencies[pair]
        if frequency >= MIN_FREQUENCY:
            entry = (-frequency, self._sort_key(pair[0]), self._sort_key(pair[1]), pair)
            heapq.heappush(self._heap, entry)

    def pop_best(self) -> Pair | None:
        """Entries are not updated when a pair gets rarer, but put back when they surface."""
        while self._heap:
            negated, _, _, pair = heapq.heappop(self._heap)
            if self._frequencies[pair] == -negated:
                return pair
            self._offer(pair)
        return None

    def merge(self, pair: Pair) -> None:
        first, second = pair
        joined = first + second
        gained: set[Pair] = set()

        def replace(old: Pair, new: Pair, place: int) -> None:
            self._frequencies[old] -= self._weights[place]
            self._frequencies[new] += self._weights[place]
            self._places[new].append(place)
            gained.add(new)

        for place in self._places.pop(pair):
            symbols = self._words[place]
            at = 0
            while at < len(symbols) - 1:
                if symbols[at] == first and symbols[at + 1] == second:
                    symbols[at : at + 2] = [joined]
                    if at > 0:
                        before = symbols[at - 1]
                        replace((before, first), (before, joined), place)
                    if at + 1 < len(symbols):
                        after = symbols[at + 1]
                        replace((second, after), (joined, after), place)
                at += 1
        self._frequencies[pair] = 0
        for new in gained:
            self._offer(new)
