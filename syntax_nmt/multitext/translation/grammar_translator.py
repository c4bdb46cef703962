"""Translating with a written grammar, and from the best pieces where it has no full parse."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.search import TooLarge
from syntax_nmt.multitext.grammars.binarization import binarize
from syntax_nmt.multitext.grammars.grammar import GAP, Grammar, Production, Sentence, is_helper
from syntax_nmt.multitext.grammars.tables import NONE, UNKNOWN_WORD, tabulate
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.translation.language_model import LanguageModel
from syntax_nmt.multitext.translation.lines import LONG_LINE, Translation
from syntax_nmt.multitext.translation.translator import (
    COPIES,
    LANGUAGE_MODEL,
    Scoring,
    TableTranslator,
)

# A beam must hold the items of all labels over a span.
DEFAULT_BEAM = 200
# A long line is parsed whole only within these limits, in words and inferences, to bound memory.
_LONGEST_WHOLE, _LONG_LINE_LIMIT = 1000, 1 << 21
# So low that fewer pieces beat any other gain. A word that passes through costs two pieces.
_PIECE_WEIGHT = 1e-100
_WEIGHTS = {"grammar": 1.0, LANGUAGE_MODEL: 1.0, COPIES: 2 * math.log(_PIECE_WEIGHT)}


def with_glue(grammar: Grammar, source: int, target: int) -> Grammar:
    """A grammar that strings together whatever the given one can translate."""
    grammar = binarize(grammar).grammar
    labels = dict.fromkeys(production.label for production in grammar.productions)
    has_gap = {p.label for p in grammar.productions if any(GAP in row for row in p.rows)}
    if has_gap:  # A helper may then hold half a word's translation, such as "ne" without "pas".
        has_gap.update(filter(is_helper, labels))
    glue = ("GLUE",) * grammar.dimension
    while glue in labels:
        glue = tuple(f"{name}+" for name in glue)
    pieces = (
        Production(glue, (label,), tuple((0,) if name else () for name in label), _PIECE_WEIGHT)
        for label in labels
        if label[source] and label[target] and label not in has_gap
    )
    added = (
        *pieces,
        Production(glue, (glue, glue), ((0, 1),) * grammar.dimension),
        # Never used itself. It comes last, and its label is the one that copies take.
        Production(glue, (), ((UNKNOWN_WORD,),) * grammar.dimension, 0.0),
    )
    return replace(grammar, start=glue, productions=(*grammar.productions, *added))


class GrammarTranslator:
    """Translates one component into another. G() is the grammar's weight times the model's."""

    def __init__(
        self,
        grammar: Grammar,
        source: int = 0,
        target: int = 1,
        language_model: LanguageModel | None = None,
        beam: int = DEFAULT_BEAM,
    ) -> None:
        if max(source, target) >= grammar.dimension:
            raise InputError(f"{grammar.name} has too few components to translate with.")
        self._grammar, self._source, self._target = grammar, source, target
        self._language_model, self._beam = language_model, beam
        self._whole = self._translator(grammar, copies=False)

    def _translator(self, grammar: Grammar, copies: bool) -> TableTranslator:
        tables = tabulate(grammar)
        scoring = Scoring(
            tables,
            self._source,
            self._target,
            {"grammar": np.nan_to_num(tables.log_weights, neginf=0)},
            self._language_model,
            copy_label=int(tables.parents[-1]) if copies else NONE,
        )
        return TableTranslator(scoring, _WEIGHTS, self._beam)

    @cached_property
    def _piecewise(self) -> TableTranslator:
        return self._translator(with_glue(self._grammar, self._source, self._target), copies=True)

    def translate(
        self, words: Sentence, count: int = 1, tree: Constituents | None = None
    ) -> list[Translation]:
        whole = []
        if len(words) <= LONG_LINE:
            whole = self._whole.translate(words, count, tree)
        elif len(words) <= _LONGEST_WHOLE:
            with suppress(TooLarge):
                whole = self._whole.translate_stretch(words, count, tree, limit=_LONG_LINE_LIMIT)
        return whole or self._piecewise.translate(words, count, tree)
