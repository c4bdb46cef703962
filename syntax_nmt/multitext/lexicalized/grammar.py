"""The lexicalised grammar of one direction: its productions, classifiers and feature weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats, Ints
from syntax_nmt.multitext.lexicalized.analysis import analyse
from syntax_nmt.multitext.lexicalized.classes import learn_classes
from syntax_nmt.multitext.lexicalized.classifier import Choices
from syntax_nmt.multitext.lexicalized.context import Outcomes
from syntax_nmt.multitext.lexicalized.features import FEATURES, Feature
from syntax_nmt.multitext.lexicalized.learning import frequent_outcomes, learn_weights
from syntax_nmt.multitext.lexicalized.matching import Trie, index_patterns
from syntax_nmt.multitext.lexicalized.productions import Productions, count_productions
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.training.lexical import LinkedPair
from syntax_nmt.multitext.translation.lines import LONG_LINE
from syntax_nmt.multitext.workers import Workers

# Where tuning starts, and what a corpus too small to tune on keeps.
_FIRST_WEIGHTS = {
    Feature.LANGUAGE_MODEL: 1.0,
    Feature.TARGET_GIVEN_SOURCE: 0.55,
    Feature.SOURCE_GIVEN_TARGET: 0.35,
    Feature.LEXICAL_ONWARD: 0.35,
    Feature.LEXICAL_BACK: 0.6,
    Feature.RARITY: -0.4,
    Feature.WORDS: 2.2,
    Feature.UNLINKED_TARGET_WORDS: 0.3,
    Feature.JOIN_GIVEN_SOURCE: 0.3,
    Feature.DELETIONS: -0.2,
    Feature.COPIES: -6.0,
    Feature.PRODUCTION_IN_CONTEXT: 0.4,
    Feature.JOIN_IN_CONTEXT: 0.4,
    Feature.WORD_IN_CONTEXT: 0.8,
    Feature.NEXT_WORD: 0.3,
    Feature.PREVIOUS_WORD: 0.3,
    Feature.WORD_AFTER_CHILD: 0.5,
    Feature.WORD_BEFORE_CHILD: 0.5,
    Feature.ORDER_ODDS: 0.6,
    Feature.ORDER_GAIN: 0.4,
    Feature.DISTORTION: -0.1,
    Feature.BRACKET: 0.5,
    Feature.CROSSINGS: -0.3,
}


@dataclass(frozen=True)
class Reading:
    """The weights for one way of reading the source: by its word classes, or by its tree too."""

    context: Singles  # of the classifiers
    features: Floats


@dataclass(frozen=True)
class LexicalizedGrammar:
    productions: Productions
    translations: Choices
    neighbours: Choices
    classes: dict[str, int]
    readings: tuple[Reading, ...]  # without a tree; then with one, if it was trained on trees

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.productions.choices(), self.translations, self.neighbours)

    @cached_property
    def trie(self) -> Trie:
        return index_patterns(self.productions.sources[self.outcomes.productions.bounds[:-1]])

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Its part of a model file's header, and its arrays."""
        parts = {
            "productions": vars(self.productions),
            "translations": self.translations._asdict(),
            "neighbours": self.neighbours._asdict(),
            **{f"reading{number}": vars(own) for number, own in enumerate(self.readings)},
        }
        arrays = {f"{part}.{name}": x for part, own in parts.items() for name, x in own.items()}
        return {"classes": self.classes, "readings": len(self.readings)}, arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Any, prefix: str) -> "LexicalizedGrammar":
        def part(name: str, kind: Any) -> Any:
            names = kind._fields if kind is Choices else [field.name for field in fields(kind)]
            return kind(*(arrays[f"{prefix}{name}.{own}"] for own in names))

        return cls(
            part("productions", Productions),
            part("translations", Choices),
            part("neighbours", Choices),
            header["classes"],
            tuple(part(f"reading{number}", Reading) for number in range(header["readings"])),
        )


def learn_grammar(
    text: Sequence[Sentence],
    pairs: Sequence[LinkedPair],
    trees: Sequence[Constituents] | None,
    has_language_model: bool,
    workers: Workers,
) -> LexicalizedGrammar | None:
    """From the source sentences, the same as numbers with their links, and perhaps their trees.

    Lines that are longer than a search takes at once are left out. None if no other has a link.
    """
    words = 1 + max(pair.source.max(initial=0) for pair in pairs)
    used = [n for n, pair in enumerate(pairs) if len(pair.links) and len(text[n]) <= LONG_LINE]
    if not used:
        return None
    classes, pairs = learn_classes(text), [pairs[number] for number in used]
    counted, frequent = count_productions(pairs, workers), frequent_outcomes(pairs, words)

    def without_tree(number: int) -> Ints:
        return analyse(text[used[number]], pairs[number].source, classes, None)

    def with_tree(number: int) -> Ints | None:
        tree = trees and trees[used[number]]
        if not tree or tree.is_flat:
            return None
        return analyse(text[used[number]], pairs[number].source, classes, tree)

    has_trees = trees is not None and not all(tree.is_flat for tree in trees)
    outcomes = Outcomes(counted.productions.choices(), *frequent)
    contexts = learn_weights(pairs, counted, outcomes, [without_tree, with_tree][: 1 + has_trees])
    weights = np.zeros(FEATURES)
    weights[list(_FIRST_WEIGHTS)] = list(_FIRST_WEIGHTS.values())
    if not has_language_model:  # A word's bonus only makes up for what that takes from it.
        weights[[Feature.WORDS, Feature.UNLINKED_TARGET_WORDS]] = 0
    readings = tuple(Reading(context, weights) for context in contexts)
    return LexicalizedGrammar(counted.productions, *frequent, classes, readings)
