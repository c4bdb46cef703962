"""The expectation semiring (Eisner 2002), computed as inside and outside."""

import math
from dataclasses import dataclass

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.chart.search import Forest
from syntax_nmt.multitext.grammars.tables import NONE, Floats, Ints
from syntax_nmt.multitext.semirings.cycles import QUICK_SWEEPS, solve_flows
from syntax_nmt.multitext.semirings.passes import finite_values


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
def _flow_down(
    edges: Records, strata: Records, values: Floats, arriving: Floats, flows: Floats
) -> int:
    """Returns the number of a stratum that probability is slow to leave, or NONE at the end."""
    leaving = np.zeros(len(values))
    for number in range(len(strata) - 1, -1, -1):
        stratum = strata[number]
        here = slice(stratum.first_edge, stratum.last_edge)
        sweeps, is_flowing = 0, True
        while is_flowing:
            if sweeps > QUICK_SWEEPS:
                return number
            sweeps, is_flowing = sweeps + 1, False
            for item in range(stratum.first_item, stratum.last_item):
                leaving[item], arriving[item] = arriving[item], 0
                is_flowing |= leaving[item] > 1e-15
            if is_flowing:
                _flow_through(edges[here], values, leaving, arriving, flows[here])
    return NONE


def expected_counts(forest: Forest) -> Expectation | None:
    """The outside pass is a unit of probability that flows down from the root."""
    if not forest.has_parse:
        return None
    edges, strata, values = forest.edges, forest.strata, finite_values(forest, False)
    flows, arriving = np.zeros(len(edges)), np.zeros(len(values))
    arriving[forest.root] = 1
    while (stalled := _flow_down(edges, strata, values, arriving, flows)) != NONE:
        stratum, strata = strata[stalled], strata[:stalled]
        here = slice(stratum["first_edge"], stratum["last_edge"])
        solve_flows(edges[here], values, arriving, flows[here])
    used = np.flatnonzero(flows[: forest.strata[-1]["first_edge"]])
    return Expectation(float(values[forest.root]), edges["production"][used], flows[used])
