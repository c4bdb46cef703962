"""Keeping the chart: items, edges, the index by corners, and each bucket's agenda."""

from syntax_nmt.multitext.chart.compiling import step
from syntax_nmt.multitext.chart.hashing import scatter
from syntax_nmt.multitext.chart.records import Chart, ChartFull, Record, Records
from syntax_nmt.multitext.grammars.tables import NONE


@step
def _check_room(records: Records, used: int) -> None:
    if used == len(records):
        raise ChartFull


@step
def _item_hash(chart: Chart, starts: int, ends: int, label: int) -> int:
    return (scatter(scatter(starts) + ends) + label) & (len(chart.item_hashes) - 1)


@step
def _is_at(item: Record, starts: int, ends: int, label: int) -> bool:
    return item.label == label and item.starts == starts and item.ends == ends


@step
def find_item(chart: Chart, starts: int, ends: int, label: int, state: int, oldest: int) -> int:
    """The number of this item among those from `oldest` on, or NONE."""
    number = chart.item_hashes[_item_hash(chart, starts, ends, label)]
    while number >= oldest:
        item = chart.items[number]
        if _is_at(item, starts, ends, label) and item.state == state:
            return number
        number = item.same_hash
    return NONE


@step
def add_item(
    chart: Chart, starts: int, ends: int, label: int, state: int, width: int, score: float
) -> int:
    number = chart.used[0].items
    _check_room(chart.items, number)
    chart.used[0].items += 1
    item, place = chart.items[number], _item_hash(chart, starts, ends, label)
    item.starts, item.ends, item.label, item.state = starts, ends, label, state
    item.width, item.score, item.runner_up, item.leads = width, score, NONE, True
    item.same_hash, chart.item_hashes[place] = chart.item_hashes[place], number
    return number


@step
def rank_states(chart: Chart, oldest: int) -> None:
    """Chain the items from `oldest` on that differ only in state, from the best to the worst."""
    items = chart.items
    for number in range(oldest, chart.used[0].items):
        item, leader = items[number], items[number].same_hash
        while leader >= oldest and not (
            items[leader].leads and _is_at(items[leader], item.starts, item.ends, item.label)
        ):
            leader = items[leader].same_hash
        if leader < oldest:
            continue
        if item.score > items[leader].score:
            item.runner_up, items[leader].leads = leader, False
            continue
        above = items[leader]
        while above.runner_up != NONE and items[above.runner_up].score >= item.score:
            above = items[above.runner_up]
        item.runner_up, above.runner_up, item.leads = above.runner_up, number, False


@step
def add_edge(
    chart: Chart, head: int, first: int, second: int, production: int, weight: float
) -> None:
    number = chart.used[0].edges
    _check_room(chart.edges, number)
    chart.used[0].edges += 1
    edge = chart.edges[number]
    edge.head, edge.first, edge.second = head, first, second
    edge.production, edge.weight = production, weight


@step
def waiting_hash(chart: Chart, corner: int, role: int) -> int:
    """Roles at one corner stay side by side, as one item asks for many of them in turn."""
    return (scatter(corner) + role) & (len(chart.waiting_hashes) - 1)


@step
def add_waiting(chart: Chart, corner: int, role: int, item: int) -> None:
    number = chart.used[0].waiting
    _check_room(chart.waiting, number)
    chart.used[0].waiting += 1
    entry, place = chart.waiting[number], waiting_hash(chart, corner, role)
    entry.corner, entry.role, entry.item = corner, role, item
    entry.same_hash, chart.waiting_hashes[place] = chart.waiting_hashes[place], number


@step
def add_proposal(
    chart: Chart, rule: int, first: int, second: int, priority: float, next_proposal: int
) -> int:
    """Put a proposal at the front of a bucket's list, and return the new front."""
    number = chart.used[0].proposals
    _check_room(chart.proposals, number)
    chart.used[0].proposals += 1
    proposal = chart.proposals[number]
    proposal.rule, proposal.first, proposal.second = rule, first, second
    proposal.priority, proposal.next = priority, next_proposal
    return number


@step
def heap_push(heap: Records, size: int, priority: float, proposal: int) -> None:
    place = size
    while place > 0 and heap[(place - 1) >> 1].priority < priority:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place].priority, heap[place].proposal = priority, proposal


@step
def heap_pop(heap: Records, size: int) -> int:
    """Remove the best of `size` proposals."""
    best, last, place = heap[0].proposal, size - 1, 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        child += heap[child + 1].priority > heap[child].priority
        if heap[child].priority <= heap[last].priority:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = heap[last]
    return best
