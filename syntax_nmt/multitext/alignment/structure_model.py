"""The monolingual factor of the aligner's G(): a lexicalised grammar, estimated from trees.

Pr(B, C, c | A, a) is taken as Pr(B, C | A) Pr(c | its tag), times how much likelier the head a
makes c as a dependent on that side. Items carry the position of their head as their state.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from syntax_nmt.multitext.alignment.heads import Attachment, binarize_outward
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.chart.search import search
from syntax_nmt.multitext.chart.states import HEADS, States
from syntax_nmt.multitext.grammars.estimation import estimate_grammar
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import k_best
from syntax_nmt.multitext.texts import word_shape
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.tree import Tree

_BEAM = Beam(60, margin=12)
_RARE = 1  # a word seen this often stands in for unseen words of its shape
_BACKOFF = 100.0  # the number of dependents at which a head's own weigh half


class StructureModel:
    def __init__(self, trees: Iterable[Tree]) -> None:
        cleaned = [tree for tree in map(clean, trees) if tree.children]
        self._words = Counter(word for tree in cleaned for word in tree.leaves())
        attachments: list[Attachment] = []
        grammar = estimate_grammar(
            binarize_outward(tree, self._word_class, attachments)[0] for tree in cleaned
        )
        # A word of a shape that was never seen may have any tag.
        anything = {
            p.label: replace(p, rows=((word_shape(""),),), weight=1 / self._words.total())
            for p in grammar.productions
            if not p.children
        }
        productions = (*grammar.productions, *anything.values())
        self._parser = Parser(replace(grammar, productions=productions))
        self._attachments = Counter((a.head, a.dependent, a.is_rightward) for a in attachments)
        self._heads = Counter((a.head, a.is_rightward) for a in attachments)
        self._dependents = Counter(a.dependent for a in attachments)
        self._total = len(attachments)

    def _word_class(self, word: str) -> str:
        known = (form for form in (word, word.lower()) if self._words[form] > _RARE)
        return next(known, word_shape(word))

    def _attachment_scores(self, words: Sentence) -> Floats:
        """[head, dependent]: log Pr(dependent | head, side) - log Pr(dependent)."""
        scores = np.zeros((len(words), len(words)))
        for here, head in enumerate(words):
            for there, dependent in enumerate(words):
                seen = self._attachments[head, dependent, there > here]
                lift = seen and seen * self._total / self._dependents[dependent]
                scores[here, there] = math.log(
                    (lift + _BACKOFF) / (self._heads[head, there > here] + _BACKOFF)
                )
        return scores

    def parse(self, sentence: Sentence, count: int = 1) -> list[tuple[Tree, float]]:
        """The likeliest trees with their log probabilities. Their leaves are word classes."""
        vocabulary = self._parser.tables.vocabularies[0]
        classes = (self._word_class(unescape_moses(word)) for word in sentence)
        words = [word if word in vocabulary else word_shape("") for word in classes]
        axioms = self._parser.axioms([words])
        axioms["state"] = axioms["starts"]
        states = States(HEADS, self._attachment_scores(words))
        forest = search(axioms, self._parser.rules, [len(words)], _BEAM, states=states)
        return [
            (self._parser.multitree(derivation).project(0), derivation.score)
            for derivation in islice(k_best(forest), count)
        ]
