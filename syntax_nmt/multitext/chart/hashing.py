"""A hash table from pairs of small numbers to numbers, for tries and word pairs."""

import numpy as np
from numpy.typing import NDArray

from syntax_nmt.multitext.chart.compiling import kernel, step, wide
from syntax_nmt.multitext.grammars.tables import NONE

PAIR = np.dtype([("first", "i4"), ("second", "i4"), ("value", "i4")])
PairTable = NDArray[np.void]


@step
def scatter(key: int) -> int:
    """Fibonacci hashing: 32 well mixed bits."""
    return ((key ^ (key >> 29)) * -0x61C8864680B583EB >> 32) & 0xFFFFFFFF


@step
def _place(table: PairTable, first: int, second: int) -> int:
    """Where the pair is, or else the free place where it belongs."""
    place = scatter((first << 32) + second) * len(table) >> 32
    while table[place].value != NONE and (
        table[place].first != first or table[place].second != second
    ):
        place = place + 1 if place + 1 < len(table) else 0
    return place


@step
def look_up(table: PairTable, first: int, second: int) -> int:
    """The pair's value, or NONE."""
    return table[_place(table, wide(first), wide(second))].value


@kernel
def _fill(table: PairTable, firsts: np.ndarray, seconds: np.ndarray, first_value: int) -> None:
    for number in range(len(firsts)):
        entry = table[_place(table, firsts[number], seconds[number])]
        entry.first, entry.second = firsts[number], seconds[number]
        entry.value = first_value + number


def pair_table(firsts: np.ndarray, seconds: np.ndarray, first_value: int = 0) -> PairTable:
    """A table that numbers distinct pairs in their order, from `first_value` on."""
    table = np.full(3 * (2 * len(firsts) + 1), NONE, np.int32).view(PAIR)
    _fill(table, firsts.astype(np.int64), seconds.astype(np.int64), first_value)
    return table


def pack(firsts: np.ndarray, seconds: np.ndarray) -> NDArray[np.int64]:
    """Pairs as single numbers that sort as the pairs do."""
    return (firsts.astype(np.int64) << 32) | seconds


def unpack(keys: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)
