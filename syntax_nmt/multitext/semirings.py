"""The semirings, each a pass over a forest. Weights are logarithms, so nothing underflows.

The Boolean semiring needs no pass: it is `Forest.has_parse`.
"""

import heapq
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.chart.search import Forest
from syntax_nmt.multitext.grammars.tables import NONE, Floats, Ints

Operation = Callable[[Any, Any], Any]
# A value that a cycle still raises after this many sweeps is infinite.
_MAX_SWEEPS = 20_000


class _Pass(NamedTuple):
    """One evaluation of a forest. `values` holds one in its last place, for children of NONE."""

    edges: Any
    weights: Any
    values: Any
    zero: Any


@register_jitable(_nrt=False)
def _add_edges(run: _Pass, numbers: range, sums: Any, plus: Operation, times: Operation) -> None:
    for number in numbers:
        edge = run.edges[number]
        first, second = run.values[edge["first"]], run.values[edge["second"]]
        if first != run.zero and second != run.zero:
            term = times(times(run.weights[number], first), second)
            sums[edge["head"]] = plus(sums[edge["head"]], term)


@register_jitable
def _evaluate(run: _Pass, strata: Records, plus: Operation, times: Operation) -> None:
    """The value of every item, in any semiring. This runs both compiled and as plain Python."""
    values, ground, sums = run.values, run.values.copy(), run.values.copy()
    for stratum in strata:
        items = range(stratum["first_item"], stratum["last_item"])
        loops = range(stratum["first_loop"], stratum["last_edge"])
        _add_edges(run, range(stratum["first_edge"], stratum["first_loop"]), ground, plus, times)
        for item in items:
            values[item] = ground[item]
        sweeps, is_rising = 0, len(loops) > 0
        while is_rising:
            for item in items:
                sums[item] = ground[item]
            _add_edges(run, loops, sums, plus, times)
            sweeps, is_rising = sweeps + 1, False
            for item in items:
                if sums[item] > values[item]:
                    values[item] = sums[item] if sweeps < _MAX_SWEEPS else math.inf
                    is_rising = True


@register_jitable
def _log_times(first: float, second: float) -> float:
    return first + second


@register_jitable
def _larger(first: float, second: float) -> float:
    return max(first, second)


@register_jitable
def _log_plus(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high if low == -math.inf or high == math.inf else high + math.log1p(math.exp(low - high))


@kernel
def _log_values(edges: Records, strata: Records, weights: Floats, best_only: bool) -> Floats:
    values = np.full(strata[-1].last_item + 1, -np.inf)
    values[NONE] = 0
    if best_only:
        _evaluate(_Pass(edges, weights, values, -np.inf), strata, _larger, _log_times)
    else:
        _evaluate(_Pass(edges, weights, values, -np.inf), strata, _log_plus, _log_times)
    return values


def _values(forest: Forest, best_only: bool) -> Floats:
    return _log_values(forest.edges, forest.strata, forest.edges["weight"].copy(), best_only)


def inside(forest: Forest) -> float:
    """The log of the total weight of all derivations."""
    return float(_values(forest, False)[forest.root]) if forest.has_parse else -math.inf


def best_score(forest: Forest) -> float:
    """The log weight of the best derivation."""
    return float(_values(forest, True)[forest.root]) if forest.has_parse else -math.inf


def count(forest: Forest) -> int | float:
    """The exact number of derivations, or infinity if they can go round a cycle."""
    if not forest.has_parse:
        return 0
    logs = _log_values(forest.edges, forest.strata, np.zeros(len(forest.edges)), False)
    if logs[forest.root] == math.inf:
        return math.inf
    if logs[forest.root] < math.log(1e9):
        return round(math.exp(logs[forest.root]))
    # Beyond what floats count exactly. Cycles that no parse uses are weighted zero.
    weights = np.isfinite(logs[forest.edges["head"]]).astype(int).tolist()
    values = [0] * (len(logs) - 1) + [1]
    _evaluate(_Pass(forest.edges, weights, values, 0), forest.strata, operator.add, operator.mul)
    return values[forest.root]


@dataclass(frozen=True)
class Derivation:
    score: float  # the log weight
    productions: Ints  # in pre-order, first children first


def _finite_values(forest: Forest, best_only: bool) -> Floats:
    values = _values(forest, best_only)
    if values[forest.root] == math.inf:
        raise InputError(
            "a cycle of productions that cover no new words makes the weight infinite. "
            "Give the cycle a weight below 1."
        )
    return values


@kernel
def _best_edges(edges: Records, values: Floats) -> Ints:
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
    values = _finite_values(forest, True)
    productions = _follow(forest.edges, _best_edges(forest.edges, values), forest.root)
    return Derivation(float(values[forest.root]), productions)


class _Choices:
    """The edges of each item, from the best on, with how much each loses against the best."""

    def __init__(self, forest: Forest, values: Floats) -> None:
        edges = self._edges = forest.edges
        scores = edges["weight"] + values[edges["first"]] + values[edges["second"]]
        with np.errstate(invalid="ignore"):
            self._losses = values[edges["head"]] - scores
        self._best = _best_edges(edges, values)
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
    values = _finite_values(forest, True)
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


@dataclass(frozen=True)
class Expectation:
    """How often a derivation uses each production, on average. A production may be listed twice."""

    log_weight: float  # of all derivations
    productions: Ints
    counts: Floats


@kernel
def _flow_through(
    edges: Records, values: Floats, leaving: Floats, arriving: Floats, flows: Floats
) -> None:
    """Share what leaves each item among its edges, by their part in its inside weight."""
    for number, edge in enumerate(edges):
        if leaving[edge.head] > 0:
            share = edge.weight + values[edge.first] + values[edge.second] - values[edge.head]
            flow = leaving[edge.head] * math.exp(share)
            flows[number] += flow
            arriving[edge.first] += flow
            arriving[edge.second] += flow


@kernel
def _edge_flows(edges: Records, strata: Records, values: Floats, root: int) -> Floats:
    """The outside pass, as a unit of probability that flows down from the root."""
    flows = np.zeros(len(edges))
    arriving, leaving = np.zeros(len(values)), np.zeros(len(values))
    arriving[root] = 1
    for stratum in strata[::-1]:
        here = slice(stratum.first_edge, stratum.last_edge)
        is_flowing = True
        while is_flowing:
            is_flowing = False
            for item in range(stratum.first_item, stratum.last_item):
                leaving[item], arriving[item] = arriving[item], 0
                is_flowing |= leaving[item] > 1e-15
            if is_flowing:
                _flow_through(edges[here], values, leaving, arriving, flows[here])
    return flows


def expected_counts(forest: Forest) -> Expectation | None:
    """The expectation semiring (Eisner 2002), computed as inside and outside."""
    if not forest.has_parse:
        return None
    values = _finite_values(forest, False)
    below_root = forest.strata[-1]["first_edge"]
    flows = _edge_flows(forest.edges, forest.strata, values, forest.root)[:below_root]
    used = np.flatnonzero(flows)
    return Expectation(float(values[forest.root]), forest.edges["production"][used], flows[used])
