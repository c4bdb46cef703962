"""The limits of cycles that going round and round would not reach in time.

A stratum's values are the least solution of polynomial equations. Newton's method finds it, one
strongly connected group of items at a time (Etessami and Yannakakis 2009).
"""

from collections.abc import Iterator
from graphlib import TopologicalSorter

import numpy as np

from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.grammars.tables import Floats

# Cycles that still change after this many sweeps, and one for each item, are solved for.
QUICK_SWEEPS = 100
_NEWTON_STEPS = 100
# A cycle's weight is 1, but for rounding, if derivations go round it more often than this.
_ENDLESS = 1e13
_ROUNDING = 1e-15
_CHILDREN = ("first", "second")


def _groups(edges: Records) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each group's items, sorted, and the numbers of its edges. Children's groups come first."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    first = edges["head"].min()
    size = edges["head"].max() + 1 - first
    heads = np.tile(edges["head"], 2) - first
    children = np.concatenate([edges[name] for name in _CHILDREN]) - first
    arcs = heads[children >= 0], children[children >= 0]
    graph = coo_array((np.ones(len(arcs[0])), arcs), (size, size))
    count, group_of = csgraph.connected_components(graph, connection="strong")
    below: dict[int, set[int]] = {group: set() for group in range(count)}
    for group, other in zip(*(group_of[ends].tolist() for ends in arcs), strict=True):
        below[group] |= {other} - {group}
    owners = group_of[edges["head"] - first]
    numbers = np.split(np.argsort(owners, kind="stable"), np.bincount(owners).cumsum())
    for group in TopologicalSorter(below).static_order():
        yield np.unique(edges["head"][numbers[group]]), numbers[group]


def _shares(edges: Records, weights: Floats, values: Floats) -> Floats:
    """What each edge gives its item, against the value that the item has now."""
    with np.errstate(invalid="ignore", over="ignore"):
        below = values[edges["first"]] + values[edges["second"]]
        return np.exp(weights + below - values[edges["head"]])


def _feedback(edges: Records, shares: Floats, items: np.ndarray) -> Floats:
    """I - J, where J[a, b] is how item a's log value moves with item b's."""
    matrix = np.eye(len(items))
    for name in _CHILDREN:
        inner = np.isin(edges[name], items)
        places = (items.searchsorted(edges[end][inner]) for end in ("head", name))
        np.subtract.at(matrix, tuple(places), shares[inner])
    return matrix


def _has_limit(feedback: Floats) -> bool:
    try:
        rounds = np.linalg.solve(feedback, np.ones(len(feedback)))
    except np.linalg.LinAlgError:
        return False
    return bool(((rounds > 0) & (rounds < _ENDLESS)).all())


def solve_sums(edges: Records, weights: Floats, values: Floats, best_only: bool) -> None:
    """Raise the log values of one stratum's items, which are too low, to their limits."""
    for items, numbers in _groups(edges):
        own = edges[numbers]
        for _ in range(_NEWTON_STEPS):
            shares = _shares(own, weights[numbers], values)
            if best_only and (shares < 1 + 1 / _ENDLESS).all():
                break
            feedback = _feedback(own, shares, items)
            # A best derivation never goes round a cycle that has a limit, so it had time to settle.
            if best_only or not np.isfinite(shares).all() or not _has_limit(feedback):
                values[items] = np.inf
                break
            missing = np.bincount(items.searchsorted(own["head"]), shares) - 1
            if (missing < _ROUNDING * (1 + np.abs(values[items]))).all():
                break
            values[items] += np.log1p(np.linalg.solve(feedback, missing))


def solve_flows(edges: Records, values: Floats, arriving: Floats, flows: Floats) -> None:
    """Pass on all the probability that arrives at one stratum's items, round their cycles too."""
    for items, numbers in reversed(list(_groups(edges))):
        if arriving[items].any():
            own = edges[numbers]
            shares = _shares(own, own["weight"], values)
            leaving = np.linalg.solve(_feedback(own, shares, items).T, arriving[items])
            passed = leaving[items.searchsorted(own["head"])] * shares
            flows[numbers] += passed
            for name in _CHILDREN:
                np.add.at(arriving, own[name], passed)
