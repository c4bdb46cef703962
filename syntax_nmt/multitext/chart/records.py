"""The records that the chart parser reads and writes.

An item has one span in each input. The spans' starts are packed into one integer, a bit field for
each input, and their ends into another; both fields are 0 where the item has no words. So two
items are compared and joined by a few masks, whatever the number of inputs. Under a grammar with
discontinuous constituents, each input has a second field for the words after a gap.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
Record = Any


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def field_bits(inputs: int) -> int:
    """The width of one input's bit field."""
    return min(15, 63 // inputs)


# What Scan and Load infer from a terminal production.
AXIOM = _record(
    starts="i8",
    ends="i8",
    state="i8",
    score="f8",
    label="i4",
    width="i4",  # input words covered; 0 for a Load
    production="i4",
)

# A production with one or two children, as Compose sees it.
RULE = _record(
    straight="i8",  # the fields of the inputs where the first child ends as the second starts
    inverted="i8",  # the fields where the second child ends as the first starts
    weight="f8",
    parent="i4",
    production="i4",
    partner_role="i4",  # the role of the other child; NONE in a unary rule
    second_leads="?",  # the second child is the head, or comes first in the output
)

# A production whose words have been scanned in a single input, so that its span and those of its
# children are known. G() can then depend on all that surrounds them. Its label is 0.
FRAME = _record(
    weight="f8",
    before="i8",  # the states of its output words before, between and after the children
    between="i8",
    after="i8",
    start="i4",
    end="i4",
    first="i4",  # the buckets of its children, in the order of the output; or NONE
    second="i4",
    production="i4",
    site="i4",  # frames for the same spans stand together, from the best to the worst
)

# One way in which a label takes part in rules: as which child, and meeting at which corner.
ROLE = _record(
    by_start="i8",  # the fields in which it meets its partner with its start
    by_end="i8",
    first_rule="i4",
    last_rule="i4",  # exclusive
    is_second="?",
)

ITEM = _record(
    starts="i8",
    ends="i8",
    state="i8",
    score="f8",  # of the best derivation so far
    label="i4",
    width="i4",
    same_hash="i4",
    runner_up="i4",  # the next best item that differs in its state only
    leads="?",  # no such item is better
)

# An item waiting at a corner for partners.
WAITING = _record(corner="i8", role="i4", item="i4", same_hash="i4")

# An inference that may or may not be admitted to the chart.
PROPOSAL = _record(priority="f8", rule="i4", first="i4", second="i4", next="i4")
RANKED = _record(priority="f8", proposal="i4")

# The unit of pruning: all items of one width or, with a single input, of one span.
BUCKET = _record(best="f8", proposals="i4", axioms="i4", frames="i4", leader="i4")

# An admitted inference. Children are NONE where there are fewer than two.
EDGE = _record(weight="f8", head="i4", first="i4", second="i4", production="i4")

# The edges and items of one bucket. Edges before `first_loop` have their children in earlier
# strata. The others (unary rules, and Compose with a Load) have one here, and may form cycles.
STRATUM = _record(first_edge="i4", first_loop="i4", last_edge="i4", first_item="i4", last_item="i4")

USED = _record(items="i8", waiting="i8", proposals="i8", edges="i8", strata="i8")


class Rules(NamedTuple):
    """A grammar's rules, indexed by the labels of their children."""

    rules: Records  # RULE, once for each child, sorted by role
    roles: Records  # ROLE, sorted by label
    first_role: NDArray[np.int32]  # [labels + 1]
    is_goal: NDArray[np.bool_]  # [labels]
    promise: NDArray[np.float64]  # [labels], the best that the rules above a label can add
    # Empty unless an input has gaps. [productions, fields, 4]: the children's fields that make up
    # each field, from left to right and padded with NONE. The second child's follow the first's.
    layouts: NDArray[np.int8] = np.zeros((0, 0, 0), np.int8)


class Guide(NamedTuple):
    """What constrains and directs the search over one multitext."""

    lengths: NDArray[np.int64]  # [inputs]
    bits: int
    before: NDArray[np.float64]  # [other field, start in the first, start in the other]
    after: NDArray[np.float64]  # the same by ends: estimates of the score outside an item
    tree_input: int  # the input that a tree constrains, or NONE
    crosses: NDArray[np.bool_]  # [start, end] in that input


class Beam(NamedTuple):
    """How many items a bucket admits at most, and how far below its best they may score."""

    size: int
    margin: float = np.inf
    floor: float = -np.inf  # a score that a full parse is known to exceed
    ceiling: float = np.inf  # the margin is measured from here if the best is higher


UNLIMITED = 2**31 - 1
EXACT = Beam(UNLIMITED)


class Chart(NamedTuple):
    """The memory of one search. `used` holds a single USED record."""

    items: Records
    item_hashes: NDArray[np.int32]
    waiting: Records
    waiting_hashes: NDArray[np.int32]
    proposals: Records
    heap: Records
    buckets: Records
    edges: Records
    strata: Records
    used: Records


class ChartFull(Exception):
    """The search needs a larger chart."""
