"""Running the chart parser: its memory, its constraints and its result."""

import math
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart import records
from syntax_nmt.multitext.chart.deduction import deduce
from syntax_nmt.multitext.chart.inference import Job
from syntax_nmt.multitext.chart.outside import estimate_outside, with_gaps
from syntax_nmt.multitext.chart.records import EXACT, Beam, Chart, ChartFull, Guide, Records, Rules
from syntax_nmt.multitext.chart.scanning import repacked, spans_of
from syntax_nmt.multitext.chart.states import STATELESS, States
from syntax_nmt.multitext.grammars.tables import NONE, Floats

Span = tuple[int, int]

# Inferences in one chart, at about 60 bytes each.
MAX_INFERENCES = 1 << 25
_FIRST_CAPACITY = 1 << 19
# Over all inputs of one search. The estimates and a tree's constraint are quadratic in it.
MAX_WORDS = 4000


class TooLarge(InputError):
    """A multitext is too long, or its chart too large, for the search that was asked for."""


@dataclass(frozen=True)
class Brackets:
    """The spans of a tree over one input, which no item may cross."""

    spans: Iterable[Span]
    input: int = 0

    def crossing(self, length: int) -> NDArray[np.bool_]:
        """[start, end]: whether that span overlaps a bracket and neither holds the other."""
        crosses = np.zeros((length + 1, length + 1), np.bool_)
        for start, end in self.spans:
            if end - start > 1:
                crosses[:start, start + 1 : end] = True
                crosses[start + 1 : end, end + 1 :] = True
        return crosses


@dataclass(frozen=True)
class Forest:
    """Every derivation that a search kept, packed. Each semiring is a pass over it."""

    edges: Records
    strata: Records
    root: int  # the last item, over all full parses; NONE if there are none
    pieces: Records  # if there are none, the items that were found

    @property
    def has_parse(self) -> bool:
        """The value of the Boolean semiring: the chart holds only items that can be derived."""
        return self.root != NONE


class _Memory(threading.local):
    """One thread's chart, reused from search to search. Pages cost nothing until written."""

    def __init__(self) -> None:
        self.hashes = np.empty((2, 1 << 20), np.int32)
        self.resize(_FIRST_CAPACITY)

    def resize(self, capacity: int) -> None:
        self.capacity = capacity
        self.items = np.empty(capacity // 2, records.ITEM)
        self.waiting = np.empty(capacity, records.WAITING)
        self.proposals = np.empty(capacity, records.PROPOSAL)
        self.heap = np.empty(capacity, records.RANKED)
        self.edges = np.empty(capacity, records.EDGE)

    def chart(self, buckets: int, expected_items: int, limit: int) -> Chart:
        # Hash tables are cleared for each search, so they are no larger than it needs.
        hashes = 1 << min(expected_items.bit_length() + 3, 20)
        return Chart(
            items=self.items,
            item_hashes=self.hashes[0, : hashes >> 2],
            waiting=self.waiting,
            waiting_hashes=self.hashes[1, :hashes],
            proposals=self.proposals[:limit],
            heap=self.heap,
            buckets=np.empty(buckets, records.BUCKET),
            edges=self.edges,
            strata=np.empty(buckets + 1, records.STRATUM),
            used=np.empty(1, records.USED),
        )


_memory = _Memory()
_UNCONSTRAINED = np.zeros((0, 0), np.bool_)
_NO_AXIOMS, _NO_FRAMES = np.zeros(0, records.AXIOM), np.zeros(0, records.FRAME)
_NO_RULES = Rules(
    rules=np.zeros(0, records.RULE),
    roles=np.zeros(0, records.ROLE),
    first_role=np.zeros(2, np.int32),
    is_goal=np.ones(1, np.bool_),
    promise=np.zeros(1),
)


def check_lengths(lengths: Sequence[int]) -> None:
    """Refuse a multitext whose positions the chart cannot hold."""
    longest = min(MAX_WORDS // len(lengths), (1 << records.field_bits(len(lengths))) - 1)
    if max(lengths) > longest:
        raise TooLarge(
            f"a text has {max(lengths)} words; here the limit is {longest}. Split it up."
        )


def search(
    axioms: Records,
    rules: Rules,
    lengths: Sequence[int],
    beam: Beam = EXACT,
    *,
    states: States = STATELESS,
    brackets: Brackets | None = None,
    outside: tuple[Floats, Floats] | None = None,
    limit: int = MAX_INFERENCES,
) -> Forest:
    """Parse a multitext, given its axioms. Raises TooLarge beyond `limit` inferences.

    `outside` replaces the general estimates, Guide.before and Guide.after.
    """
    inputs, has_gaps = len(lengths), len(rules.layouts) > 0
    fields = list(lengths) * (1 + has_gaps)
    check_lengths(fields)
    sizes, bits = np.array(lengths, np.int64), records.field_bits(len(fields))
    if has_gaps:
        axioms = repacked(axioms, inputs, len(fields))
    before, after = outside or (with_gaps if has_gaps else estimate_outside)(axioms, sizes, bits)
    if brackets is None:
        guide = Guide(sizes, bits, before, after, NONE, _UNCONSTRAINED)
    else:
        crosses = brackets.crossing(lengths[brackets.input])
        guide = Guide(sizes, bits, before, after, brackets.input, crosses)

    buckets = (lengths[0] + 1) ** 2 if len(fields) == 1 else sum(lengths) + 1
    cells = math.prod((length + 1) ** 2 for length in fields) >> len(fields)
    expected_items = len(axioms) + min(buckets * beam.size, cells * min(len(rules.is_goal), 128))
    job = Job(axioms, rules, _NO_FRAMES, states, guide, beam)
    forest = _run(job, buckets, expected_items, limit)
    if not has_gaps:
        return forest
    is_whole = ~spans_of(forest.pieces, len(fields))[:, inputs:].any(axis=(1, 2))
    return replace(forest, pieces=repacked(forest.pieces[is_whole], len(fields), inputs))


def search_frames(frames: Records, length: int, beam: Beam, states: States) -> Forest:
    """Parse one text by its frames. The forest names a production by the number of its frame."""
    unused = np.zeros((0, 0, 0))
    guide = Guide(np.array([length]), records.field_bits(1), unused, unused, NONE, _UNCONSTRAINED)
    buckets = (length + 1) ** 2
    job = Job(_NO_AXIOMS, _NO_RULES, frames, states, guide, beam)
    return _run(job, buckets, buckets * min(beam.size, 8), MAX_INFERENCES)


def _run(job: Job, buckets: int, expected_items: int, limit: int) -> Forest:
    job = job._replace(beam=Beam(job.beam.size, *map(float, job.beam[1:])))
    while True:
        chart = _memory.chart(buckets, expected_items, limit)
        try:
            root = deduce(job, chart)
            break
        except ChartFull:
            if _memory.capacity >= limit:
                raise TooLarge(
                    f"the search needs over {limit:,} inferences. Give it a narrower beam."
                ) from None
            _memory.resize(4 * _memory.capacity)
    items, _, _, edges, strata = chart.used[0].item()
    return Forest(
        edges=_copy(chart.edges[:edges]),
        strata=chart.strata[:strata],
        root=root,
        pieces=_copy(chart.items[: items if root == NONE else 0]),
    )


def _copy(rows: Records) -> Records:
    """numpy copies records field by field, but bytes at the speed of memory."""
    return rows.view(np.uint8).copy().view(rows.dtype)
