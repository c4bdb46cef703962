"""A graded score in which a catalogue's alternations are free, and every other edit costs.

The catalogue translates the reference's tree into all the sentences that mean the same. The output
is scored by its inversion edit distance from the nearest of them.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.records import EXACT
from syntax_nmt.multitext.evaluation.alternations import (
    capitalized,
    describe,
    linearize,
    spellings,
    unchanged,
)
from syntax_nmt.multitext.evaluation.edit_distance import DEFAULT_BEAM, InversionEditMetric
from syntax_nmt.multitext.evaluation.metric import tokenize
from syntax_nmt.multitext.grammars.grammar import GAP, Grammar, Row, Sentence
from syntax_nmt.multitext.grammars.tables import NONE
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.trees.graph import ROOT
from syntax_nmt.trees.matching import build_graph
from syntax_nmt.trees.tree import Tree

# The variants multiply, so each constituent keeps those that share most word pairs with the output.
_KEPT = 8
_MAX_WORDS = 150  # a longer reference has no variants

# For each item, children first: its ways to be said, as a row and the items that the row names.
_Ways = dict[int, list[tuple[Row, tuple[int, ...]]]]


def _over(tree: Tree, words: Sentence) -> Tree | None:
    """The tree with these words as its leaves, however its own were split."""
    graph = build_graph(tree, words)
    if graph is None:
        return None
    below: list[list[tuple[int, Tree | str]]] = [[] for _ in graph.labels]
    for position, node in enumerate(graph.token_parents):
        below[node].append((position, words[position]))
    for node in reversed(range(len(below))):
        if below[node]:
            positions, children = zip(*sorted(below[node], key=lambda part: part[0]), strict=True)
            built = Tree(graph.labels[node], children)
            below[graph.parents[node]].append((positions[0], built))
    return built


class GradedMetric(InversionEditMetric):
    name = "graded"

    def __init__(
        self, catalogue: Grammar, trees: Mapping[str, Tree], beam: int | None = DEFAULT_BEAM
    ) -> None:
        """`trees` has the tree of each reference, by its normalised text."""
        if any(GAP in production.rows[1] for production in catalogue.productions):
            raise InputError(f"{catalogue.name}: the graded score takes no gaps in the output.")
        super().__init__(beam)
        self.settings += f"|{describe(catalogue)}"
        self._catalogue, self._trees = replace(catalogue, start=(ROOT, ROOT)), trees
        self._ways = lru_cache(16)(self._find_ways)

    def _find_ways(self, reference: str) -> _Ways:
        words = tokenize(reference)
        tree = _over(self._trees[reference], words) if 0 < len(words) <= _MAX_WORDS else None
        if tree is None:
            return {}
        added = unchanged(tree, [[(inside,)] for inside, _ in spellings(tree)])
        parser = Parser(
            replace(self._catalogue, productions=(*self._catalogue.productions, *added)), [0]
        )
        forest = parser.parse([linearize(tree)], EXACT).forest
        edges = defaultdict(list)
        for head, *edge in forest.edges[["head", "production", "first", "second"]].tolist():
            edges[head].append(edge)
        ways: _Ways = {}
        pending = [forest.root]
        while pending:
            item = pending.pop()
            if item not in ways:
                ways[item] = [
                    (
                        (0,) if number == NONE else parser.tables.production(number).rows[1],
                        tuple(child for child in children if child != NONE),
                    )
                    for number, *children in edges[item]
                ]
                pending += [child for _, children in ways[item] for child in children]
        needs = {item: [x for _, children in own for x in children] for item, own in ways.items()}
        try:
            return {item: ways[item] for item in TopologicalSorter(needs).static_order()}
        except CycleError:
            raise InputError(f"{self._catalogue.name} has a cycle that reads nothing.") from None

    def variants(self, reference: str, output: Sentence) -> list[Sentence]:
        """Those most like the output, without the capital that starts a sentence."""
        wanted = set(pairwise(word.lower() for word in output))

        def distance(words: tuple[str, ...]) -> int:
            return sum(pair not in wanted for pair in pairwise(map(str.lower, words)))

        said: dict[int, list[tuple[str, ...]]] = {}
        found: list[tuple[str, ...]] = []
        for item, ways in self._ways(reference).items():
            found = list(
                dict.fromkeys(
                    sum(((x,) if isinstance(x, str) else parts[x] for x in row), ())
                    for row, children in ways
                    for parts in product(*(said[child] for child in children))
                )
            )
            found = said[item] = (
                found if len(found) <= _KEPT else sorted(found, key=distance)[:_KEPT]
            )
        return list(map(list, found))

    def compare(self, reference: str, output: str) -> float:
        own, words = tokenize(reference), tokenize(output)
        variants = self.variants(reference, words)
        if not next((word for word in own if any(map(str.isalnum, word))), "a").islower():
            variants = list(map(_as_sentence, variants))
        return max(self.similarity(x, words) for x in [own, *(x for x in variants if x != own)])


def _as_sentence(words: Sentence) -> Sentence:
    first = next((n for n, word in enumerate(words) if any(map(str.isalnum, word))), None)
    return [capitalized(word) if n == first else word for n, word in enumerate(words)]
