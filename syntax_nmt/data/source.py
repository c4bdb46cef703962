"""From lines of text or bracketed trees to what a model reads: subwords and their graph."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from syntax_nmt.data.graph_file import TreeOrigin, read_origin
from syntax_nmt.errors import InputError
from syntax_nmt.parsing import store
from syntax_nmt.parsing.words import line_words
from syntax_nmt.text.moses import is_escaped_tokens
from syntax_nmt.text.normalize import check_length
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.brackets import parse_tree
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.matching import build_graph
from syntax_nmt.trees.tree import Tree
from syntax_nmt.trees.words import source_words

if TYPE_CHECKING:
    from syntax_nmt.parsing.parser import Parser

logger = logging.getLogger(__name__)

_TREE_START = re.compile(r"\s*\([A-Z]*\s*\([A-Z]")


@dataclass(frozen=True)
class Source:
    """One line, ready for a model. A blank line has no subwords, and nor has a refused one."""

    subwords: tuple[str, ...] = ()
    graph: Graph = Graph.flat(0)
    refusal: str | None = None  # the cause and the way out; callers add the line's number


def training_origin(directory: Path, source_lang: str) -> TreeOrigin | None:
    """Where the trees of a data directory's training set, or else of another split, came from."""
    paths = [
        path
        for split in ("train", "*")
        for path in sorted(directory.glob(f"{split}.*.{source_lang}.graph"))
    ]
    return read_origin(paths[0].with_suffix("")) if paths else None


def locate_parser(origin: TreeOrigin | None, named: str | Path | None) -> Path:
    """The parser that the user named, or else the very one that made the training trees."""
    recorded = origin if origin and origin.kind == "parser" else None
    if named:
        folder = store.locate(named)
        if recorded and store.fingerprint(folder) != recorded.fingerprint:
            logger.warning("%s is not the parser that made this model's training trees.", named)
        return folder
    if recorded is None:
        name = f" ({origin.name})" if origin else ""
        raise InputError(
            f"This model learnt from trees that came with its corpus{name}, "
            "and another parser's trees may not suit it. Give it trees of the same kind "
            "(--input-format trees), or name a parser with --parser."
        )
    try:
        folder = store.locate(recorded.name)
    except InputError as error:
        raise InputError(f"{error} It made the training trees. Name it with --parser.") from None
    if store.fingerprint(folder) != recorded.fingerprint:
        raise InputError(
            f"The parser in {folder} has changed since it made the training trees. Name the "
            "original with --parser, or name this one to use it all the same."
        )
    return folder


class SourceEncoder:
    """Gives new input the treatment that the training corpus had.

    A fault in one line becomes that line's `refusal` and does not touch the others.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        origin: TreeOrigin | None,
        *,
        parser: str | Path | None = None,
        reads_trees: bool = True,
        tokenized: bool = False,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        """Without `reads_trees`, text gets flat graphs and no parser is ever loaded."""
        self.pipeline = pipeline
        self.reads_trees = reads_trees
        self._origin = origin
        self._named_parser = parser
        self._tokenized = tokenized
        self._device = device
        self._precision = "fp32" if precision == "fp32" else "auto"

    @cached_property
    def parser(self) -> "Parser":
        """Loaded on first use, so that input made of trees needs none."""
        folder = locate_parser(self._origin, self._named_parser)
        from syntax_nmt.parsing.parser import Parser  # benepar takes seconds to import

        return Parser(folder, self.pipeline.source_lang, self._device, self._precision)

    def is_tokenized(self, line: str) -> bool:
        """Tokenising a line with Moses' escapes again would break them, so that is never done."""
        return self._tokenized or is_escaped_tokens(line)

    def from_text(self, lines: Sequence[str]) -> list[Source]:
        """Parse the lines, many at once, if the model reads trees."""
        sources = [self._flat(line) for line in lines]
        wanted = [index for index, source in enumerate(sources) if source.subwords]
        if not (self.reads_trees and wanted):
            return sources
        sentences = [self._parser_words(lines[index], sources[index]) for index in wanted]
        for index, tree in zip(wanted, self.parser.parse(sentences), strict=True):
            sources[index] = self._with_tree(sources[index].subwords, tree, trusted=True)
        return sources

    def from_trees(
        self, trees: Sequence[str | Tree], lines: Sequence[str] | None = None
    ) -> list[Source]:
        """Use the caller's trees. Without their `lines`, the text is read off their leaves."""
        if lines is not None and len(lines) != len(trees):
            raise InputError(f"There are {len(lines)} sentences but {len(trees)} trees.")
        if lines is None and not self.pipeline.takes_raw_text:
            raise InputError(
                "The leaves of trees cannot be split into subwords, since this data came without "
                "its subword model. Record it with `syntax-nmt add-trees --bpe-codes FILE`."
            )
        return [
            self._from_tree(tree, None if lines is None else lines[index])
            for index, tree in enumerate(trees)
        ]

    def refusal(self, line: str) -> str | None:
        """Why this cannot be taken as a line of text, if it cannot."""
        try:
            check_length(line)
        except InputError as error:
            return str(error)
        if _TREE_START.match(line) and line.rstrip().endswith(("))", ") )")):
            return "this is a tree, not a sentence. Use --input-format trees."
        return None

    def _flat(self, line: str) -> Source:
        if refusal := self.refusal(line):
            return Source(refusal=refusal)
        subwords = self.pipeline.encode_source(line, self.is_tokenized(line))
        return Source(tuple(subwords), Graph.flat(len(subwords)))

    def _parser_words(self, line: str, source: Source) -> list[str]:
        """The line cut into words as the training corpus was for the parser."""
        as_tokens = self.is_tokenized(line) or bool(self._origin and self._origin.tokenized)
        if as_tokens or not self.pipeline.takes_raw_text:
            line = " ".join(self.pipeline.subwords.join(source.subwords))
            as_tokens = as_tokens or self.pipeline.moses is not None
        return line_words(line, self.parser.language, as_tokens)

    def _from_tree(self, given: str | Tree, line: str | None) -> Source:
        try:
            tree = clean(parse_tree(given) if isinstance(given, str) else given)
            check_length(" ".join(tree.leaves()))
        except InputError as error:
            return Source(refusal=str(error))
        if line is None:
            if isinstance(given, str) and given.strip() and not tree.children:
                return Source(refusal="the tree has no words, like a failed parse. Give the text.")
            subwords = self.pipeline.subwords.split(source_words(tree, self.pipeline))
            return self._with_tree(tuple(subwords), tree, trusted=True) if subwords else Source()
        source = self._flat(line)
        return source if source.refusal else self._with_tree(source.subwords, tree)

    def _with_tree(self, subwords: tuple[str, ...], tree: Tree, trusted: bool = False) -> Source:
        if graph := build_graph(tree, subwords, self.pipeline.post_process, trusted):
            return Source(subwords, graph)
        leaves, text = " ".join(tree.leaves()), " ".join(self.pipeline.subwords.join(subwords))
        return Source(refusal=f'the leaves "{leaves:.200}" do not match the text "{text:.200}".')
