"""Indexing a grammar's rules for a choice of inputs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from syntax_nmt.multitext.chart.records import ROLE, RULE, Rules, field_bits
from syntax_nmt.multitext.grammars.grammar import split_row
from syntax_nmt.multitext.grammars.tables import (
    INVERTED,
    NEITHER,
    NONE,
    ROWS,
    STRAIGHT,
    Floats,
    Tables,
)


def index_rules(
    tables: Tables, inputs: Sequence[int], second_leads: np.ndarray | None = None
) -> Rules:
    """Rules for parsing the components `inputs`. The chart keeps no positions in the others."""
    count = tables.rule_count
    if tables.has_gaps(inputs):
        layouts = _layouts(tables, inputs)
        corners = _corners(layouts)
    else:
        layouts, corners = Rules._field_defaults["layouts"], _plain_corners(tables, inputs)

    # A use is a rule seen from one of its children: all the first children, then the second.
    binary = np.flatnonzero(tables.children[:, 1] != NONE)
    productions = np.concatenate([np.arange(count), binary])
    is_second = np.arange(len(productions)) >= count
    keys = np.column_stack(
        [
            tables.children[productions, is_second.astype(int)],
            is_second,
            corners[productions, is_second.astype(int)],
        ]
    )
    role_keys, role_of_use = np.unique(keys, axis=0, return_inverse=True)
    role_of_use = role_of_use.reshape(-1)

    rules = np.zeros(len(productions), RULE)
    rules["inverted"], rules["straight"] = corners[productions, 0].T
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
        layouts=layouts,
    )


def _masks(fields: int) -> np.ndarray:
    bits = field_bits(fields)
    return ((1 << bits) - 1) << bits * np.arange(fields, dtype=np.int64)


def _plain_corners(tables: Tables, inputs: Sequence[int]) -> np.ndarray:
    """[rules, child, by start or by end]: the fields in which it meets the other child."""
    # Two children meet in a component only if both have words there.
    is_shared = tables.filled[:, inputs][tables.children].all(axis=1)
    orders, masks = np.where(is_shared, tables.orders[:, inputs], NEITHER), _masks(len(inputs))
    first = np.stack([(orders == INVERTED) @ masks, (orders == STRAIGHT) @ masks], axis=-1)
    return np.stack([first, first[:, ::-1]], axis=1)


def _layouts(tables: Tables, inputs: Sequence[int]) -> np.ndarray:
    """Rules.layouts. A piece of a child that has no words is left out."""
    fields = 2 * len(inputs)
    layouts = np.full((tables.rule_count, fields, 4), NONE, np.int8)
    for rule, children in enumerate(tables.children):
        for number, component in enumerate(inputs):
            for half, parts in enumerate(split_row(ROWS[tables.orders[rule, component]])):
                pieces = [
                    int(child) * fields + piece * len(inputs) + number
                    for child, piece in parts
                    if tables.filled[children[child], piece * tables.dimension + component]
                ]
                layouts[rule, half * len(inputs) + number, : len(pieces)] = pieces
    return layouts


def _corners(layouts: np.ndarray) -> np.ndarray:
    """As `_plain_corners`, from the layouts."""
    fields = layouts.shape[1]
    corners, masks = np.zeros((len(layouts), 2, 2), np.int64), _masks(fields)
    for rule, layout in enumerate(layouts.tolist()):
        for left, right in (pair for pieces in layout for pair in pairwise(pieces)):
            if right != NONE and left // fields != right // fields:
                corners[rule, left // fields, 1] |= masks[left % fields]
                corners[rule, right // fields, 0] |= masks[right % fields]
    return corners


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
