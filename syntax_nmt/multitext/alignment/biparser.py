"""Biparsing one sentence pair with the word model as G().

A link scores its probability less a threshold, so the best parse has the most expected correct
links that one multitree can hold.
"""

from dataclasses import dataclass

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.blocks import set_block
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import AXIOM, Beam, Records
from syntax_nmt.multitext.chart.rules import index_rules
from syntax_nmt.multitext.chart.scanning import spans_of
from syntax_nmt.multitext.chart.search import Brackets, search
from syntax_nmt.multitext.grammars.tables import Ints
from syntax_nmt.multitext.grammars.transduction import (
    RULE_COUNT,
    bracketing_rules,
)
from syntax_nmt.multitext.multitree import Link
from syntax_nmt.multitext.semirings import viterbi

DEFAULT_BEAM = 20
MAX_FERTILITY = 4
THRESHOLD = 0.4
# Enough to prefer the same order where the links allow both, and too little to lose a link for.
_SWAP_SCORE = -0.01
BRACKETING = bracketing_rules(_SWAP_SCORE)
_RULES = index_rules(BRACKETING, (0, 1))


@dataclass(frozen=True)
class Biparse:
    """A derivation under the bracketing grammar, whose terminal productions are blocks of words."""

    score: float
    productions: Ints  # in pre-order; from RULE_COUNT on they are blocks
    blocks: np.ndarray  # [blocks in the same order, side, start and end]

    def links(self) -> list[Link]:
        return sorted(
            (row, column)
            for rows, columns in self.blocks.tolist()
            for row in range(*rows)
            for column in range(*columns)
        )


@kernel
def _blocks(gains: Singles, phrases: np.ndarray) -> list[tuple[int, int, int, int, float]]:
    """(source start and end, target start and end, score) of all that is worth linking or leaving.

    One word may link to several in a row, if both outer links gain. The best link is always
    offered, as a multitree needs one.
    """
    rows, columns = gains.shape
    blocks = [(row, row + 1, 0, 0, 0.0) for row in range(rows)]
    blocks += [(0, 0, column, column + 1, 0.0) for column in range(columns)]
    blocks += [(phrases[n, 0], phrases[n, 1], 0, 0, 0.0) for n in range(len(phrases))]
    best = gains.argmax()
    for row in range(rows):
        for column in range(columns):
            if gains[row, column] <= 0 and row * columns + column != best:
                continue
            across = down = np.float64(gains[row, column])
            blocks.append((row, row + 1, column, column + 1, across))
            for last in range(column + 1, min(column + MAX_FERTILITY, columns)):
                across += gains[row, last]
                if gains[row, last] > 0:
                    blocks.append((row, row + 1, column, last + 1, across))
            for last in range(row + 1, min(row + MAX_FERTILITY, rows)):
                down += gains[last, column]
                if gains[last, column] > 0:
                    blocks.append((row, last + 1, column, column + 1, down))
    return blocks


@kernel
def _axioms(gains: Singles, phrases: np.ndarray) -> Records:
    blocks = _blocks(gains, phrases)
    axioms = np.empty(len(blocks), AXIOM)
    for number, block in enumerate(blocks):
        set_block(axioms, number, block[:4], block[4])
    return axioms


def biparse(probabilities: Singles, beam: Beam, brackets: Brackets | None = None) -> Biparse | None:
    """The best parse, given the probability of each link; None if pruning lost them all."""
    # Under a tree, a phrase with no links cannot be attached word by word, so it is an axiom.
    phrases = [(start, end) for start, end in brackets.spans if end - start > 1] if brackets else []
    gains = np.subtract(probabilities, np.float32(THRESHOLD), order="C")
    axioms = _axioms(gains, np.array(phrases, np.int64).reshape(-1, 2))
    best = viterbi(search(axioms, _RULES, gains.shape, beam, brackets=brackets))
    if best is None:
        return None
    used = best.productions[best.productions >= RULE_COUNT] - RULE_COUNT
    return Biparse(best.score, best.productions, spans_of(axioms[used], 2))
