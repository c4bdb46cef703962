"""From an input file to figures, and from figures to an output file."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, display_name, plain_suffix
from syntax_nmt.inference.stream import translate_file
from syntax_nmt.multitext.multitree import read_multitrees
from syntax_nmt.reports.attention import Reading, attention_figure
from syntax_nmt.reports.drawing import Figure, draw_tree
from syntax_nmt.reports.layout import BASE, JOINT, lay_out
from syntax_nmt.reports.multitrees import multitree_figure
from syntax_nmt.reports.page import as_page, as_svg
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import strip_mark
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
    """An output word's attention is the mean of its subwords'."""
    attention = translator.attention(sentence)
    pipeline = translator.pipeline
    words = _shown_words(sentence.target, pipeline)

    def by_word(weights: np.ndarray) -> np.ndarray:
        rows = [weights[word.start : word.stop].mean(axis=0) for word in words]
        return np.reshape(rows, (len(words), weights.shape[1]))

    return Reading(
        source=shown_pieces(sentence.source, pipeline),
        graph=attention.graph or Graph.flat(len(sentence.source)),
        translation=sentence.text,
        words=[
            _plain(
                " ".join(pipeline.subwords.join(sentence.target[word.start : word.stop])), pipeline
            )
            for word in words
        ],
        over_source=by_word(attention.source),
        over_nodes=None if attention.nodes is None else by_word(attention.nodes),
    )


def shown_pieces(subwords: Sequence[str], pipeline: Pipeline) -> list[str]:
    """The text of each subword. A character in several bytes stands on its last, after joints."""
    marks = pipeline.post_process
    last_pieces = {word[-1] for word in word_ranges(subwords, marks)}
    texts = [_plain(strip_mark(piece, marks), pipeline) for piece in decode_bytes(subwords, marks)]
    return [
        (BASE if text and unicodedata.category(text[0])[0] == "M" else "")
        + text
        + ("" if at in last_pieces else JOINT)
        for at, text in enumerate(texts)
    ]


def _shown_words(subwords: Sequence[str], pipeline: Pipeline) -> list[range]:
    """The subwords of each row. In a script without spaces, each piece of text has its own."""
    marks = pipeline.post_process
    texts = decode_bytes(subwords, marks)
    ends = {word.stop for word in word_ranges(subwords, marks)}
    if pipeline.moses is None:
        ends |= {at for at, text in enumerate(texts, start=1) if _UNSPACED.match(text[-1:])}
    bounds = sorted({0, *ends})
    return list(map(range, bounds, bounds[1:]))


def _plain(text: str, pipeline: Pipeline) -> str:
    return text if pipeline.lossless else unescape_moses(text)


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
