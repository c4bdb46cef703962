"""A binary grammar as arrays: the form that is parsed with, trained and saved."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, permutations, product

import numpy as np
from numpy.typing import NDArray

from syntax_nmt.multitext.grammars.binarization import binarize
from syntax_nmt.multitext.grammars.grammar import GAP, Grammar, Label, Production, Row, split_row

NONE = -1
FIRST_CHILD, SECOND_CHILD = -2, -3  # among the words of a lexicalised production
# The id of every word that a vocabulary lacks. A smoothed grammar has productions for it.
UNKNOWN, UNKNOWN_WORD = 0, "<unknown word>"
# How two children lie in one component, where the first or the second may be inactive.
NEITHER, FIRST_ONLY, SECOND_ONLY, STRAIGHT, INVERTED = range(5)
_PLAIN_ROWS: list[Row] = [(), (0,), (1,), (0, 1), (1, 0)]
_ANY_ROWS = (row for size in range(6) for row in permutations((0, 0, 1, 1, GAP), size))
# After INVERTED come all the rows in which the rule or a child has a gap.
ROWS: tuple[Row, ...] = tuple(dict.fromkeys([*_PLAIN_ROWS, *_ANY_ROWS]))

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]


class Vocabulary:
    """The words of one component, numbered from 1."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(dict.fromkeys(chain([UNKNOWN_WORD], words)))
        self._ids = {word: number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def encode(self, words: Iterable[str]) -> Ints:
        return np.array([self._ids.get(word, UNKNOWN) for word in words], np.int32)

    def encode_phrases(self, phrases: Sequence[Sequence[str]]) -> Ints:
        """One row for each phrase, padded with NONE."""
        lengths = np.array([len(phrase) for phrase in phrases], np.int32)
        rows = np.full((len(phrases), lengths.max(initial=1)), NONE, np.int32)
        words = self.encode(word for phrase in phrases for word in phrase)
        rows[np.arange(rows.shape[1]) < lengths[:, None]] = words
        return rows

    def decode(self, ids: Ints) -> tuple[str, ...]:
        return tuple(self.words[number] for number in ids.tolist() if number != NONE)


@dataclass(frozen=True)
class Tables:
    """Productions by number: first the rules, which have children, then the terminal ones.

    A numbered label also fixes the components in which its items have words, since the chart
    joins two items by different corners when one of them has none. So a label of the grammar may
    have several numbers, and a production several too; `origins` leads back.
    """

    labels: list[Label]
    filled: NDArray[np.bool_]  # [labels, places]: each component, then each after its gap
    goals: Ints  # the numbers of the start label
    vocabularies: list[Vocabulary]
    parents: Ints  # [productions]
    log_weights: Floats  # [productions]
    origins: Ints  # [productions], the index in the source grammar, or ADDED
    children: Ints  # [rules, 2], with NONE as the second of a unary rule
    orders: Ints  # [rules, components], places in ROWS
    phrases: list[Ints]  # for each component, [terminal productions, words], padded with NONE

    @property
    def dimension(self) -> int:
        return len(self.vocabularies)

    @cached_property
    def rule_count(self) -> int:
        return len(self.children)

    def has_gaps(self, components: Sequence[int]) -> bool:
        """Whether any constituent is discontinuous in one of these components."""
        return bool((self.orders[:, components] > INVERTED).any())

    def production(self, number: int) -> Production:
        """A numbered production in symbols again."""
        label, weight = self.labels[self.parents[number]], float(np.exp(self.log_weights[number]))
        if number >= self.rule_count:
            rows = tuple(
                vocabulary.decode(phrases[number - self.rule_count])
                for vocabulary, phrases in zip(self.vocabularies, self.phrases, strict=True)
            )
            return Production(label, (), rows, weight)
        children = tuple(self.labels[child] for child in self.children[number] if child != NONE)
        return Production(label, children, tuple(ROWS[x] for x in self.orders[number]), weight)


@dataclass(frozen=True)
class Variant:
    """A production, with the places in which it and each of its children have words.

    Of d components, place k is component k, and place d + k is what follows a gap in it.
    """

    production: int
    filled: frozenset[int]
    children: tuple[frozenset[int], ...]


def _filled(rows: tuple[Row, ...], children: tuple[frozenset[int], ...]) -> frozenset[int]:
    if not children:
        return frozenset(k for k, row in enumerate(rows) if row)
    return frozenset(
        half * len(rows) + k
        for k, row in enumerate(rows)
        for half, parts in enumerate(split_row(row))
        if any(piece * len(rows) + k in children[int(child)] for child, piece in parts)
    )


def find_variants(grammar: Grammar) -> list[Variant]:
    """Every way in which the productions of a binary grammar can derive something."""
    users = defaultdict(list)
    for number, production in enumerate(grammar.productions):
        for child in dict.fromkeys(production.children):
            users[child].append(number)
    ways: dict[Label, list[frozenset[int]]] = defaultdict(list)
    variants: dict[Variant, None] = {}
    pending = [n for n, production in enumerate(grammar.productions) if not production.children]
    while pending:
        number = pending.pop()
        production = grammar.productions[number]
        for children in product(*(ways[child] for child in production.children)):
            filled = _filled(production.rows, children)
            variants[Variant(number, filled, children)] = None
            if filled not in ways[production.label]:
                ways[production.label].append(filled)
                pending += users[production.label]
    return sorted(variants, key=lambda variant: (not variant.children, variant.production))


def tabulate(grammar: Grammar) -> Tables:
    """Binarise any grammar and number it."""
    binary = binarize(grammar)
    variants = find_variants(binary.grammar)
    productions = [binary.grammar.productions[variant.production] for variant in variants]
    numbers: dict[tuple[Label, frozenset[int]], int] = {}
    parents = [
        numbers.setdefault((production.label, variant.filled), len(numbers))
        for production, variant in zip(productions, variants, strict=True)
    ]

    children, orders = [], []
    for production, variant in zip(productions, variants, strict=True):
        if variant.children:
            pair = [numbers[key] for key in zip(production.children, variant.children, strict=True)]
            children.append([*pair, NONE][:2])
            orders.append([ROWS.index(row) for row in production.rows])

    terminals = productions[len(children) :]
    phrases = [[list(map(str, p.rows[k])) for p in terminals] for k in range(grammar.dimension)]
    vocabularies = [Vocabulary(word for phrase in side for word in phrase) for side in phrases]
    filled = [[k in places for k in range(2 * grammar.dimension)] for _, places in numbers]
    with np.errstate(divide="ignore"):
        log_weights = np.log(np.array([production.weight for production in productions], float))
    return Tables(
        labels=[label for label, _ in numbers],
        filled=np.array(filled, bool).reshape(-1, 2 * grammar.dimension),
        goals=np.array(
            [n for (label, _), n in numbers.items() if label == grammar.start], np.int32
        ),
        vocabularies=vocabularies,
        parents=np.array(parents, np.int32),
        log_weights=log_weights,
        origins=np.array([binary.origins[variant.production] for variant in variants], np.int32),
        children=np.array(children, np.int32).reshape(-1, 2),
        orders=np.array(orders, np.int32).reshape(-1, grammar.dimension),
        phrases=list(map(Vocabulary.encode_phrases, vocabularies, phrases)),
    )
