"""From an input file to figures, and from figures to an output file."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, display_name, read_batches
from syntax_nmt.multitext.multitree import read_multitrees
from syntax_nmt.reports.attention import Reading, attention_figure
from syntax_nmt.reports.drawing import Figure, draw_tree
from syntax_nmt.reports.layout import JOINT, lay_out
from syntax_nmt.reports.multitrees import multitree_figure
from syntax_nmt.reports.page import as_page, as_svg
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.text.subwords import BPE, CONTINUES, SENTENCEPIECE, STARTS_WORD, strip_mark
from syntax_nmt.trees.brackets import read_trees
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.matching import build_graph

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import Sentence, Translator

LINES_AT_ONCE = 200


def tree_figures(path: str | Path) -> Iterator[Figure]:
    """Bracketed trees, cleaned as a model would read them."""
    for tree in map(clean, read_trees(path)):
        words = tree.leaves()
        if words and (graph := build_graph(tree, words)):
            yield Figure(" ".join(words), draw_tree(lay_out(graph, words)))


def multitree_figures(path: str | Path) -> Iterator[Figure]:
    """The multitrees that the `multitext` commands write."""
    return (multitree_figure(tree) for tree in read_multitrees(path) if tree)


def translation_figures(
    translator: "Translator",
    path: str | Path,
    input_format: Literal["text", "trees"] = "text",
    chosen: int | None = None,
) -> Iterator[Figure]:
    """A figure for each sentence of each line, shaded for its output word number `chosen`."""
    batches = read_batches(path, LINES_AT_ONCE)
    translations = (
        each for lines in batches for each in translator.translate_lines(lines, input_format)
    )
    for number, translation in enumerate(translations, start=1):
        if translation.refusal:
            raise InputError(f"{display_name(path)}:{number}: {translation.refusal}")
        for sentence in translation.sentences:
            yield attention_figure(read_attention(translator, sentence), chosen)


def read_attention(translator: "Translator", sentence: "Sentence") -> Reading:
    """An output word's attention is the mean of its subwords'."""
    attention = translator.attention(sentence)
    marks = translator.pipeline.post_process
    words = _word_ranges(sentence.target, marks)

    def by_word(weights: np.ndarray) -> np.ndarray:
        rows = [weights[word.start : word.stop].mean(axis=0) for word in words]
        return np.reshape(rows, (len(words), weights.shape[1]))

    join = translator.pipeline.subwords.join
    last_pieces = {word[-1] for word in _word_ranges(sentence.source, marks)}
    return Reading(
        source=[
            unescape_moses(strip_mark(piece, marks)) + ("" if at in last_pieces else JOINT)
            for at, piece in enumerate(sentence.source)
        ],
        graph=attention.graph or Graph.flat(len(sentence.source)),
        translation=sentence.text,
        words=[
            unescape_moses("".join(join(sentence.target[word.start : word.stop]))) for word in words
        ],
        over_source=by_word(attention.source),
        over_nodes=None if attention.nodes is None else by_word(attention.nodes),
    )


def _word_ranges(subwords: Sequence[str], marks: str | None) -> list[range]:
    """The positions of each word's subwords."""

    def continues(at: int) -> bool:
        if marks == BPE:
            return subwords[at - 1].endswith(CONTINUES)
        return marks == SENTENCEPIECE and not subwords[at].startswith(STARTS_WORD)

    bounds = [at for at in range(len(subwords)) if at == 0 or not continues(at)] + [len(subwords)]
    return list(map(range, bounds, bounds[1:]))


def write_figures(figures: Iterable[Figure], output: Path | None, guide: str = "") -> None:
    """Write SVG to a file so named, and else a page. With no file, it goes to standard output."""
    figures = iter(figures)
    first = next(figures, None)
    if first is None:
        raise InputError("there is nothing to draw. Give at least one sentence or tree.")
    figures = chain([first], figures)
    is_svg = output is not None and output.suffix.lower() == ".svg"
    parts = as_svg(figures) if is_svg else as_page(figures, guide)
    if output is None:
        sys.stdout.buffer.writelines(part.encode() for part in parts)
    else:
        with atomic_file(output) as stream:
            stream.writelines(parts)
