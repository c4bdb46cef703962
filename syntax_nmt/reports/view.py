"""From an input file to figures, and from figures to an output file."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, display_name, plain_suffix
from syntax_nmt.inference.stream import translate_file
from syntax_nmt.multitext.multitree import read_multitrees
from syntax_nmt.reports.drawing.attention import Reading, attention_figure
from syntax_nmt.reports.drawing.layout import JOINT, lay_out
from syntax_nmt.reports.drawing.multitrees import multitree_figure
from syntax_nmt.reports.drawing.page import as_page, as_svg
from syntax_nmt.reports.drawing.parts import Figure, draw_tree
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import STARTS_WORD, strip_mark, text_of_pieces
from syntax_nmt.trees.formats import read_parses
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.pieces import decode_bytes, word_ranges

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import InputFormat, Sentence, Translator

LINES_AT_ONCE = 200
# Thai and Lao, Burmese, Khmer, and Chinese and Japanese.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff]")


def tree_figures(path: str | Path, as_conllu: bool = False) -> Iterator[Figure]:
    """Bracketed or dependency trees, cleaned as a model would read them."""
    for _, parse in read_parses(path, as_conllu):
        if parse and parse.words:
            picture = draw_tree(lay_out(parse.graph, parse.words))
            yield Figure(parse.text or " ".join(parse.words), picture)


def multitree_figures(path: str | Path) -> Iterator[Figure]:
    """The multitrees that the `multitext` commands write."""
    return (multitree_figure(tree) for tree in read_multitrees(path) if tree)


def translation_figures(
    translator: "Translator",
    path: str | Path,
    input_format: "InputFormat" = "text",
    chosen: int | None = None,
) -> Iterator[Figure]:
    """A figure for each sentence of each line, shaded for its output word number `chosen`."""
    batches = translate_file(translator, path, input_format, LINES_AT_ONCE)
    for number, translation in chain.from_iterable(batches):
        if translation.refusal:
            raise InputError(f"{display_name(path)}:{number}: {translation.refusal}")
        for sentence in translation.sentences:
            yield attention_figure(read_attention(translator, sentence), chosen)


def read_attention(translator: "Translator", sentence: "Sentence") -> Reading:
    """An output word's attention is the mean of its subwords', and a column's the sum of its."""
    attention, pipeline = translator.attention(sentence), translator.pipeline
    graph = attention.graph or Graph.flat(len(sentence.source))
    source = _with_items(sentence.source, [(each.symbol, each.written) for each in sentence.swaps])
    target = _with_items(
        sentence.target, [(each.symbol, each.item.text) for each in sentence.swaps]
    )
    rows, columns = _rows(target, pipeline), _columns(source, pipeline)
    starts = [column.start for column in columns]

    def gathered(weights: np.ndarray, firsts: Sequence[int]) -> np.ndarray:
        summed = np.add.reduceat(weights, firsts, axis=1)
        means = [summed[row.start : row.stop].mean(axis=0) for row in rows]
        return np.reshape(means, (len(rows), len(firsts)))

    def text(subwords: Sequence[str], places: range) -> str:
        joined = " ".join(pipeline.subwords.join(subwords[places.start : places.stop]))
        return joined if pipeline.lossless else unescape_moses(joined)

    word_ends = {word.stop for word in word_ranges(source, pipeline.post_process)}
    count = len(graph.labels)
    nodes = [*range(count), *(count + start for start in starts)]
    return Reading(
        source=[
            text(source, column) + ("" if column.stop in word_ends else JOINT) for column in columns
        ],
        graph=replace(graph, token_parents=tuple(graph.token_parents[at] for at in starts)),
        translation=sentence.text,
        words=[text(target, row) for row in rows],
        over_source=gathered(attention.source, [*starts, len(sentence.source)]),
        over_nodes=None if attention.nodes is None else gathered(attention.nodes, nodes),
    )


def _columns(subwords: Sequence[str], pipeline: Pipeline) -> list[range]:
    """A subword each, but with bytes, accents and a lone word mark joined to their letters."""
    marks = pipeline.post_process
    texts = [strip_mark(piece, marks) for piece in decode_bytes(subwords, marks)]
    bounds = []
    for word in word_ranges(subwords, marks):
        visible = [at for at in word if texts[at]]
        bounds.append(word.start)
        bounds += [last + 1 for last, at in pairwise(visible) if not _is_accent(texts[at][0])]
    return _between([*bounds, len(subwords)])


def _with_items(subwords: Sequence[str], items: list[tuple[str | None, str]]) -> list[str]:
    """The subwords, with each stand-in's text in its place."""
    shown = list(subwords)
    left = list(subwords)
    for symbol, text in items:
        if symbol and symbol in left:
            at = left.index(symbol)
            shown[at], left[at] = STARTS_WORD * symbol.startswith(STARTS_WORD) + text, ""
    return shown


def _rows(subwords: Sequence[str], pipeline: Pipeline) -> list[range]:
    """A word each or, in raw text of a script without spaces, a column's worth."""
    bounds = {word.start for word in word_ranges(subwords, pipeline.post_process)}
    if pipeline.lossless:
        for column in _columns(subwords, pipeline):
            if _UNSPACED.search(text_of_pieces(subwords[column.start : column.stop])):
                bounds |= {column.start, column.stop}
    return _between(sorted({*bounds, len(subwords)}))


def _is_accent(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _between(bounds: Sequence[int]) -> list[range]:
    return [range(start, end) for start, end in pairwise(bounds)]


def write_figures(figures: Iterable[Figure], output: Path | None, guide: str = "") -> None:
    """Write SVG to a file so named, and else a page. With no file, it goes to standard output."""
    figures = iter(figures)
    first = next(figures, None)
    if first is None:
        raise InputError("there is nothing to draw. Give at least one sentence or tree.")
    figures = chain([first], figures)
    is_svg = output is not None and plain_suffix(output) == ".svg"
    parts = as_svg(figures) if is_svg else as_page(figures, guide)
    if output is None:
        sys.stdout.buffer.writelines(part.encode() for part in parts)
    else:
        with atomic_file(output) as stream:
            stream.writelines(parts)
