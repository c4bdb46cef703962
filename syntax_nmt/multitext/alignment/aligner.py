"""Aligning a corpus: the word model, then one biparse for each sentence pair."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from syntax_nmt.multitext.alignment.biparser import DEFAULT_BEAM, Biparse, biparse
from syntax_nmt.multitext.alignment.labelling import label_biparse
from syntax_nmt.multitext.alignment.structure_model import StructureModel
from syntax_nmt.multitext.alignment.word_model import WordModel
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.chart.search import Brackets
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.multitree import Link, Multitree
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.workers import EVERY_CORE, Workers
from syntax_nmt.trees.matching import build_graph

logger = logging.getLogger(__name__)

# Words a side. It keeps even a multitree that is all one branch within the depth of a tree file.
MAX_WORDS = 140
# How many of the structure model's trees compete for a sentence pair.
SOURCE_PARSES = 8


class Outcome(Enum):
    """A pair that is not parsed has the word model's links and no multitree."""

    PARSED = "parsed"
    EMPTY = "empty on a side"
    TOO_LONG = f"over {MAX_WORDS} words on a side"
    PRUNED = "with no parse in the beam"


@dataclass(frozen=True)
class Alignment:
    source: Sentence
    target: Sentence
    outcome: Outcome | None
    word_model: WordModel = field(repr=False)
    number: int
    parse: Biparse | None = None
    tree: Constituents | None = None

    @cached_property
    def links(self) -> list[Link]:
        """The multitree's, if a tree shaped it. Otherwise the word model's, which err less."""
        return (
            self.parse.links() if self.parse and self.tree else self.word_model.links(self.number)
        )

    def multitree(self) -> Multitree | None:
        if self.parse is None:
            return None
        return label_biparse(self.parse, self.source, self.target, self.tree)


class Aligner:
    """Aligns the bitext that it is given.

    `trees` is a tree for each source sentence, which its multitree will not cross, or a model
    that parses the source. Without it the grammar has one nonterminal.
    """

    def __init__(
        self,
        source: Sequence[Sentence],
        target: Sequence[Sentence],
        trees: Sequence[Constituents] | StructureModel | None = None,
        beam: int = DEFAULT_BEAM,
        workers: Workers = EVERY_CORE,
    ) -> None:
        self._source, self._target, self._trees = source, target, trees
        self._beam, self._workers = Beam(beam), workers
        self.word_model = WordModel(source, target, workers)

    def __iter__(self) -> Iterator[Alignment]:
        """The alignments in order. A summary is logged after the last."""
        outcomes: Counter[Outcome | None] = Counter()
        for alignment in self._workers.map(self.align, range(len(self._source)), "biparsing"):
            outcomes[alignment.outcome] += 1
            yield alignment
        counts = ", ".join(f"{outcomes[outcome]:,} {outcome.value}" for outcome in Outcome)
        logger.info("%s sentence pairs: %s", f"{len(self._source):,}", counts)

    def unparsed(self) -> Iterator[Alignment]:
        """The word model's links alone."""
        for number, texts in enumerate(zip(self._source, self._target, strict=True)):
            yield Alignment(*texts, None, self.word_model, number)

    def align(self, number: int) -> Alignment:
        source, target = self._source[number], self._target[number]
        if not source or not target:
            outcome = Outcome.EMPTY
        elif max(len(source), len(target)) > MAX_WORDS:
            outcome = Outcome.TOO_LONG
        elif parses := self._parses(number):
            _, parse, tree = max(parses, key=lambda scored: scored[0])
            return Alignment(source, target, Outcome.PARSED, self.word_model, number, parse, tree)
        else:
            outcome = Outcome.PRUNED
        return Alignment(source, target, outcome, self.word_model, number)

    def _parses(self, number: int) -> list[tuple[float, Biparse, Constituents | None]]:
        """The best biparse under each source tree, with the log of both factors of G()."""
        probabilities = self.word_model.link_probabilities(number)
        parses = []
        for tree, score in self._source_trees(number):
            parse = biparse(probabilities, self._beam, Brackets(tree.phrases) if tree else None)
            if parse is not None:
                parses.append((score + parse.score, parse, tree))
        return parses

    def _source_trees(self, number: int) -> Sequence[tuple[Constituents | None, float]]:
        if not isinstance(self._trees, StructureModel):
            return [(self._trees[number] if self._trees else None, 0.0)]
        parsed = self._trees.parse(self._source[number], SOURCE_PARSES)
        graphs = ((build_graph(tree, tree.leaves()), score) for tree, score in parsed)
        return [(Constituents.of(graph), score) for graph, score in graphs if graph]
