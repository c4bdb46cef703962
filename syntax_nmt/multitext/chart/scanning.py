"""Scan and Load: the terminal productions that fit a multitext, as axioms.

One step does both. It matches a production's words in the input components and loads, without
positions, whatever the production says in the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from syntax_nmt.multitext.chart.compiling import kernel, wide
from syntax_nmt.multitext.chart.hashing import PairTable, look_up, pack, pair_table, unpack
from syntax_nmt.multitext.chart.records import AXIOM, Records, field_bits
from syntax_nmt.multitext.grammars.tables import NONE, Ints, Tables

_ROOT = 0
_END = 2**31 - 1  # closes the words of one input


class Lexicon(NamedTuple):
    """Terminal productions in a trie over their words in the first input, then in the next..."""

    branches: PairTable  # (node, word) -> node
    first_entry: Ints  # [nodes + 1]
    entries: Records  # AXIOM without spans, sorted by node and then from the best to the worst


def index_terminals(
    tables: Tables, inputs: Sequence[int], states: np.ndarray | None = None
) -> Lexicon:
    """The lexicon for parsing the components `inputs`, with a state for each production."""
    productions = np.arange(tables.rule_count, len(tables.parents))
    nodes = np.full(len(productions), _ROOT)
    levels, node_count = [], 1
    for component in inputs:
        for words in (*tables.phrases[component].T, np.full(len(nodes), _END)):
            going_on = np.flatnonzero(words != NONE)
            keys, branch = np.unique(pack(nodes[going_on], words[going_on]), return_inverse=True)
            nodes[going_on] = node_count + branch
            node_count += len(keys)
            levels.append(keys)

    entries = np.zeros(len(productions), AXIOM)
    entries["production"], entries["label"] = productions, tables.parents[productions]
    entries["score"] = tables.log_weights[productions]
    if states is not None:
        entries["state"] = states
    order = np.lexsort((-entries["score"], nodes))
    return Lexicon(
        branches=pair_table(*unpack(np.concatenate(levels)), first_value=1),
        first_entry=np.searchsorted(nodes[order], np.arange(node_count + 1)).astype(np.int32),
        entries=entries[order],
    )


class _Match(NamedTuple):
    node: int
    starts: int
    ends: int
    width: int


@kernel
def _extend(lexicon: Lexicon, matches: list[_Match], words: Ints, shift: int) -> list[_Match]:
    """Carry each match through one more input: with none of its words, or with a span of them."""
    extended = []
    for match in matches:
        closed = look_up(lexicon.branches, match.node, _END)
        if closed != NONE:
            extended.append(_Match(wide(closed), match.starts, match.ends, match.width))
        for start in range(len(words)):
            node = match.node
            for end in range(start + 1, len(words) + 1):
                node = look_up(lexicon.branches, node, words[end - 1])
                if node == NONE:
                    break
                closed = look_up(lexicon.branches, node, _END)
                if closed != NONE:
                    starts, ends = match.starts | start << shift, match.ends | end << shift
                    width = match.width + end - start
                    extended.append(_Match(wide(closed), starts, ends, width))
    return extended


@kernel
def _scan(lexicon: Lexicon, words: Ints, lengths: np.ndarray, bits: int, limit: int) -> Records:
    matches = [_Match(_ROOT, 0, 0, 0)]
    offset = 0
    for number, length in enumerate(lengths):
        matches = _extend(lexicon, matches, words[offset : offset + length], number * bits)
        offset += length

    first_entry, total = lexicon.first_entry, 0
    for match in matches:
        total += min(first_entry[match.node + 1] - first_entry[match.node], limit)
    axioms, place = np.empty(total, AXIOM), 0
    for match in matches:
        first = first_entry[match.node]
        for entry in range(first, min(first_entry[match.node + 1], first + limit)):
            axioms[place] = lexicon.entries[entry]
            axiom = axioms[place]
            axiom.starts, axiom.ends, axiom.width = match.starts, match.ends, match.width
            place += 1
    return axioms


def scan(lexicon: Lexicon, texts: Sequence[Ints], limit: int) -> Records:
    """The axioms of a multitext: the best `limit` for the same spans, or for no input words."""
    lengths = np.array([len(text) for text in texts])
    return _scan(lexicon, np.concatenate(texts), lengths, field_bits(len(texts)), limit)


def _pack_spans(records: Records, spans: np.ndarray, fields: int) -> None:
    shifts = 1 << field_bits(fields) * np.arange(spans.shape[1], dtype=np.int64)
    records["starts"], records["ends"] = spans[..., 0] @ shifts, spans[..., 1] @ shifts


def make_axioms(
    spans: np.ndarray, labels: ArrayLike, scores: ArrayLike, productions: ArrayLike
) -> Records:
    """Axioms from a G() that is no table of productions. `spans` is [axioms, inputs, 2]."""
    axioms = np.zeros(len(spans), AXIOM)
    _pack_spans(axioms, spans, spans.shape[1])
    axioms["width"] = (spans[..., 1] - spans[..., 0]).sum(axis=1)
    axioms["label"], axioms["score"], axioms["production"] = labels, scores, productions
    return axioms


def spans_of(records: Records, inputs: int) -> np.ndarray:
    """The spans of axioms or items, as [records, inputs, 2]."""
    bits = field_bits(inputs)
    packed = np.stack([records["starts"], records["ends"]], axis=-1)[:, None, :]
    return (packed >> bits * np.arange(inputs)[:, None]) & ((1 << bits) - 1)


def repacked(records: Records, fields: int, new_fields: int) -> Records:
    """Axioms or items with empty fields added, or with their last ones dropped."""
    copy = records.copy()
    _pack_spans(copy, spans_of(records, fields)[:, :new_fields], new_fields)
    return copy
