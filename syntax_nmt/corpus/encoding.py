"""The second pass over a split: its words into subwords, hung on their trees."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from syntax_nmt.corpus.binarized import SentenceWriter, split_prefix
from syntax_nmt.corpus.splits import SIDES, SOURCE, TARGET, TRAIN, VALID
from syntax_nmt.corpus.summary import SplitSummary, TextSummary, TreeSummary
from syntax_nmt.corpus.treatment import Treatment
from syntax_nmt.corpus.tree_supply import TreeSupply
from syntax_nmt.corpus.words import Words
from syntax_nmt.data.graph_file import GraphWriter
from syntax_nmt.errors import InputError
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.text.dictionary import Dictionary
from syntax_nmt.trees.pairing import TreeReader

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoded:
    """A split that is ready to be written once the dictionaries are known."""

    summary: SplitSummary
    sentences: dict[int, SentenceWriter]  # by side; a test set may have no target
    graphs: dict[int, tuple[GraphWriter, TreeOrigin]] = field(default_factory=dict)

    def write(
        self, directory: Path, languages: tuple[str, str], dictionaries: Sequence[Dictionary]
    ) -> None:
        for side, sentences in self.sentences.items():
            prefix = split_prefix(directory, self.summary.name, languages, languages[side])
            unknown = sentences.write(prefix, dictionaries[side])
            tokens = sentences.counts().total()
            self.summary.texts.append(TextSummary(languages[side], tokens, unknown))
            if side in self.graphs:
                graphs, origin = self.graphs[side]
                graphs.write(prefix, origin)


class SplitEncoder:
    """Encodes one split, which becomes two if pairs are held out of it."""

    def __init__(self, words: Words, treatment: Treatment) -> None:
        self._words, self._split, self._treatment = words, words.split, treatment
        self._subwords = treatment.subwords_for(words)
        sides = [side for side in SIDES if self._split.corpus.files[side]]
        self.parts = {
            name: Encoded(SplitSummary(name), {side: SentenceWriter() for side in sides})
            for name in ([TRAIN, VALID] if self._split.held_out else [self._split.name])
        }
        self._destinations: list[str | None] = []  # of each pair; None if it is dropped
        self._add_text()

    def _tokens(self, side: int) -> Iterator[list[str]]:
        return map(self._subwords.split, self._words.of(side))

    def _add_text(self) -> None:
        words, pair_filter = self._words, self._treatment.options.pair_filter
        for place, tokens in enumerate(zip(*map(self._tokens, SIDES), strict=True)):
            name = self._split.destination(place)
            summary = self.parts[name].summary
            if self._split.name == TRAIN and (
                reason := words.unfit.get(place) or pair_filter.reason(*map(len, tokens))
            ):
                summary.dropped[reason].append(words.lines[place])
                self._destinations.append(None)
                continue
            self._destinations.append(name)
            summary.kept += 1
            if place in words.altered:
                summary.altered.append(words.lines[place])
            for side, sentences in self.parts[name].sentences.items():
                sentences.add(tokens[side])
        if not all(part.summary.kept for part in self.parts.values()):
            raise InputError("Every training pair was dropped. Raise --max-length or --max-ratio.")

    def add_trees(self, side: int, supply: TreeSupply, directory: Path) -> None:
        """Give this side its graphs, if the supply has trees for it."""
        found = supply.trees_for(self._split, self._parser_input(side), directory)
        if found is None:
            return
        try:
            self._match(side, *found)
        except InputError as error:
            if side == SOURCE or supply.parses(self._split):
                raise
            # Nobody asked for them, and they may be there for another purpose.
            logger.warning("%s\nThe target's trees are left out. `add-trees` can add them.", error)

    def _parser_input(self, side: int) -> Iterator[str]:
        """Raw text as it is, for the parser's own tokeniser; tokens with any subwords joined."""
        if self._treatment.pipeline.raw:
            pairs = self._split.corpus.pairs()
            return (pair.source if side == SOURCE else pair.target for pair in pairs)
        return (" ".join(self._subwords.join(tokens)) for tokens in self._tokens(side))

    def _match(self, side: int, path: Path, origin: TreeOrigin) -> None:
        corpus, lines = self._split.corpus, self._words.lines
        logger.info("Matching %s to its trees", corpus.files[side])
        allowed = self._treatment.options.max_mismatches
        # A table's header and empty rows have no trees, so there a line is not a pair.
        name = f"{corpus.files[side]}{'' if lines[-1] == len(lines) else ', pair'}"
        trees = TreeReader(
            path, name, self._subwords.marks, allowed, trusted=origin.kind == "parser"
        )
        writers = {name: GraphWriter() for name in self.parts}
        for place, tokens in enumerate(self._tokens(side)):
            graph = trees.take(place + 1, tokens)
            if destination := self._destinations[place]:
                writers[destination].add(graph)
        trees.finish()
        for name, graphs in writers.items():
            if side == TARGET and name != TRAIN:
                continue
            failed, mismatched = (
                [lines[n - 1] for n in numbers if self._split.destination(n - 1) == name]
                for numbers in (trees.failed_parses, trees.mismatches)
            )
            self.parts[name].graphs[side] = graphs, origin
            summary = TreeSummary.of(corpus.languages[side], origin, graphs, failed, mismatched)
            self.parts[name].summary.trees.append(summary)
