"""The table of productions for one direction, counted from an aligned corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.hashing import PairTable, look_up, pair_table
from syntax_nmt.multitext.grammars.tables import FIRST_CHILD, NONE, SECOND_CHILD, Ints
from syntax_nmt.multitext.lexicalized.classifier import Choices
from syntax_nmt.multitext.lexicalized.extraction import (
    COLUMNS,
    FIRST_LINKS,
    KINDS,
    READS,
    SPANS,
    TARGET,
    TARGET_BITS,
    find_occurrences,
)
from syntax_nmt.multitext.training.lexical import LinkedPair, lexical_weights
from syntax_nmt.multitext.workers import Workers

# The rivals kept for one source side: with words alone, with children too, and for the join.
PHRASE_OPTIONS, GAPPED_OPTIONS, JOIN_OPTIONS = 20, 10, 24
# Beyond this many, productions that only one sentence pair has are left out, the complex first.
MAX_PRODUCTIONS = 2_000_000
_LARGE_CORPUS = 500_000  # words
_CHUNK = 1000  # sentence pairs
_MAX_OCCURRENCES = 1 << 15  # in one pair
# Keeping and swapping are always there. These pairs are of unknown words, whose productions go.
_PLAIN_JOINS = [
    LinkedPair(np.zeros(2, np.int32), np.zeros(2, np.int32), np.array(links, np.int32))
    for links in ([(0, 0), (1, 1)], [(0, 1), (1, 0)])
]


@dataclass(frozen=True)
class Productions:
    """Sorted by their source sides, and rivals from the most frequent on. NONE pads the rows."""

    sources: Ints  # [productions, symbols]: words, FIRST_CHILD and SECOND_CHILD
    targets: Ints
    links: np.ndarray  # [productions, first or last, source symbol]: places in the target
    # [productions, 5]: the sentence pairs that have it, and that have its source side; its log
    # probability given its target side; and its lexical weights, onward and back.
    scores: Singles

    def patterns(self) -> np.ndarray:
        """For each production, the number of its source side."""
        return np.insert((self.sources[1:] != self.sources[:-1]).any(axis=1), 0, False).cumsum()

    def choices(self) -> Choices:
        return Choices.of(self.patterns(), np.arange(len(self.sources)), self.scores[:, 0])


class Extractor:
    """Finds the occurrences in one pair after another, each time in the same memory."""

    def __init__(self, reach: int) -> None:
        self._reach, self._rows = reach, np.empty((_MAX_OCCURRENCES, COLUMNS), np.int32)

    def __call__(self, pair: LinkedPair) -> tuple[Ints, np.ndarray]:
        prints = find_occurrences(*pair, self._reach, self._rows)
        return self._rows[: len(prints)], prints


@dataclass(frozen=True)
class Counted:
    """The productions, and what finds them in the corpus again."""

    productions: Productions
    reach: int
    numbers: PairTable  # by the halves of a fingerprint


@kernel
def find_numbers(table: PairTable, prints: np.ndarray) -> Ints:
    numbers = np.empty(len(prints), np.int32)
    for place, fingerprint in enumerate(prints):
        numbers[place] = look_up(table, fingerprint >> 31 & 0x7FFFFFFF, fingerprint & 0x7FFFFFFF)
    return numbers


def _table(prints: np.ndarray) -> PairTable:
    return pair_table(prints >> 31 & 0x7FFFFFFF, prints & 0x7FFFFFFF)


def _distinct_prints(reach: int, pairs: Sequence[LinkedPair]) -> np.ndarray:
    """A production counts once in a pair, however many spans its children could have."""
    extract, found = Extractor(reach), []
    for pair in pairs:
        prints = np.sort(extract(pair)[1])
        found += [prints[:1], prints[1:][prints[1:] != prints[:-1]]]
    return np.concatenate(found)


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts, and its length."""
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    return starts, np.diff(starts, append=len(values))


def ranks_in_runs(groups: np.ndarray) -> np.ndarray:
    """The place of each entry in its run."""
    starts, sizes = _runs(groups)
    return np.arange(len(groups)) - starts.repeat(sizes)


def _frequent(prints: np.ndarray, complete: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Of sorted fingerprints, a share at a time: the best rivals, their counts and their totals.

    Only of the first `complete` kinds are those kept that occur once.
    """
    cuts = [0, *prints.searchsorted(np.arange(1, 64) << 57), len(prints)]
    for part in (prints[start:end] for start, end in pairwise(cuts) if start < end):
        starts, counts = _runs(part)
        _, sizes = _runs(part >> TARGET_BITS)
        totals = sizes.repeat(sizes)[starts]
        kept = np.flatnonzero((counts > 1) | (part[starts] % KINDS < complete))
        kept = kept[np.lexsort((-counts[kept], part[starts[kept]] >> TARGET_BITS))]
        kept = (
            kept[ranks_in_runs(part[starts[kept]] >> TARGET_BITS) < JOIN_OPTIONS]
            if len(kept)
            else kept
        )
        yield part[starts[kept]], counts[kept], totals[kept]


def _choose(chunks: list[Sequence[LinkedPair]], reach: int, workers: Workers) -> list[np.ndarray]:
    """The fingerprints to keep, with their counts and those of their source sides."""
    found = list(workers.map(partial(_distinct_prints, reach), chunks, "counting productions", 1))
    prints, end = np.empty(sum(map(len, found)), np.int64), 0
    while found:  # one by one, so that they are never all in memory twice
        start, end = end, end + len(found[-1])
        prints[start:end] = found.pop()
    prints.sort()
    shares = np.array_split(prints, 64)
    sizes = sum(np.bincount(x[1:][x[1:] != x[:-1]] % KINDS, minlength=KINDS) for x in shares)
    complete = max(int((np.cumsum(sizes) <= MAX_PRODUCTIONS).sum()), 1)
    return [np.concatenate(column) for column in zip(*_frequent(prints, complete), strict=True)]


@kernel
def _note_new(table: PairTable, prints: np.ndarray, rows: Ints, spelt: Ints) -> None:
    for place, number in enumerate(find_numbers(table, prints)):
        if number != NONE and spelt[number, 0] == NONE:
            for column in range(SPANS):
                spelt[number, column] = rows[place, column]


def _spell(pairs: Sequence[LinkedPair], reach: int, prints: np.ndarray) -> Ints:
    """The symbols and links of each fingerprint, from its first occurrence."""
    extract, table = Extractor(reach), _table(prints)
    spelt = np.full((len(prints), SPANS), NONE, np.int32)
    for pair in pairs:
        rows, own = extract(pair)
        _note_new(table, own, rows, spelt)
    return spelt


def _kinds(rows: Ints) -> np.ndarray:
    """Numbers that are equal for equal rows, and sort as the rows do."""
    kinds = np.zeros(len(rows), np.int64)
    for column in (rows - SECOND_CHILD).T:
        size = int(column.max()) + 1
        if int(kinds.max()) * size >= 1 << 62:
            kinds = np.unique(kinds, return_inverse=True)[1]
        kinds = kinds * size + column
    return np.unique(kinds, return_inverse=True)[1]


def count_productions(pairs: Sequence[LinkedPair], workers: Workers) -> Counted:
    reach = 10 if sum(len(pair.source) for pair in pairs) < _LARGE_CORPUS else 6
    joins = [pair for pair in _PLAIN_JOINS for _ in range(2)]
    chunks = [joins, *(pairs[start : start + _CHUNK] for start in range(0, len(pairs), _CHUNK))]
    prints, counts, totals = _choose(chunks, reach, workers)
    spelt = _spell([*joins, *pairs], reach, prints)

    sources, targets = spelt[:, :TARGET], spelt[:, TARGET:FIRST_LINKS]
    patterns, outputs = _kinds(sources), _kinds(np.maximum(targets, FIRST_CHILD))
    given_target = np.log(counts / np.bincount(outputs, counts)[outputs])
    order = np.lexsort((-counts, patterns))
    is_join, has_gap = sources.max(axis=1) < 0, sources.min(axis=1) < NONE
    options = np.where(is_join, JOIN_OPTIONS, np.where(has_gap, GAPPED_OPTIONS, PHRASE_OPTIONS))
    order = order[
        (ranks_in_runs(patterns[order]) < options[order]) & (sources[order] != 0).all(axis=1)
    ]

    sources, targets = sources[order], targets[order]
    lexical = lexical_weights(pairs, [sources, targets])
    scores = np.column_stack([counts[order], totals[order], given_target[order], lexical])
    links = spelt[order, FIRST_LINKS:].reshape(-1, 2, READS).astype(np.int8)
    productions = Productions(sources, targets, links, scores.astype(np.float32))
    return Counted(productions, reach, _table(prints[order]))
