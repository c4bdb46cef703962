"""Parsing more texts than a grammar has components.

As in the talk's bootstrap, G() is the grammar's weight, times 1 for either order of two children
in a further text, times a word-to-word probability for each word of that text.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from syntax_nmt.multitext.alignment.aligner import MAX_WORDS
from syntax_nmt.multitext.alignment.biparser import MAX_FERTILITY
from syntax_nmt.multitext.alignment.word_model import WordModel
from syntax_nmt.multitext.chart.records import Beam, Records
from syntax_nmt.multitext.chart.scanning import spans_of
from syntax_nmt.multitext.chart.search import Brackets, TooLarge
from syntax_nmt.multitext.grammars.binarization import binarize
from syntax_nmt.multitext.grammars.grammar import HELPER, Grammar, Label, Row, Sentence, is_helper
from syntax_nmt.multitext.multitree import Multitree
from syntax_nmt.multitext.parser import Parse, Parser
from syntax_nmt.multitext.semirings import Derivation
from syntax_nmt.multitext.workers import EVERY_CORE, Workers

ANY_WORD = "<a word>"
_UNLINKED = 0.01  # the probability of a word given a terminal that does not translate it


def lift(grammar: Grammar, further: int) -> Grammar:
    """The grammar with more components, in which each terminal production says 0 or more words."""

    def lifted(label: Label) -> Label:
        return (*label, *[HELPER if is_helper(label) else "X"] * further)

    words: list[Row] = [(ANY_WORD,) * count for count in range(MAX_FERTILITY + 1)]
    rows_by_children: list[list[Row]] = [words, [(0,)], [(0, 1), (1, 0)]]
    productions = (
        replace(
            production,
            label=lifted(production.label),
            children=tuple(map(lifted, production.children)),
            rows=(*production.rows, *rows),
        )
        for production in binarize(grammar).grammar.productions
        for rows in product(rows_by_children[len(production.children)], repeat=further)
    )
    return replace(grammar, start=lifted(grammar.start), productions=tuple(productions))


class CorpusParser:
    """Parses the lines of any number of texts under a grammar of any dimension.

    Components beyond the texts are loaded. Texts beyond the components are aligned, by word
    models that are estimated from all their lines.
    """

    def __init__(
        self, grammar: Grammar, texts: Sequence[Sequence[Sentence]], workers: Workers = EVERY_CORE
    ) -> None:
        own, further = texts[: grammar.dimension], range(grammar.dimension, len(texts))
        self._texts = texts
        self._models = {n: [WordModel(text, texts[n], workers) for text in own] for n in further}
        self._parser = Parser(
            lift(grammar, len(further)) if further else grammar, range(len(texts))
        )

    def parse(self, line: int, beam: Beam | None = None, brackets: Brackets | None = None) -> Parse:
        lengths = [len(text[line]) for text in self._texts]
        if self._models and max(lengths) > MAX_WORDS:
            raise TooLarge(f"a text has over {MAX_WORDS} words, the limit for aligning. Split it.")
        return self._parser.compose(self._axioms(line), lengths, beam, brackets)

    def explain(self, line: int, failed: Parse) -> str:
        return self._parser.explain(self._masked(line), failed)

    def _masked(self, line: int) -> list[Sentence]:
        """A line's texts as the lifted grammar reads them."""
        return [
            [ANY_WORD] * len(text[line]) if number in self._models else text[line]
            for number, text in enumerate(self._texts)
        ]

    def _axioms(self, line: int) -> Records:
        texts = self._masked(line)
        axioms = self._parser.axioms(texts)
        spans = spans_of(axioms, len(texts))
        for further, models in self._models.items():
            # [axiom, word]: the word's best link to the axiom's words in the grammar's texts
            best = np.full((len(axioms), len(texts[further])), _UNLINKED)
            for number, model in enumerate(models):
                if texts[number] and texts[further]:
                    for position, row in enumerate(model.link_probabilities(line)):
                        covers = _covers(spans[:, number], position)
                        best[covers] = np.maximum(best[covers], row)
            covered = _covers(spans[:, further, None], np.arange(best.shape[1]))
            axioms["score"] += (np.log(best) * covered).sum(axis=1)
        return axioms

    def multitree(self, line: int, derivation: Derivation) -> Multitree:
        tree = self._parser.multitree(derivation)
        for further in self._models:
            tree = _fill_in(tree, further, iter(self._texts[further][line]))
        return tree


def _covers(spans: np.ndarray, positions: np.ndarray | int) -> np.ndarray:
    return (spans[..., 0] <= positions) & (positions < spans[..., 1])


def _fill_in(node: Multitree, component: int, words: Iterator[str]) -> Multitree:
    children, row = list(node.children), list(node.rows[component])
    for place, entry in enumerate(row):
        if isinstance(entry, str):
            row[place] = next(words)
        else:
            children[entry] = _fill_in(children[entry], component, words)
    rows = (*node.rows[:component], tuple(row), *node.rows[component + 1 :])
    return Multitree(node.label, tuple(children), rows)
