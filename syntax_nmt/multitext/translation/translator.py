"""Translation by parsing: Scan the input, Load the output, Compose, linearise."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.ngrams import score_phrases
from syntax_nmt.multitext.chart.records import UNLIMITED, Beam, Records
from syntax_nmt.multitext.chart.rules import index_rules
from syntax_nmt.multitext.chart.scanning import index_terminals, make_axioms, scan
from syntax_nmt.multitext.chart.search import Brackets, check_lengths, search
from syntax_nmt.multitext.chart.states import NGRAMS, STATELESS, States
from syntax_nmt.multitext.grammars.grammar import Production, Sentence, split_row
from syntax_nmt.multitext.grammars.tables import INVERTED, NONE, ROWS, Floats, Ints, Tables
from syntax_nmt.multitext.multitree import Multitree
from syntax_nmt.multitext.parser import build_multitree
from syntax_nmt.multitext.semirings import Derivation, k_best, viterbi
from syntax_nmt.multitext.translation.language_model import LanguageModel

DEFAULT_BEAM = 20
LANGUAGE_MODEL, COPIES = "language_model", "copies"
# Many derivations say the same. An n-best list looks through this many for each of its entries.
_DERIVATIONS_PER_ENTRY = 20
_LONG_LINE, _STRETCH = 120, 40  # words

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


@dataclass(frozen=True)
class Translation:
    words: Sentence
    score: float
    source: Sentence = field(repr=False)
    derivation: Derivation = field(repr=False)
    scoring: Scoring = field(repr=False)

    def multitree(self) -> Multitree:
        return build_multitree(self.derivation, self._production)

    def _production(self, number: int) -> Production:
        tables = self.scoring.tables
        if number < len(tables.parents):
            return tables.production(number)
        word = self.source[number - len(tables.parents)]
        return Production(tables.labels[self.scoring.copy_label], (), ((word,),) * tables.dimension)

    def features(self) -> dict[str, float]:
        """What the weights were multiplied by to give the score."""
        scoring, productions = self.scoring, self.derivation.productions
        own = productions[productions < len(scoring.tables.parents)]
        values = {name: float(column[own].sum()) for name, column in scoring.features.items()}
        values[COPIES] = len(productions) - len(own)
        if scoring.language_model:
            values[LANGUAGE_MODEL] = float(scoring.language_model.score([self.words])[0])
        return values


def _in_stretches(words: Sentence, tree: Brackets | None) -> Brackets:
    """Brackets that keep the stretches of a long line in order, so that it takes linear time.

    A stretch ends at its last punctuation mark. What a tree brackets within a stretch stays.
    """
    cuts = [0]
    while len(words) - cuts[-1] > _STRETCH:
        ends = range(cuts[-1] + _STRETCH, cuts[-1] + _STRETCH // 4, -1)
        cuts.append(next((end for end in ends if not words[end - 1][-1].isalnum()), ends[0]))
    inner = [
        (a, b) for a, b in (tree.spans if tree else ()) if bisect(cuts, a) == bisect(cuts, b - 1)
    ]
    return Brackets([*pairwise([*cuts, len(words)]), *((0, cut) for cut in cuts), *inner])


class Translator:
    def __init__(self, scoring: Scoring, weights: Weights, beam: int = DEFAULT_BEAM) -> None:
        self._scoring, self._weights, self._beam = scoring, weights, Beam(beam)
        tables, model = scoring.tables, scoring.language_model
        scores = np.where(np.isfinite(tables.log_weights), 0.0, -np.inf)
        for name, column in scoring.features.items():
            scores += weights[name] * column

        self._states, states = STATELESS, None
        if model is not None:
            if tables.has_gaps([scoring.target]):
                raise InputError(
                    "a language model cannot score discontinuous constituents, and this grammar "
                    "has some in its output. Translate without the language model."
                )
            weight = float(weights[LANGUAGE_MODEL])
            self._states = States(NGRAMS, ngrams=model.compiled, ngram_weight=weight)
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

    def translate(
        self, words: Sentence, count: int = 1, brackets: Brackets | None = None
    ) -> list[Translation]:
        """Up to `count` different translations, the best first; none if there is no parse."""
        check_lengths([len(words)])
        if len(words) > _LONG_LINE and self._scoring.copy_label != NONE:
            brackets = _in_stretches(words, brackets)
        forest = search(
            self._axioms(words),
            self._rules,
            [len(words)],
            self._beam,
            states=self._states,
            brackets=brackets,
        )
        derivations: Iterator[Derivation] = (
            islice(k_best(forest), count * _DERIVATIONS_PER_ENTRY)
            if count > 1
            else filter(None, [viterbi(forest)])
        )
        found: dict[tuple[str, ...], Translation] = {}
        for derivation in derivations:
            output = self._linearize(derivation, words)
            if output not in found:
                found[output] = Translation(
                    list(output), derivation.score, words, derivation, self._scoring
                )
            if len(found) == count:
                break
        return list(found.values())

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
