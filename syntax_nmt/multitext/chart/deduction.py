"""The generalized parser: from the axioms of Scan and Load, by Compose, to a forest.

Buckets are filled from the narrowest to the widest. Each admits its axioms and its best
proposals. Each new item then meets the items that wait at its corners, which makes proposals for
wider buckets, or for its own by a unary rule or a Load. Of items that differ only in their state,
the best alone waits; the others are proposed once it has been admitted (cube pruning, Chiang 2007).
A frame knows its children's spans, so it is proposed over their best items when its bucket is due.
"""

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step, wide
from syntax_nmt.multitext.chart.inference import (
    Inference,
    Job,
    compose,
    corner_of,
    fill_frame,
    position,
    span_bucket,
)
from syntax_nmt.multitext.chart.records import UNLIMITED, Chart, Guide, Record
from syntax_nmt.multitext.chart.states import NO_STATE, final_score
from syntax_nmt.multitext.chart.storage import (
    add_edge,
    add_item,
    add_proposal,
    add_waiting,
    find_item,
    heap_pop,
    heap_push,
    rank_states,
    waiting_hash,
)
from syntax_nmt.multitext.grammars.tables import NONE

# With states, every Load makes a new item that could take another. This ends it.
MAX_LOADS = 16
# With states, every split of a span offers the same few strings again. So the beam also limits
# the edges, to this many for each of its items.
_POPS = 4

_Parts = tuple[int, int, int]  # a rule or a frame, and its children


@step
def _crosses_tree(guide: Guide, starts: int, ends: int) -> bool:
    if guide.tree_input == NONE:
        return False
    for field in range(guide.tree_input, len(guide.before) + 1, len(guide.lengths)):
        if guide.crosses[position(starts, field, guide.bits), position(ends, field, guide.bits)]:
            return True
    return False


@step
def _outside(guide: Guide, starts: int, ends: int) -> float:
    bits = guide.bits
    start, end = position(starts, 0, bits), position(ends, 0, bits)
    estimate = 0.0
    for other in range(len(guide.before)):
        estimate += guide.before[other, start, position(starts, other + 1, bits)]
        estimate += guide.after[other, end, position(ends, other + 1, bits)]
    return estimate


@step
def _bucket(job: Job, chart: Chart, starts: int, width: int) -> Record:
    if len(job.guide.lengths) == 1 and len(job.rules.layouts) == 0:
        return chart.buckets[span_bucket(job.guide.lengths[0], starts, starts + width)]
    return chart.buckets[width]


@step
def _offer(job: Job, chart: Chart, bucket: Record, priority: float, parts: _Parts) -> None:
    if priority > job.beam.floor and priority >= bucket.best - job.beam.margin:
        bucket.best = max(bucket.best, min(priority, job.beam.ceiling))
        number, first, second = parts
        bucket.proposals = add_proposal(chart, number, first, second, priority, bucket.proposals)


@step
def _propose(job: Job, chart: Chart, rule_number: int, first: int, second: int) -> None:
    rule = job.rules.rules[rule_number]
    new = compose(job, chart, rule, first, second)
    if _crosses_tree(job.guide, new.starts, new.ends):
        return
    priority = (
        new.score + job.rules.promise[rule.parent] + _outside(job.guide, new.starts, new.ends)
    )
    bucket = _bucket(job, chart, new.starts, new.width)
    _offer(job, chart, bucket, priority, (rule_number, first, second))


@step
def _propose_frame(job: Job, chart: Chart, bucket: Record, parts: _Parts) -> None:
    number, first, second = parts
    _offer(
        job, chart, bucket, fill_frame(job, chart, job.frames[number], first, second).score, parts
    )


@step
def _propose_frames(job: Job, chart: Chart, bucket: Record) -> None:
    """The best frame of each site, over the best items of its children."""
    while bucket.frames != NONE:
        listed = chart.proposals[bucket.frames]
        bucket.frames, frame = listed.next, job.frames[listed.rule]
        first = NONE if frame.first == NONE else wide(chart.buckets[frame.first].leader)
        second = NONE if frame.second == NONE else wide(chart.buckets[frame.second].leader)
        if (first == NONE) == (frame.first == NONE) and (second == NONE) == (frame.second == NONE):
            _propose_frame(job, chart, bucket, (wide(listed.rule), first, second))


@step
def _meet_partners(job: Job, chart: Chart, number: int) -> None:
    """Propose every rule over this item and an earlier one, and leave it waiting for later ones."""
    item, rules = chart.items[number], job.rules
    for role_number in range(rules.first_role[item.label], rules.first_role[item.label + 1]):
        role = rules.roles[role_number]
        corner = corner_of(job, item.starts & role.by_start, item.ends & role.by_end, role)
        for rule in range(role.first_rule, role.last_rule):
            wanted = rules.rules[rule].partner_role
            if wanted == NONE:
                _propose(job, chart, rule, number, NONE)
                continue
            place = chart.waiting_hashes[waiting_hash(chart, corner, wanted)]
            while place != NONE:
                entry = chart.waiting[place]
                if entry.corner == corner and entry.role == wanted:
                    partner = wide(entry.item)
                    first, second = (partner, number) if role.is_second else (number, partner)
                    _propose(job, chart, rule, first, second)
                place = entry.same_hash
        add_waiting(chart, corner, role_number, number)


@step
def _enter(chart: Chart, new: Inference, label: int, oldest: int) -> int:
    """The item that an inference proves, which is added unless the bucket has it."""
    number = find_item(chart, new.starts, new.ends, label, new.state, oldest)
    if number == NONE:
        return add_item(chart, new.starts, new.ends, label, new.state, new.width, new.score)
    chart.items[number].score = max(chart.items[number].score, new.score)
    return number


@step
def _admit_axioms(job: Job, chart: Chart, bucket: Record, oldest: int) -> None:
    """Axioms stand outside the beam: a word link that is lost can never be made up for."""
    while bucket.axioms != NONE:
        proposal = chart.proposals[bucket.axioms]
        bucket.axioms, axiom = proposal.next, job.axioms[proposal.rule]
        new = Inference(
            axiom.starts, axiom.ends, axiom.width, axiom.state, axiom.score, axiom.score
        )
        head = _enter(chart, new, axiom.label, oldest)
        add_edge(chart, head, NONE, NONE, axiom.production, axiom.score)


@step
def _admit(job: Job, chart: Chart, proposal: Record, oldest: int) -> None:
    rule, first, second = job.rules.rules[proposal.rule], proposal.first, proposal.second
    new = compose(job, chart, rule, first, second)
    head = _enter(chart, new, rule.parent, oldest)
    add_edge(chart, head, first, second, rule.production, new.weight)
    if job.states.kind == NO_STATE:
        return
    # Down the first column of the grid and along each row, so that no pair is reached twice.
    if second != NONE and chart.items[second].runner_up != NONE:
        _propose(job, chart, proposal.rule, first, chart.items[second].runner_up)
    if chart.items[first].runner_up != NONE and (second == NONE or chart.items[second].leads):
        _propose(job, chart, proposal.rule, chart.items[first].runner_up, second)


@step
def _admit_frame(job: Job, chart: Chart, bucket: Record, proposal: Record, oldest: int) -> None:
    """As `_admit`, in a grid whose third dimension is the frames of a site."""
    number, first, second = wide(proposal.rule), wide(proposal.first), wide(proposal.second)
    frame, items = job.frames[number], chart.items
    new = fill_frame(job, chart, frame, first, second)
    add_edge(chart, _enter(chart, new, wide(0), oldest), first, second, number, new.weight)
    if second != NONE and items[second].runner_up != NONE:
        _propose_frame(job, chart, bucket, (number, first, wide(items[second].runner_up)))
    if second != NONE and not items[second].leads:
        return
    if first != NONE and items[first].runner_up != NONE:
        _propose_frame(job, chart, bucket, (number, wide(items[first].runner_up), second))
    has_next = number + 1 < len(job.frames) and job.frames[number + 1].site == frame.site
    if has_next and (first == NONE or items[first].leads):
        _propose_frame(job, chart, bucket, (number + 1, first, second))


@step
def _admit_proposals(job: Job, chart: Chart, bucket: Record, oldest: int) -> None:
    """Admit proposals, the best first, until the beam is full; without a beam, as they come."""
    used, ranked = chart.used[0], 0
    item_limit = used.items + job.beam.size
    edge_limit = used.edges + job.beam.size * (UNLIMITED if job.states.kind == NO_STATE else _POPS)
    while used.items < item_limit and used.edges < edge_limit:
        if ranked == 0 and bucket.proposals == NONE:
            break
        chosen = bucket.proposals
        if chosen == NONE:
            chosen = heap_pop(chart.heap, ranked)
            ranked -= 1
        else:
            proposal = chart.proposals[chosen]
            bucket.proposals = proposal.next
            if proposal.priority < bucket.best - job.beam.margin:
                continue
            if job.beam.size != UNLIMITED:
                heap_push(chart.heap, ranked, proposal.priority, chosen)
                ranked += 1
                continue
        if len(job.frames):
            _admit_frame(job, chart, bucket, chart.proposals[chosen], oldest)
        else:
            _admit(job, chart, chart.proposals[chosen], oldest)
    bucket.proposals = NONE


@step
def _fill(job: Job, chart: Chart, bucket: Record) -> None:
    """Fill one bucket, in rounds: each admits what the items of the last proposed for it."""
    used, has_states = chart.used[0], job.states.kind != NO_STATE
    stratum = chart.strata[used.strata]
    used.strata += 1
    stratum.first_edge, stratum.first_item = used.edges, used.items
    _admit_axioms(job, chart, bucket, stratum.first_item)
    _propose_frames(job, chart, bucket)
    newest, rounds = wide(stratum.first_item), 0
    while rounds == 0 or bucket.proposals != NONE and not (has_states and rounds > MAX_LOADS):
        _admit_proposals(job, chart, bucket, stratum.first_item)
        if rounds == 0:
            stratum.first_loop = used.edges
        if has_states:
            rank_states(chart, newest)
        for number in range(newest, used.items):
            if chart.items[number].leads:
                bucket.leader = number
                _meet_partners(job, chart, number)
        newest, rounds = used.items, rounds + 1
    stratum.last_edge, stratum.last_item = used.edges, used.items


@step
def _add_root(job: Job, chart: Chart) -> int:
    """One item over all full parses, in a stratum of its own; NONE if there is no parse."""
    used, words = chart.used[0], job.guide.lengths.sum()
    stratum, root = chart.strata[used.strata], used.items
    stratum.first_edge = used.edges
    for number in range(root - 1, -1, -1):
        item = chart.items[number]
        if item.width < words:
            break
        if job.rules.is_goal[item.label]:
            add_edge(chart, root, number, NONE, NONE, final_score(job.states, item.state))
    if used.edges == stratum.first_edge:
        return NONE
    used.strata += 1
    stratum.first_loop = stratum.last_edge = used.edges
    stratum.first_item, stratum.last_item = root, root + 1
    return root


@step
def _deduce(job: Job, chart: Chart) -> int:
    for number in range(len(job.axioms)):
        axiom = job.axioms[number]
        if axiom.score > -np.inf and not _crosses_tree(job.guide, axiom.starts, axiom.ends):
            bucket = _bucket(job, chart, axiom.starts, axiom.width)
            bucket.axioms = add_proposal(chart, number, NONE, NONE, axiom.score, bucket.axioms)
    for number in range(len(job.frames)):
        frame = job.frames[number]
        if number == 0 or job.frames[number - 1].site != frame.site:
            bucket = chart.buckets[span_bucket(job.guide.lengths[0], frame.start, frame.end)]
            bucket.frames = add_proposal(chart, number, NONE, NONE, frame.weight, bucket.frames)
    for number in range(len(chart.buckets)):
        bucket = chart.buckets[number]
        if bucket.axioms != NONE or bucket.proposals != NONE or bucket.frames != NONE:
            _fill(job, chart, bucket)
    return _add_root(job, chart)


@kernel
def deduce(job: Job, chart: Chart) -> int:
    """Fill the chart and return its root. Raises ChartFull if the chart is too small."""
    chart.item_hashes[:] = NONE
    chart.waiting_hashes[:] = NONE
    for bucket in chart.buckets:
        bucket.best, bucket.proposals, bucket.axioms = -np.inf, NONE, NONE
        bucket.frames = bucket.leader = NONE
    used = chart.used[0]
    used.items = used.waiting = used.proposals = used.edges = used.strata = 0
    return _deduce(job, chart)
