"""The one aligner: parsing with one more text than the grammar has components.

As in the talk's bootstrap, G() is the grammar's weight, times 1 for either order of two children
in the further text, times the word model's odds for each link into that text.
"""

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import AXIOM, Records
from syntax_nmt.multitext.grammars.grammar import HELPER, is_helper
from syntax_nmt.multitext.grammars.tables import (
    FIRST_ONLY,
    INVERTED,
    NEITHER,
    NONE,
    STRAIGHT,
    Ints,
    Tables,
    Vocabulary,
)
from syntax_nmt.multitext.texts import UNTAGGED

MAX_FERTILITY = 4
# The probability at which a link is as good as none. Grammars learn more from a few links too many.
_EVEN = 0.4
_DOUBT = 0.02  # added to both outcomes, since the word model is too sure of itself
# Enough to prefer the same order where the links allow both, and too little to lose a link for.
_SWAP_SCORE = -0.01


def link_scores(probabilities: Singles) -> Singles:
    """The log odds of links."""
    odds = (probabilities + _DOUBT) / (1 + _DOUBT - probabilities)
    return np.log(odds * ((1 + _DOUBT - _EVEN) / (_EVEN + _DOUBT)), order="C", dtype=np.float32)


def lift(tables: Tables, leaves: Ints, joins_unlinked: bool = True) -> Tables:
    """The rules with one more component. `link` makes the axioms.

    Of N labels, label l stays l where it has words in the new text and becomes N + l where it has
    none. Label 2N is an unlinked word there, which attaches to one of the `leaves`.
    """
    count, dimension = len(tables.labels), tables.dimension
    is_binary = tables.children[:, 1] != NONE
    rules = np.column_stack([tables.parents[: tables.rule_count], tables.children, tables.orders])
    rules = np.column_stack([rules, np.where(is_binary, STRAIGHT, FIRST_ONLY)])
    weights = tables.log_weights[: tables.rule_count]

    def without_words(*columns: int) -> np.ndarray:
        changed = rules.copy()
        changed[:, columns] += count * (changed[:, columns] != NONE)
        return changed

    def attaching(order: int) -> np.ndarray:
        rows = (
            [
                leaf,
                leaf,
                2 * count,
                *(FIRST_ONLY if x else NEITHER for x in tables.labels[leaf]),
                order,
            ]
            for leaf in leaves.tolist()
        )
        return np.array(list(rows), int).reshape(-1, rules.shape[1])

    swapped = np.column_stack([rules[:, :-1], np.full(len(rules), INVERTED)])
    groups = [
        (rules, weights),
        (swapped[is_binary], weights[is_binary] + _SWAP_SCORE),
        *((without_words(child)[is_binary], weights[is_binary]) for child in (2, 1)),
        *((attaching(order), np.zeros(len(leaves))) for order in (STRAIGHT, INVERTED)),
        *[(without_words(0, 1, 2), weights)] * joins_unlinked,
    ]
    lifted, log_weights = map(np.concatenate, zip(*groups, strict=True))
    labels = [(*label, HELPER if is_helper(label) else UNTAGGED) for label in tables.labels]
    filled = np.vstack([tables.filled, tables.filled, np.zeros(2 * dimension, bool)])
    filled = np.insert(filled, [dimension, 2 * dimension], False, axis=1)
    filled[:count, dimension] = filled[-1, dimension] = True
    return Tables(
        labels=[*labels, *labels, (*[None] * dimension, UNTAGGED)],
        filled=filled,
        goals=np.concatenate([tables.goals, count + tables.goals]),
        vocabularies=[*tables.vocabularies, Vocabulary(())],
        parents=lifted[:, 0].astype(np.int32),
        log_weights=log_weights,
        origins=np.arange(len(lifted), dtype=np.int32),
        children=lifted[:, 1:3].astype(np.int32),
        orders=lifted[:, 3:].astype(np.int32),
        phrases=[np.zeros((0, 1), np.int32)] * (dimension + 1),
    )


@kernel
def link(
    own: Records, scores: Singles, widest: Ints, labels: int, shift: int, hopeful: bool
) -> Records:
    """The axioms of a lifted grammar. Each keeps its production; an unlinked word has NONE.

    `scores` is [own axiom, word of the new text], and `shift` the place of that text's field.
    An axiom may take up to `widest` words in a row, if both outer links gain. A multitree needs a
    link, so the best is always offered, and if `hopeful` the best of each axiom.
    """
    rows, columns = scores.shape
    found = [(row, 0, 0, 0.0) for row in range(rows)]
    found += [(NONE, column, column + 1, 0.0) for column in range(columns)]
    best = scores.argmax() if scores.size else 0
    for row in range(rows if columns else 0):
        if hopeful:
            best = row * columns + scores[row].argmax()
        for column in range(columns):
            if scores[row, column] > 0 or row * columns + column == best:
                total = 0.0
                for last in range(column, min(column + widest[row], columns)):
                    total += scores[row, last]
                    if last == column or scores[row, last] > 0:
                        found.append((row, column, last + 1, total))
    axioms = np.empty(len(found), AXIOM)
    for number, (row, start, end, score) in enumerate(found):
        axiom = axioms[number]
        if row == NONE:
            axiom.starts = axiom.ends = axiom.state = axiom.width = axiom.score = 0
            axiom.label, axiom.production = 2 * labels, NONE
        else:
            axioms[number] = own[row]
            axiom.label += 0 if end else labels
        axiom.starts, axiom.ends = axiom.starts | start << shift, axiom.ends | end << shift
        axiom.width, axiom.score = axiom.width + end - start, axiom.score + score
    return axioms
