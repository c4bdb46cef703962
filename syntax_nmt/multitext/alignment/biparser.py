"""Aligning one sentence pair under the least of grammars: X -> X X, or any words."""

from dataclasses import dataclass

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.alignment.lifting import MAX_FERTILITY, lift, link, link_scores
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import AXIOM, Beam, Records, field_bits
from syntax_nmt.multitext.chart.rules import index_rules
from syntax_nmt.multitext.chart.scanning import spans_of
from syntax_nmt.multitext.chart.search import Brackets, search
from syntax_nmt.multitext.grammars.notation import parse_grammar
from syntax_nmt.multitext.grammars.tables import Ints, tabulate
from syntax_nmt.multitext.grammars.transduction import RULE_COUNT
from syntax_nmt.multitext.multitree import Link
from syntax_nmt.multitext.semirings import viterbi

DEFAULT_BEAM = 20
# These are the rules of `transduction`, in its order. A phrase with no links is one axiom, since
# the beam would seldom keep all of its parts.
BRACKETING = lift(tabulate(parse_grammar('X -> X X | "word"')), np.zeros(1, np.int32), False)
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
def _source_axioms(scores: Singles, phrases: np.ndarray) -> tuple[Records, Singles, Ints]:
    """For `link`: each word, each run that may link to one target word, and the phrases."""
    rows, columns = scores.shape
    spans = [(row, row + 1) for row in range(rows)]
    for row in range(rows):
        for last in range(row + 1, min(row + MAX_FERTILITY, rows)):
            for column in range(columns):
                if scores[row, column] > 0 and scores[last, column] > 0:
                    spans.append((row, last + 1))
                    break
    linkable = len(spans)
    spans += [(phrases[number, 0], phrases[number, 1]) for number in range(len(phrases))]
    axioms, sums = np.empty(len(spans), AXIOM), np.full((len(spans), columns), -np.inf, np.float32)
    widest = np.empty(len(spans), np.int32)
    for number, (start, end) in enumerate(spans):
        axiom, widest[number] = axioms[number], MAX_FERTILITY if number < rows else 1
        axiom.starts, axiom.ends, axiom.width = start, end, end - start
        axiom.state = axiom.score = axiom.label = axiom.production = 0
        for column in range(columns if number < linkable else 0):
            if number < rows or scores[start, column] > 0 and scores[end - 1, column] > 0:
                sums[number, column] = 0
                for row in range(start, end):
                    sums[number, column] += scores[row, column]
    return axioms, sums, widest


def biparse(probabilities: Singles, beam: Beam, brackets: Brackets | None = None) -> Biparse | None:
    """The best parse, given the probability of each link; None if pruning lost them all."""
    # Under a tree, a phrase with no links cannot be attached word by word, so it is an axiom.
    phrases = [(start, end) for start, end in brackets.spans if end - start > 1] if brackets else []
    own = _source_axioms(link_scores(probabilities), np.array(phrases, np.int64).reshape(-1, 2))
    axioms = link(*own, 1, field_bits(2), False)
    axioms["production"] = np.arange(RULE_COUNT, RULE_COUNT + len(axioms))
    best = viterbi(search(axioms, _RULES, probabilities.shape, beam, brackets=brackets))
    if best is None:
        return None
    used = best.productions[best.productions >= RULE_COUNT] - RULE_COUNT
    return Biparse(best.score, best.productions, spans_of(axioms[used], 2))
