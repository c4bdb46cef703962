"""Reading the files of a multitext, whose words are already split, and its trees."""

import logging
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from syntax_nmt.files import check_parallel, display_name, read_batches, read_lines
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.parallel.corpus import find_corpus
from syntax_nmt.trees.graph import ROOT, Graph
from syntax_nmt.trees.pairing import TreeReader

logger = logging.getLogger(__name__)

UNTAGGED = "X"
_BATCH = 256  # lines


def read_sentences(path: str | Path) -> Iterator[Sentence]:
    return map(split_words, read_lines(path))


def split_words(line: str) -> Sentence:
    """Equal words are one object, to save memory."""
    return list(map(sys.intern, _split(line)))


def _split(line: str) -> list[str]:
    """Cleaning must not change the number of words, or links would point at the wrong ones."""
    words, cleaned = line.split(), normalize(line).split()
    if len(words) == len(cleaned):
        return cleaned
    return [normalize(word).replace(" ", "") or word for word in words]


def word_shape(word: str) -> str:
    """What stands in for a rare word. With a space in it, it is no word itself."""
    kind = "digit" if re.search(r"\d", word) else "capital" if word[:1].isupper() else "plain"
    return f"<{kind} {word[-2:].lower() if kind == 'plain' else ''}>"


def read_multitext(
    paths: Sequence[str | Path], split: Callable[[str], Sentence] = split_words
) -> list[list[Sentence]]:
    """The sentences of each file."""
    texts = [list(map(split, read_lines(path))) for path in paths]
    check_parallel(paths, texts)
    return texts


def read_corpus(
    name: str | Path,
    languages: tuple[str, str] | None,
    split: Callable[[str], Sentence] = split_words,
) -> list[list[Sentence]]:
    """Both sides of a corpus. A faulty row keeps its place, without its target."""
    pairs = list(find_corpus(name, languages).pairs())
    if faulty := [pair for pair in pairs if pair.fault]:
        first = faulty[0]
        logger.warning(
            "%s:%d: %s. %d such rows are not used.", name, first.line, first.fault, len(faulty)
        )
    return [[split(x.source) for x in pairs], [[] if x.fault else split(x.target) for x in pairs]]


@dataclass(frozen=True, slots=True)
class Constituents:
    """A tree over the words of a line, as spans. A phrase with a gap is left out."""

    tags: list[str]
    phrases: dict[tuple[int, int], tuple[str, ...]]  # each span's labels, from the lowest up

    @classmethod
    def of(cls, graph: Graph) -> "Constituents":
        nodes, words = len(graph.labels), len(graph.token_parents)
        inner = {0, *graph.parents}
        starts, ends, sizes = [words] * nodes, [0] * nodes, [0] * nodes
        for position, node in enumerate(graph.token_parents):
            starts[node], ends[node] = min(starts[node], position), position + 1
            sizes[node] += 1
        phrases: dict[tuple[int, int], tuple[str, ...]] = {}
        for node in reversed(range(nodes)):
            span, parent = (starts[node], ends[node]), graph.parents[node]
            if node in inner and 0 < sizes[node] == span[1] - span[0]:
                phrases[span] = (*phrases.get(span, ()), sys.intern(graph.labels[node]))
            if node:
                sizes[parent] += sizes[node]
                starts[parent], ends[parent] = (
                    min(starts[parent], span[0]),
                    max(ends[parent], span[1]),
                )
        tags = [UNTAGGED if node in inner else graph.labels[node] for node in graph.token_parents]
        return cls(tags, phrases)

    @property
    def is_flat(self) -> bool:
        """Whether it says nothing, as after a failed parse."""
        return len(self.phrases) <= 1 and set(self.tags) <= {UNTAGGED}

    def label(self, start: int, end: int) -> str:
        """The span's highest label below the root; UNTAGGED if it is no constituent."""
        lowest = self.tags[start] if end - start == 1 else UNTAGGED
        labels = self.phrases.get((start, end), ())
        return next((label for label in reversed(labels) if label != ROOT), lowest)

    def within(self, start: int, end: int) -> "Constituents":
        phrases = self.phrases.items()
        inner = {(a - start, b - start): own for (a, b), own in phrases if start <= a and b <= end}
        return Constituents(self.tags[start:end], inner)


def read_constituents(
    path: str | Path, text_path: str | Path, sentences: Sequence[Sentence], max_mismatches: int = 0
) -> list[Constituents]:
    """One tree for each sentence, matched to its words by their characters."""
    reader = TreeReader(path, display_name(text_path), max_mismatches=max_mismatches)
    trees = [Constituents.of(reader.take(line, words)) for line, words in enumerate(sentences, 1)]
    _finish(reader)
    return trees


def _finish(reader: TreeReader) -> None:
    reader.finish()
    if flat := sorted(reader.failed_parses + reader.mismatches):
        logger.warning("%d lines go without a usable tree, from line %d on", len(flat), flat[0])


class Line(NamedTuple):
    number: int  # from 1
    words: Sentence
    tree: Constituents | None


def stream_lines(
    path: str | Path, tree_path: str | Path | None = None, max_mismatches: int = 0
) -> Iterator[list[Line]]:
    """A text with its trees, in batches that end early when a pipe or a terminal pauses."""
    name, numbers = display_name(path), count(1)
    reader = TreeReader(tree_path, name, max_mismatches=max_mismatches) if tree_path else None
    for batch in read_batches(path, _BATCH):
        lines = zip(map(_split, batch), numbers, strict=False)
        yield [
            Line(number, words, Constituents.of(reader.take(number, words)) if reader else None)
            for words, number in lines
        ]
    if reader:
        _finish(reader)
