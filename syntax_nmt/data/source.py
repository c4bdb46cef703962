"""From lines of text or trees to what a model reads: subwords and their graph."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from syntax_nmt.data.graph_file import PackedGraphs
from syntax_nmt.data.state_file import StateOrigin, TokenStates
from syntax_nmt.data.states import check_unchanged, load_encoder, on_tokens, words_of
from syntax_nmt.errors import InputError
from syntax_nmt.parsing.origin import TreeOrigin, locate_parser
from syntax_nmt.parsing.words import line_words
from syntax_nmt.text.normalize import check_length
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.brackets import parse_tree
from syntax_nmt.trees.conllu import parse_conllu
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.matching import build_graph
from syntax_nmt.trees.parse import Parse
from syntax_nmt.trees.tree import Tree
from syntax_nmt.trees.words import source_words

if TYPE_CHECKING:
    from syntax_nmt.parsing.encoder import WordEncoder
    from syntax_nmt.parsing.parser import Parser

_TREE_START = re.compile(r"\s*\([A-Z]*\s*\([A-Z]")
_CONLLU_ROW = re.compile(r"\d+(?:\t[^\t]+){5}\t\d+(?:\t[^\t]+){3}")
_SURROGATE = re.compile("[\ud800-\udfff]")

GivenTree = str | Tree | Parse  # a string is a bracketed tree


@dataclass(frozen=True)
class Source:
    """One line, ready for a model. A blank line has no subwords, and nor has a refused one."""

    subwords: tuple[str, ...] = ()
    graph: Graph = Graph.flat(0)
    refusal: str | None = None  # the cause and the way out; callers add the line's number
    states: TokenStates | None = field(default=None, compare=False)  # if the model reads them


def pack(sources: Sequence[Source]) -> PackedGraphs:
    """The graphs of these sources, with their states if they have any."""
    graphs = PackedGraphs.from_graphs([source.graph for source in sources])
    states = [source.states for source in sources if source.states]
    return replace(graphs, states=TokenStates.joined(states)) if states else graphs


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
        states: StateOrigin | None = None,
        tokenized: bool = False,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        """Without `reads_trees`, text gets flat graphs and no parser is loaded for them.

        `states` names the encoder of the word states, for a model that reads those.
        """
        self.pipeline = pipeline
        self.reads_trees = reads_trees
        self._origin = origin
        self._named_parser = parser
        self._states = states
        same = states and origin and states.fingerprint == origin.fingerprint
        self._parser_has_states = bool(same and reads_trees and not parser)
        self.tokenized = tokenized
        self._parses_tokens = tokenized or bool(origin and origin.tokenized)
        self._device = device
        self._precision = "fp32" if precision == "fp32" else "auto"

    @cached_property
    def parser(self) -> "Parser":
        """Loaded on first use, so that input made of trees needs none."""
        folder = locate_parser(self._origin, self._named_parser)
        from syntax_nmt.parsing.parser import Parser  # benepar takes seconds to import

        parser = Parser(folder, self.pipeline.source_lang, self._device, self._precision)
        # A model that learnt from a parser's trees of raw text goes on getting such trees.
        if not (self._parses_tokens or (self._origin and self._origin.kind == "parser")):
            parser.check_takes_raw_text()
        return parser

    @cached_property
    def _word_encoder(self) -> "WordEncoder":
        origin, language = self._states, self.pipeline.source_lang
        assert origin is not None
        if self._parser_has_states:
            return self.parser
        encoder = load_encoder(origin.kind, origin.name, language, self._device, self._precision)
        check_unchanged(origin, encoder.fingerprint)
        return encoder

    def with_states(self, sources: Sequence[Source]) -> list[Source]:
        """The sources as the model takes them: with word states, if it reads those.

        Where the parser is their encoder, `from_text` has left them from its own pass.
        """
        sources = list(sources)
        lacking = [at for at, source in enumerate(sources) if source.subwords and not source.states]
        if self._states is None or not lacking:
            return sources
        encoder, tokenized = self._word_encoder, self._states.tokenized
        words = [
            words_of(encoder, self.pipeline, sources[at].subwords, tokenized) for at in lacking
        ]
        for at, own, states in zip(lacking, words, encoder.states(words), strict=True):
            sources[at] = self._with_states(sources[at], own, states)
        return sources

    def _with_states(self, source: Source, words: Sequence[str], states: np.ndarray) -> Source:
        marks = self.pipeline.post_process
        return replace(source, states=on_tokens(states, words, source.subwords, marks))

    def from_text(self, lines: Sequence[str]) -> list[Source]:
        """Parse the lines, many at once, if the model reads trees."""
        sources = [self._flat(line) for line in lines]
        wanted = [index for index, source in enumerate(sources) if source.subwords]
        if not (self.reads_trees and wanted):
            return sources
        sentences = [self._parser_words(lines[index], sources[index]) for index in wanted]
        if self._parser_has_states:
            trees, states = self.parser.parse_with_states(sentences)
        else:
            trees, states = self.parser.parse(sentences), []
        for index, tree in zip(wanted, trees, strict=True):
            sources[index] = self._with_tree(sources[index].subwords, Parse.of(tree), True)
        for index, words, own in zip(wanted, sentences, states, strict=False):
            sources[index] = self._with_states(sources[index], words, own)
        return sources

    def from_trees(
        self, trees: Sequence[GivenTree], lines: Sequence[str] | None = None
    ) -> list[Source]:
        """Use the caller's trees. Without their `lines`, the text is read off their leaves."""
        if lines is not None and len(lines) != len(trees):
            raise InputError(f"There are {len(lines)} sentences but {len(trees)} trees.")
        return [
            self._from_tree(parse_tree, tree, None if lines is None else lines[index])
            for index, tree in enumerate(trees)
        ]

    def from_conllu(self, sentences: Sequence[str]) -> list[Source]:
        """Each string holds the lines of one sentence, which are its text and its tree."""
        return [self._from_tree(parse_conllu, sentence, None) for sentence in sentences]

    def refusal(self, line: str) -> str | None:
        """Why this cannot be taken as a line of text, if it cannot."""
        try:
            _check(line)
        except InputError as error:
            return str(error)
        if _TREE_START.match(line) and line.rstrip().endswith(("))", ") )")):
            return "this is a tree, not a sentence. Use --input-format trees."
        if _CONLLU_ROW.fullmatch(line):
            return "this is a row of CoNLL-U, not a sentence. Use --input-format conllu."
        return None

    def _flat(self, line: str) -> Source:
        if refusal := self.refusal(line):
            return Source(refusal=refusal)
        subwords = self.pipeline.encode_source(line, self.tokenized)
        return Source(tuple(subwords), Graph.flat(len(subwords)))

    def _parser_words(self, line: str, source: Source) -> list[str]:
        """The line cut into words as the training corpus was for the parser."""
        as_tokens = self._parses_tokens
        if as_tokens or not self.pipeline.takes_raw_text:
            line = " ".join(self.pipeline.subwords.join(source.subwords))
            as_tokens = as_tokens or self.pipeline.moses is not None
        return line_words(line, self.parser.language, as_tokens)

    def _from_tree(
        self, read: Callable[[str], Tree | Parse], given: GivenTree, line: str | None
    ) -> Source:
        if line is None and not self.pipeline.takes_raw_text:
            raise InputError(
                "The leaves of trees cannot be split into subwords, since this data came without "
                "its subword model. Record it with `syntax-nmt add-trees --bpe-codes FILE`."
            )
        try:
            tree = read(given) if isinstance(given, str) else given
            parse = Parse.of(tree) if isinstance(tree, Tree) else tree
            _check(" ".join(parse.words))
            _check_characters("".join(parse.graph.labels))
        except InputError as error:
            return Source(refusal=str(error))
        if line is None and not self.tokenized:
            line = parse.text
        if line is not None:
            source = self._flat(line)
            return source if source.refusal else self._with_tree(source.subwords, parse)
        if isinstance(given, str) and given.strip() and not parse.words:
            return Source(refusal="the tree has no words, like a failed parse. Give the text.")
        subwords = self.pipeline.subwords.split(source_words(parse, self.pipeline))
        return self._with_tree(tuple(subwords), parse, trusted=True) if subwords else Source()

    def _with_tree(self, subwords: tuple[str, ...], parse: Parse, trusted: bool = False) -> Source:
        if graph := build_graph(parse, subwords, self.pipeline.post_process, trusted):
            return Source(subwords, graph)
        leaves, text = " ".join(parse.words), " ".join(self.pipeline.subwords.join(subwords))
        return Source(refusal=f'the leaves "{leaves:.200}" do not match the text "{text:.200}".')


def _check(text: str) -> None:
    check_length(text)
    _check_characters(text)


def _check_characters(text: str) -> None:
    if half := _SURROGATE.search(text):
        raise InputError(
            f"U+{ord(half[0]):04X} is a lone surrogate, not a character. The text was cut inside "
            "a character or decoded with the wrong encoding."
        )
