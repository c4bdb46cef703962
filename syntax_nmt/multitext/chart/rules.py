"""Indexing a grammar's rules for a choice of inputs."""

from collections.abc import Sequence

import numpy as np

from syntax_nmt.multitext.chart.records import ROLE, RULE, Rules, field_bits
from syntax_nmt.multitext.grammars.tables import (
    INVERTED,
    NEITHER,
    NONE,
    STRAIGHT,
    Floats,
    Tables,
)


def index_rules(
    tables: Tables, inputs: Sequence[int], second_leads: np.ndarray | None = None
) -> Rules:
    """Rules for parsing the components `inputs`. The chart keeps no positions in the others."""
    count, bits = tables.rule_count, field_bits(len(inputs))
    fields = ((1 << bits) - 1) << bits * np.arange(len(inputs), dtype=np.int64)
    # Two children meet in a component only if both have words there.
    orders = np.where(tables.filled[tables.children].all(axis=1), tables.orders, NEITHER)[:, inputs]
    straight, inverted = (orders == STRAIGHT) @ fields, (orders == INVERTED) @ fields

    # A use is a rule seen from one of its children: all the first children, then the second.
    binary = np.flatnonzero(tables.children[:, 1] != NONE)
    productions = np.concatenate([np.arange(count), binary])
    is_second = np.arange(len(productions)) >= count
    keys = np.column_stack(
        [
            tables.children[productions, is_second.astype(int)],
            is_second,
            np.concatenate([inverted, straight[binary]]),
            np.concatenate([straight, inverted[binary]]),
        ]
    )
    role_keys, role_of_use = np.unique(keys, axis=0, return_inverse=True)
    role_of_use = role_of_use.reshape(-1)

    rules = np.zeros(len(productions), RULE)
    rules["straight"], rules["inverted"] = straight[productions], inverted[productions]
    rules["production"], rules["parent"] = productions, tables.parents[productions]
    rules["weight"] = tables.log_weights[productions]
    rules["partner_role"] = NONE
    rules["partner_role"][binary] = role_of_use[count:]
    rules["partner_role"][count:] = role_of_use[binary]
    if second_leads is not None:
        rules["second_leads"] = second_leads[productions]

    roles = np.zeros(len(role_keys), ROLE)
    role_labels, roles["is_second"], roles["by_start"], roles["by_end"] = role_keys.T
    bounds = np.concatenate([[0], np.cumsum(np.bincount(role_of_use))])
    roles["first_rule"], roles["last_rule"] = bounds[:-1], bounds[1:]

    labels = np.arange(len(tables.labels) + 1)
    return Rules(
        rules=rules[np.lexsort((rules["partner_role"], role_of_use))],
        roles=roles,
        first_role=np.searchsorted(role_labels, labels).astype(np.int32),
        is_goal=np.isin(labels[:-1], tables.goals),
        promise=_promise(tables),
    )


def _promise(tables: Tables) -> Floats:
    """For each label, the best weight of a chain of rules from the start label down to it.

    It lets a beam compare items of different labels, and drops those that no parse can use.
    """
    promise = np.full(len(tables.labels) + 1, -np.inf)  # the spare place takes NONE
    promise[tables.goals] = 0
    parents = tables.parents[: tables.rule_count]
    weights = np.minimum(tables.log_weights[: tables.rule_count], 0)
    while True:
        previous = promise.copy()
        for children in tables.children.T:
            np.maximum.at(promise, children, previous[parents] + weights)
        if np.array_equal(promise, previous):
            return promise[:-1].copy()
