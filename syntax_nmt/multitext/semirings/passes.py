"""The one pass over a forest that every semiring makes, and its compiled forms for log weights."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.chart.search import Forest
from syntax_nmt.multitext.grammars.tables import NONE, Floats
from syntax_nmt.multitext.semirings.cycles import QUICK_SWEEPS, solve_sums

Operation = Callable[[Any, Any], Any]


class Pass(NamedTuple):
    """One evaluation of a forest. `values` holds one in its last place, for children of NONE."""

    edges: Any
    weights: Any
    values: Any
    ground: Any  # what each item has from earlier strata alone
    sums: Any
    zero: Any
    sweeps: int  # how often to go round the cycles of a stratum


@register_jitable(_nrt=False)
def _add_edges(run: Pass, numbers: range, sums: Any, plus: Operation, times: Operation) -> None:
    for number in numbers:
        edge = run.edges[number]
        first, second = run.values[edge["first"]], run.values[edge["second"]]
        if first != run.zero and second != run.zero:
            term = times(times(run.weights[number], first), second)
            sums[edge["head"]] = plus(sums[edge["head"]], term)


@register_jitable
def sweep(run: Pass, strata: Records, plus: Operation, times: Operation, equal: Operation) -> int:
    """The value of every item, in any semiring. This runs both compiled and as plain Python.

    It stops at a stratum whose cycles do not settle, and returns its number; else NONE.
    """
    values, ground, sums = run.values, run.ground, run.sums
    for number, stratum in enumerate(strata):
        items = range(stratum["first_item"], stratum["last_item"])
        loops = range(stratum["first_loop"], stratum["last_edge"])
        _add_edges(run, range(stratum["first_edge"], stratum["first_loop"]), ground, plus, times)
        for item in items:
            values[item] = ground[item]
        sweeps, is_settled = 0, len(loops) == 0
        while not is_settled:
            if sweeps > run.sweeps + len(items):
                return number
            for item in items:
                sums[item] = ground[item]
            _add_edges(run, loops, sums, plus, times)
            sweeps, is_settled = sweeps + 1, True
            for item in items:
                if not equal(sums[item], values[item]):
                    values[item], is_settled = sums[item], False
    return NONE


@register_jitable
def _log_times(first: float, second: float) -> float:
    return first + second


@register_jitable
def _larger(first: float, second: float) -> float:
    return max(first, second)


@register_jitable
def log_plus(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high if low == -math.inf or high == math.inf else high + math.log1p(math.exp(low - high))


@register_jitable
def _is_no_higher(new: float, old: float) -> bool:
    return new <= old


@kernel
def _log_sweep(edges: Records, strata: Records, weights: Floats, rows: Floats, best: bool) -> int:
    run = Pass(edges, weights, rows[0], rows[1], rows[2], -np.inf, QUICK_SWEEPS)
    if best:
        return sweep(run, strata, _larger, _log_times, _is_no_higher)
    return sweep(run, strata, log_plus, _log_times, _is_no_higher)


def log_values(forest: Forest, best_only: bool, weights: Floats | None = None) -> Floats:
    """Of each item: the log weight of its best derivation, or of all of them."""
    edges, strata = forest.edges, forest.strata
    weights = edges["weight"].copy() if weights is None else weights
    rows = np.full((3, forest.root + 2), -np.inf)
    values = rows[0]
    values[NONE] = 0
    while (stalled := _log_sweep(edges, strata, weights, rows, best_only)) != NONE:
        stratum, strata = strata[stalled], strata[stalled + 1 :]
        here = slice(stratum["first_edge"], stratum["last_edge"])
        solve_sums(edges[here], weights[here], values, best_only)
    return values


def finite_values(forest: Forest, best_only: bool) -> Floats:
    values = log_values(forest, best_only)
    if values[forest.root] == math.inf:
        raise InputError(
            "a cycle of productions that cover no new words makes the weight infinite. "
            "Give the cycle a weight below 1."
        )
    return values


def inside(forest: Forest) -> float:
    """The log of the total weight of all derivations."""
    return float(log_values(forest, False)[forest.root]) if forest.has_parse else -math.inf
