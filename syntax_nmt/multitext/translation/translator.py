"""Translating with a table of productions: Scan the input, Load the output, Compose, linearise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.ngrams import score_phrases
from syntax_nmt.multitext.chart.records import UNLIMITED, Beam, Records
from syntax_nmt.multitext.chart.rules import index_rules
from syntax_nmt.multitext.chart.scanning import index_terminals, make_axioms, scan
from syntax_nmt.multitext.chart.search import MAX_INFERENCES, Brackets, search
from syntax_nmt.multitext.chart.states import States
from syntax_nmt.multitext.grammars.grammar import Production, Sentence, split_row
from syntax_nmt.multitext.grammars.tables import INVERTED, NONE, ROWS, Floats, Ints, Tables
from syntax_nmt.multitext.parser import build_multitree
from syntax_nmt.multitext.semirings import Derivation
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.translation.language_model import LanguageModel
from syntax_nmt.multitext.translation.lines import Translation, Translator, different

DEFAULT_BEAM = 20
LANGUAGE_MODEL, COPIES = "language_model", "copies"

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Scoring:
    """G() for one direction: a weighted sum of features, and a language model among them."""

    tables: Tables  # its weights matter only in that a weight of zero rules a production out
    source: int
    target: int
    features: Mapping[str, Floats]  # for each production
    language_model: LanguageModel | None = None
    copy_label: int = NONE  # the label of a word that passes through; NONE if none may
    options: int = UNLIMITED  # how many terminal productions are tried for the same words


class TableTranslator(Translator):
    """No phrase or swap crosses a bracket of a tree that it is given."""

    def __init__(self, scoring: Scoring, weights: Weights, beam: int = DEFAULT_BEAM) -> None:
        super().__init__(scoring.language_model)
        self._scoring, self._weights, self._beam = scoring, weights, Beam(beam)
        tables, model = scoring.tables, scoring.language_model
        scores = np.where(np.isfinite(tables.log_weights), 0.0, -np.inf)
        for name, column in scoring.features.items():
            scores += weights[name] * column

        states = None
        if model is not None:
            if tables.has_gaps([scoring.target]):
                raise InputError(
                    "a language model cannot score discontinuous constituents, and this grammar "
                    "has some in its output. Translate without the language model."
                )
            self._states = self._states._replace(ngram_weight=float(weights[LANGUAGE_MODEL]))
            ids = model.vocabulary.encode(tables.vocabularies[scoring.target].words)
            phrases = np.append(ids, np.int32(NONE))[tables.phrases[scoring.target]]
            inner_scores, states = self._score_words(phrases)
            scores[tables.rule_count :] += inner_scores

        weighted = replace(tables, log_weights=scores)
        orders = tables.orders[:, scoring.target]
        self._rules = index_rules(weighted, [scoring.source], second_leads=orders == INVERTED)
        self._lexicon = index_terminals(weighted, [scoring.source], states)
        self._rows = [split_row(ROWS[order]) for order in orders]
        self._arities = (tables.children != NONE).sum(axis=1).tolist()

    def _score_words(self, phrases: Ints) -> tuple[Floats, np.ndarray]:
        scores, states = score_phrases(self._states.ngrams, phrases, False)
        return self._states.ngram_weight * scores, states

    def _axioms(self, words: Sentence) -> Records:
        scoring = self._scoring
        encoded = scoring.tables.vocabularies[scoring.source].encode(words)
        axioms = scan(self._lexicon, [encoded], scoring.options)
        if scoring.copy_label == NONE:
            return axioms
        # A copy's production is numbered past those of the grammar, by the word's position.
        positions = np.arange(len(words))
        spans = np.stack([positions, positions + 1], axis=-1)[:, None]
        productions = len(scoring.tables.parents) + positions
        copies = make_axioms(spans, scoring.copy_label, self._weights[COPIES], productions)
        if scoring.language_model is not None:
            ids = scoring.language_model.vocabulary.encode(words)
            scores, copies["state"] = self._score_words(ids.reshape(-1, 1))
            copies["score"] += scores
        return np.concatenate([axioms, copies], dtype=axioms.dtype)

    def translate_stretch(
        self,
        words: Sentence,
        count: int,
        tree: Constituents | None,
        states: States | None = None,
        limit: int = MAX_INFERENCES,
    ) -> list[Translation]:
        def spell(derivation: Derivation) -> Translation:
            multitree = partial(build_multitree, derivation, partial(self._production, words))
            return Translation(
                list(self._linearize(derivation, words)), derivation.score, multitree
            )

        forest = search(
            self._axioms(words),
            self._rules,
            [len(words)],
            self._beam,
            states=states or self._states,
            brackets=Brackets(tree.phrases) if tree else None,
            limit=limit,
        )
        return different(forest, count, spell)

    def _production(self, source: Sentence, number: int) -> Production:
        tables = self._scoring.tables
        if number < len(tables.parents):
            return tables.production(number)
        rows = ((source[number - len(tables.parents)],),) * tables.dimension
        return Production(tables.labels[self._scoring.copy_label], (), rows)

    def _linearize(self, derivation: Derivation, source: Sentence) -> tuple[str, ...]:
        tables, target = self._scoring.tables, self._scoring.target
        vocabulary, phrases = tables.vocabularies[target], tables.phrases[target]
        said: list[list[tuple[str, ...]]] = []  # of each constituent, piece by piece
        for number in reversed(derivation.productions.tolist()):
            if number < tables.rule_count:
                below = [said.pop() for _ in range(self._arities[number])]
                pieces = (
                    (below[int(x)][piece] for x, piece in parts) for parts in self._rows[number]
                )
                said.append([sum(piece, ()) for piece in pieces])
            elif number < len(tables.parents):
                said.append([vocabulary.decode(phrases[number - tables.rule_count])])
            else:
                said.append([(source[number - len(tables.parents)],)])
        return said[0][0]
