"""Reading the files of a multitext, whose words are already split, and its trees."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.text.normalize import normalize
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.pairing import TreeReader

logger = logging.getLogger(__name__)

UNTAGGED = "X"


def read_sentences(path: str | Path) -> Iterator[Sentence]:
    """Stream a file's lines as words. Equal words are one object, to save memory."""
    for line in read_lines(path):
        yield [sys.intern(word) for word in _split(line)]


def _split(line: str) -> list[str]:
    """Cleaning must not change the number of words, or links would point at the wrong ones."""
    words, cleaned = line.split(), normalize(line).split()
    if len(words) == len(cleaned):
        return cleaned
    return [normalize(word).replace(" ", "") or word for word in words]


def lowercased(words: Sentence) -> Sentence:
    return [sys.intern(word.lower()) for word in words]


def check_parallel(paths: Sequence[str | Path], texts: Sequence[Sized]) -> None:
    for path, text in zip(paths, texts, strict=True):
        if len(text) != len(texts[0]):
            raise InputError(
                f"{display_name(paths[0])} has {len(texts[0])} lines, but {display_name(path)} has "
                f"{len(text)}. Line n of each file must belong to line n of the others."
            )


def read_multitext(
    paths: Sequence[str | Path], read: Callable[[str | Path], Iterator[Sentence]] = read_sentences
) -> list[list[Sentence]]:
    """The sentences of each file."""
    texts = [list(read(path)) for path in paths]
    check_parallel(paths, texts)
    return texts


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


def read_constituents(
    path: str | Path, text_path: str | Path, sentences: Sequence[Sentence], max_mismatches: int = 0
) -> list[Constituents]:
    """One tree for each sentence, matched to its words by their characters."""
    reader = TreeReader(path, display_name(text_path), max_mismatches=max_mismatches)
    trees = [Constituents.of(reader.take(line, words)) for line, words in enumerate(sentences, 1)]
    reader.finish()
    if flat := sorted(reader.failed_parses + reader.mismatches):
        logger.warning(
            "%d lines have no usable tree, from line %d on; they are unconstrained",
            len(flat),
            flat[0],
        )
    return trees
