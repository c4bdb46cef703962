"""Axioms of the bracketing grammar, for jobs whose G() is computed for each sentence pair."""

from syntax_nmt.multitext.chart.compiling import step
from syntax_nmt.multitext.chart.records import Records, field_bits
from syntax_nmt.multitext.grammars.transduction import FIRST_ALONE, PAIR, RULE_COUNT, SECOND_ALONE

# The start and end in the first input, then in the second; 0 and 0 where there are no words.
Block = tuple[int, int, int, int]
BITS = field_bits(2)


@step
def set_block(axioms: Records, number: int, block: Block, score: float) -> None:
    """Its production is numbered after the rules, by its place among the axioms."""
    start, end, other_start, other_end = block
    axiom = axioms[number]
    axiom.starts, axiom.ends = start | other_start << BITS, end | other_end << BITS
    axiom.width = end - start + other_end - other_start
    axiom.label = SECOND_ALONE if end == 0 else FIRST_ALONE if other_end == 0 else PAIR
    axiom.state, axiom.score, axiom.production = 0, score, RULE_COUNT + number
