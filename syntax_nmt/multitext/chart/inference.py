"""Compose: what a rule or a frame infers from its children."""

from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import step, subroutine, wide
from syntax_nmt.multitext.chart.hashing import scatter
from syntax_nmt.multitext.chart.records import Beam, Chart, Guide, Record, Records, Rules
from syntax_nmt.multitext.chart.states import States, compose_states, extend_state
from syntax_nmt.multitext.grammars.tables import NONE


class Job(NamedTuple):
    """All that one search reads. It has axioms and rules, or else frames."""

    axioms: Records
    rules: Rules
    frames: Records
    states: States
    guide: Guide
    beam: Beam


class Inference(NamedTuple):
    """The consequent of a rule over its children."""

    starts: int
    ends: int
    width: int
    state: int
    weight: float  # G() of this step
    score: float  # with the best scores of the children


@step
def position(packed: int, number: int, bits: int) -> int:
    """One field of packed starts or ends."""
    return (packed >> number * bits) & ((1 << bits) - 1)


@step
def span_bucket(length: int, start: int, end: int) -> int:
    """The bucket of a span of a single input. Narrow spans come first."""
    return (end - start) * (length + 1) + start


@step
def corner_of(job: Job, starts: int, ends: int, role: Record) -> int:
    """A number that two items share if they meet at these starts and ends."""
    if len(job.rules.layouts) == 0:
        return starts | ends
    # With gaps, partners meet in different fields. So the fields' order must not matter.
    corner, bits = 0, job.guide.bits
    for field in range(job.rules.layouts.shape[1]):
        text = (field % len(job.guide.lengths) + 1) << bits
        if position(role.by_start, field, bits):
            corner += scatter(text + position(starts, field, bits))
        if position(role.by_end, field, bits):
            corner += scatter(text + position(ends, field, bits))
    return corner


@subroutine
def _lay_out(layouts: np.ndarray, rule: Record, one: Record, other: Record, bits: int) -> tuple:
    """The starts and ends of a rule's item, and whether the children's pieces fit together."""
    starts, ends, fields = 0, 0, layouts.shape[1]
    for field in range(fields):
        start = end = 0
        for place in range(layouts.shape[2]):
            piece = layouts[rule.production, field, place]
            if piece == NONE:
                break
            child = one if piece < fields else other
            if place == 0:
                start = end = position(child.starts, piece % fields, bits)
            if position(child.starts, piece % fields, bits) != end:
                return 0, 0, False
            end = position(child.ends, piece % fields, bits)
        if end and 2 * field >= fields and start < position(ends, field - fields // 2, bits):
            return 0, 0, False
        starts, ends = starts | start << field * bits, ends | end << field * bits
    return starts, ends, True


@step
def compose(job: Job, chart: Chart, rule: Record, first: int, second: int) -> Inference:
    one = other = chart.items[first]
    starts, ends, width, state = one.starts, one.ends, wide(one.width), one.state
    weight, score = rule.weight, rule.weight + one.score
    if second != NONE:
        other = chart.items[second]
        starts = (one.starts & ~rule.inverted) | (other.starts & ~rule.straight)
        ends = (one.ends & ~rule.straight) | (other.ends & ~rule.inverted)
        change, state = compose_states(job.states, rule, one.state, other.state)
        width, weight = width + other.width, weight + change
        score = weight + one.score + other.score
    if len(job.rules.layouts):
        starts, ends, fits = _lay_out(job.rules.layouts, rule, one, other, job.guide.bits)
        if not fits:
            width, score = 0, -np.inf
    return Inference(starts, ends, width, state, weight, score)


@subroutine
def _string_together(states: States, frame: Record, first: int, second: int) -> tuple[float, int]:
    weight, state = frame.weight, frame.before
    for following in (first, frame.between, second, frame.after):
        weight, state = extend_state(states, weight, state, following)
    return weight, state


@step
def fill_frame(job: Job, chart: Chart, frame: Record, first: int, second: int) -> Inference:
    below, first_state, second_state = 0.0, 0, 0
    if first != NONE:
        below, first_state = chart.items[first].score, chart.items[first].state
    if second != NONE:
        below, second_state = below + chart.items[second].score, chart.items[second].state
    weight, state = _string_together(job.states, frame, first_state, second_state)
    start, end = wide(frame.start), wide(frame.end)
    return Inference(start, end, end - start, state, weight, weight + below)
