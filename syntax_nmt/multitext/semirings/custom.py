"""Semirings written in plain Python: yours, exact counting, and entropy."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.search import Forest
from syntax_nmt.multitext.grammars.tables import NONE
from syntax_nmt.multitext.semirings.passes import Pass, log_plus, log_values, sweep

Value = TypeVar("Value")
_MAX_SWEEPS = 100_000


@dataclass(frozen=True)
class Semiring(Generic[Value]):
    """`plus` joins rival derivations, and `times` the parts of one."""

    zero: Value
    one: Value
    plus: Callable[[Value, Value], Value]
    times: Callable[[Value, Value], Value]
    # Of one step, from its log weight and its number in `Parser.tables`.
    weight: Callable[[float, int], Value]
    equal: Callable[[Value, Value], bool] = operator.eq  # tells when a cycle has settled


def evaluate(forest: Forest, semiring: Semiring[Value]) -> Value:
    """The sum over all derivations of the product of their steps."""
    if not forest.has_parse:
        return semiring.zero
    edges, is_used = forest.edges, _used_items(forest)
    weights = [
        semiring.zero
        if not is_used[head]
        else semiring.one
        if production == NONE
        else semiring.weight(weight, production)
        for weight, head, production in edges[["weight", "head", "production"]].tolist()
    ]
    values = [semiring.zero] * (forest.root + 1) + [semiring.one]
    run = Pass(edges, weights, values, values.copy(), values.copy(), semiring.zero, _MAX_SWEEPS)
    if sweep(run, forest.strata, semiring.plus, semiring.times, semiring.equal) != NONE:
        raise InputError(
            f"a cycle of productions that cover no new words still changes after {_MAX_SWEEPS:,} "
            "rounds. Give the cycle a lower weight."
        )
    return values[forest.root]


def _used_items(forest: Forest) -> np.ndarray:
    """Those that some parse has. A cycle among the others must not hold up the result."""
    is_used = np.arange(forest.root + 2) == forest.root
    for stratum in forest.strata[::-1]:
        edges, known = forest.edges[stratum["first_edge"] : stratum["last_edge"]], -1
        while len(used := edges[is_used[edges["head"]]]) > known:
            is_used[used["first"]] = is_used[used["second"]] = True
            known = len(used)
    return is_used


_COUNTING = Semiring(0, 1, operator.add, operator.mul, weight=lambda *_: 1)


def count(forest: Forest) -> int | float:
    """The exact number of derivations, or infinity if they can go round a cycle."""
    if not forest.has_parse:
        return 0
    logarithm = log_values(forest, False, np.zeros(len(forest.edges)))[forest.root]
    if logarithm == math.inf:
        return math.inf
    # Floats are far faster, and exact up to here.
    return round(math.exp(logarithm)) if logarithm < math.log(1e9) else evaluate(forest, _COUNTING)


_Mix = tuple[float, float]  # the log weight of some derivations, and the entropy among them


def _mix(first: _Mix, second: _Mix) -> _Mix:
    total = log_plus(first[0], second[0])
    parts = (part for part in (first, second) if part[0] > -math.inf)
    return total, sum(math.exp(log - total) * (entropy + total - log) for log, entropy in parts)


_ENTROPY: Semiring[_Mix] = Semiring(
    zero=(-math.inf, 0.0),
    one=(0.0, 0.0),
    plus=_mix,
    times=lambda first, second: (first[0] + second[0], first[1] + second[1]),
    weight=lambda log_weight, _: (log_weight, 0.0),
    equal=lambda *mixes: all(
        math.isclose(*pair, rel_tol=1e-14, abs_tol=1e-14) for pair in zip(*mixes, strict=True)
    ),
)


def entropy(forest: Forest) -> float:
    """Of the choice among the derivations, in nats (Hwa 2004)."""
    return evaluate(forest, _ENTROPY)[1]
