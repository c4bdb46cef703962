"""Scan for productions with gaps: every site at which a source side fits the sentence."""

from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.compiling import kernel, wide
from syntax_nmt.multitext.chart.hashing import PairTable, look_up, pair_table
from syntax_nmt.multitext.grammars.tables import FIRST_CHILD, NONE, SECOND_CHILD, Ints
from syntax_nmt.multitext.lexicalized.analysis import CONSTITUENT, CROSSING, Fact
from syntax_nmt.multitext.lexicalized.extraction import WIDEST_JOIN

# What may cover a span: words alone; a join too; or any production.
_WORDS_ONLY, _JOINS, _ANY = range(3)
_WIDEST_GAPPED = 12  # unless the span is a constituent


class Trie(NamedTuple):
    branches: PairTable  # (node, symbol) -> node
    patterns: Ints  # for each node, the number of the source side that ends there, or NONE


def index_patterns(sources: Ints) -> Trie:
    """`sources` has each source side once, in sorted order."""
    nodes, is_new = np.zeros(len(sources), np.int32), np.arange(len(sources)) == 0
    parents, symbols, count = [], [], 0
    for column in sources.T:
        is_new[1:] |= column[1:] != column[:-1]
        branches = is_new & (column != NONE)
        parents.append(nodes[branches])
        symbols.append(column[branches])
        nodes = np.where(column != NONE, count + branches.cumsum(dtype=np.int32), nodes)
        count += len(parents[-1])
    patterns = np.full(count + 1, NONE, np.int32)
    patterns[nodes] = np.arange(len(sources))
    return Trie(pair_table(np.concatenate(parents), np.concatenate(symbols), 1), patterns)


@kernel
def open_spans(facts: Ints, brackets: Singles, least: float, has_tree: bool) -> np.ndarray:
    """What may cover each span. Prefixes can always be joined, so every sentence has a parse."""
    spans = np.zeros(brackets.shape, np.int8)
    for start in range(len(spans)):
        for end in range(start + 1, len(spans)):
            kind = facts[start, end, Fact.KIND.value]
            if kind == CONSTITUENT:
                spans[start, end] = _ANY
            elif end - start <= WIDEST_JOIN and brackets[start, end] >= least:
                spans[start, end] = _ANY if end - start <= _WIDEST_GAPPED else _JOINS
            elif start == 0 or has_tree and kind != CROSSING:
                spans[start, end] = _JOINS
    return spans


@kernel
def find_sites(branches: PairTable, patterns: Ints, words: Ints, spans: np.ndarray) -> Ints:
    """Rows of a source side, then the start and end of the whole and of each child.

    Each word also has a site with the source side NONE, at which it passes through.
    """
    sites = [(wide(NONE), word, word + 1, 0, 0, 0, 0) for word in range(len(words))]
    for start in range(len(words)):
        pending = [(0, start, 0, 0, 0, 0)]
        while pending:
            node, here, a, b, c, d = pending.pop()
            is_join = a == start and b == c and d == here
            needed = _WORDS_ONLY if b == 0 else _JOINS if is_join else _ANY
            if patterns[node] != NONE and spans[start, here] >= needed:
                sites.append((wide(patterns[node]), start, here, a, b, c, d))
            if here == len(words):
                continue
            below = wide(look_up(branches, node, words[here]))
            if below != NONE:
                pending.append((below, here + 1, a, b, c, d))
            below = wide(look_up(branches, node, SECOND_CHILD if b else FIRST_CHILD))
            if below != NONE:
                for end in range(here + 1, len(words) + 1):
                    if spans[here, end]:
                        gaps = (a, b, here, end) if b else (here, end, 0, 0)
                        pending.append((below, end, gaps[0], gaps[1], gaps[2], gaps[3]))
    rows = np.empty((len(sites), 7), np.int32)
    for row, site in enumerate(sites):
        for column in range(7):
            rows[row, column] = site[column]
    return rows
