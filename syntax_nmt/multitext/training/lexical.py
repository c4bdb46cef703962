"""Lexical weights: a production is too rare for its own count to be trusted (Koehn et al. 2003)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.hashing import PairTable, look_up, pack, pair_table, unpack
from syntax_nmt.multitext.grammars.tables import NONE, Floats, Ints

_FLOOR = 1e-7


class LinkedPair(NamedTuple):
    """A sentence pair as numbers."""

    source: Ints
    target: Ints
    links: Ints  # [links, side]

    def reversed(self) -> "LinkedPair":
        return LinkedPair(self.target, self.source, self.links[:, ::-1].copy())


def end_to_end(pairs: Sequence[LinkedPair]) -> LinkedPair:
    """One long pair, with NONE around each sentence."""
    edge = np.array([NONE], np.int32)
    sizes = [(1, 1), *((len(pair.source) + 1, len(pair.target) + 1) for pair in pairs)]
    offsets = np.cumsum(sizes, axis=0)[:-1].repeat([len(pair.links) for pair in pairs], axis=0)
    return LinkedPair(
        np.concatenate([edge, *(part for pair in pairs for part in (pair.source, edge))]),
        np.concatenate([edge, *(part for pair in pairs for part in (pair.target, edge))]),
        (np.concatenate([pair.links for pair in pairs]) + offsets).astype(np.int32),
    )


def unlinked_words(corpus: LinkedPair, side: int) -> Ints:
    words = np.delete(corpus[side], corpus.links[:, side])
    return words[words != NONE]


@kernel
def _weigh(table: PairTable, linked: Floats, alone: Floats, given: Ints, said: Ints) -> Floats:
    weights = np.zeros(len(said))
    for row in range(len(said)):
        for word in said[row]:
            if word >= 0:
                best = alone[word]
                for other in given[row]:
                    found = look_up(table, other, word) if other >= 0 else NONE
                    if found != NONE:
                        best = max(best, linked[found])
                weights[row] += math.log(best)
    return weights


def _onward(corpus: LinkedPair, given: Ints, said: Ints) -> Floats:
    firsts, seconds = corpus.source[corpus.links[:, 0]], corpus.target[corpus.links[:, 1]]
    keys, counts = np.unique(pack(firsts, seconds), return_counts=True)
    totals = np.bincount(np.concatenate([firsts, unlinked_words(corpus, 0)]))
    unlinked = np.bincount(unlinked_words(corpus, 1), minlength=max(said.max(), 0) + 1)
    alone = np.maximum(unlinked / max(unlinked.sum(), 1), _FLOOR)
    return _weigh(pair_table(*unpack(keys)), counts / totals[unpack(keys)[0]], alone, given, said)


def lexical_weights(pairs: Sequence[LinkedPair], sides: Sequence[Ints]) -> Floats:
    """[productions, 2]: the log weight of the second side's words, and that of the first's.

    Each word is taken to come from the best word of the other side, or from none.
    """
    corpus, (first, second) = end_to_end(pairs), sides
    return np.column_stack(
        [_onward(corpus, first, second), _onward(corpus.reversed(), second, first)]
    )
