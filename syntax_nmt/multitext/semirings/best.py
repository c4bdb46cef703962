"""The Viterbi semiring: the best derivation, and all derivations from the best on."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.chart.search import Forest
from syntax_nmt.multitext.grammars.tables import NONE, Floats, Ints
from syntax_nmt.multitext.semirings.passes import finite_values, log_values


def best_score(forest: Forest) -> float:
    """The log weight of the best derivation."""
    return float(log_values(forest, True)[forest.root]) if forest.has_parse else -math.inf


@dataclass(frozen=True)
class Derivation:
    score: float  # the log weight
    productions: Ints  # in pre-order, first children first


@kernel
def best_edges(edges: Records, values: Floats) -> Ints:
    """A best edge of each item. Children get theirs first, so that no tie leads round a cycle."""
    chosen = np.full(len(values), NONE, np.int32)
    chosen[NONE] = 0
    is_growing = True
    while is_growing:
        is_growing = False
        for number, edge in enumerate(edges):
            if chosen[edge.head] != NONE or NONE in (chosen[edge.first], chosen[edge.second]):
                continue
            if edge.weight + values[edge.first] + values[edge.second] >= values[edge.head]:
                chosen[edge.head], is_growing = number, True
    return chosen


@kernel
def _follow(edges: Records, chosen: Ints, root: int) -> Ints:
    productions, pending = [], [edges[chosen[root]].first]
    while pending:
        item = pending.pop()
        if item != NONE:
            edge = edges[chosen[item]]
            productions.append(edge.production)
            pending.append(edge.second)
            pending.append(edge.first)
    return np.array(productions)


def viterbi(forest: Forest) -> Derivation | None:
    """The best derivation, if there is any."""
    if not forest.has_parse:
        return None
    values = finite_values(forest, True)
    productions = _follow(forest.edges, best_edges(forest.edges, values), forest.root)
    return Derivation(float(values[forest.root]), productions)


@kernel
def _through_edges(edges: Records, values: Floats, chosen: Ints, count: int) -> tuple:
    root = len(values) - 2
    outside, above = np.full(len(values), -np.inf), np.full(len(values), NONE, np.int32)
    outside[root], merits = 0, np.empty(len(edges))
    for number in range(len(edges) - 1, -1, -1):
        edge = edges[number]
        merit = outside[edge.head] + edge.weight + values[edge.first] + values[edge.second]
        for child in (edge.first, edge.second):
            if child != NONE and merit - values[child] > outside[child]:
                outside[child], above[child] = merit - values[child], number
        # An item's best edge gives the same derivation as the edge above it.
        merits[number] = merit if chosen[edge.head] != number or edge.head == root else -np.inf
    best = np.argsort(-merits)[:count]
    best = best[merits[best] > -np.inf]
    productions, bounds, taken = [np.int32(0)][:0], np.zeros(len(best) + 1, np.int32), chosen.copy()
    for row, first in enumerate(best):
        for is_undoing in (False, True):
            number = first
            while number != NONE:
                head = edges[number].head
                taken[head], number = chosen[head] if is_undoing else number, above[head]
            if not is_undoing:
                productions.extend(_follow(edges, taken, root))
        bounds[row + 1] = len(productions)
    return np.array(productions), bounds, merits[best]


def best_through_edges(forest: Forest, count: int) -> tuple[Ints, Ints, Floats]:
    """A quick and varied n-best list for a forest without loops: the best derivation that uses
    each edge. Returns their productions end to end, where each starts, and their scores.
    """
    values = finite_values(forest, True)
    return _through_edges(forest.edges, values, best_edges(forest.edges, values), count)


class _Choices:
    """The edges of each item, from the best on, with how much each loses against the best."""

    def __init__(self, forest: Forest, values: Floats) -> None:
        edges = self._edges = forest.edges
        scores = edges["weight"] + values[edges["first"]] + values[edges["second"]]
        with np.errstate(invalid="ignore"):
            self._losses = values[edges["head"]] - scores
        self._best = best_edges(edges, values)
        self._by_head = np.argsort(edges["head"], kind="stable")
        self._bounds = np.concatenate([[0], np.cumsum(np.bincount(edges["head"]))])
        self._known: dict[int, list[tuple[float, int, int, int]]] = {}

    def of(self, item: int) -> list[tuple[float, int, int, int]]:
        """(loss, production, first child, second child)"""
        if item not in self._known:
            numbers = self._by_head[self._bounds[item] : self._bounds[item + 1]]
            numbers = numbers[np.lexsort((self._losses[numbers], numbers != self._best[item]))]
            fields = (
                self._edges[name][numbers].tolist() for name in ("production", "first", "second")
            )
            self._known[item] = list(zip(self._losses[numbers].tolist(), *fields, strict=True))
        return self._known[item]


def k_best(forest: Forest) -> Iterator[Derivation]:
    """All derivations, from the best on, each made when it is asked for (Lawler 1972).

    A derivation is the rank of the edge taken at each step in pre-order, with trailing zeros left
    out. Its successors raise its last rank, or one of those zeros.
    """
    if not forest.has_parse:
        return
    values = finite_values(forest, True)
    choices = _Choices(forest, values)
    queue: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    while queue:
        loss, ranks = heapq.heappop(queue)
        taken: list[int] = []
        productions, pending = [], [forest.root]
        while pending:
            options = choices.of(pending.pop())
            rank = ranks[len(taken)] if len(taken) < len(ranks) else 0
            own_loss, production, first, second = options[rank]
            if len(taken) >= len(ranks) - 1 and rank + 1 < len(options):
                heapq.heappush(queue, (loss - own_loss + options[rank + 1][0], (*taken, rank + 1)))
            taken.append(rank)
            productions.append(production)
            pending += [child for child in (second, first) if child != NONE]
        yield Derivation(float(values[forest.root]) - loss, np.array(productions[1:], np.int32))
