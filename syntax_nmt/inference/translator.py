"""The Python API: load an exported model and translate."""

import heapq
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, get_args, overload

from syntax_nmt.data.source import GivenTree, Source, SourceEncoder
from syntax_nmt.errors import InputError
from syntax_nmt.inference import folder
from syntax_nmt.inference.cutting import cut
from syntax_nmt.inference.engine import Attention, Engine, Hypothesis
from syntax_nmt.parsing.device import choose_device
from syntax_nmt.parsing.sentences import split_sentences
from syntax_nmt.tasks.syntax_translation import MAX_POSITIONS
from syntax_nmt.text.normalize import normalize
from syntax_nmt.trees.graph import Graph

Precision = Literal["auto", "fp32", "bf16", "int8"]
Text = str | Sequence[str] | None
Trees = GivenTree | Sequence[GivenTree] | None
InputFormat = Literal["text", "trees", "conllu"]


@dataclass(frozen=True)
class Sentence:
    """One sentence of a line, as the model read and wrote it."""

    source: tuple[str, ...]  # subwords
    graph: Graph
    target: tuple[str, ...]  # subwords
    text: str
    score: float


@dataclass(frozen=True)
class Translation:
    """One translation of a line. That of a blank or refused line is empty."""

    text: str = ""
    score: float = 0.0  # the natural log probability per subword, averaged over the sentences
    sentences: tuple[Sentence, ...] = ()
    refusal: str | None = None  # why the line could not be read


class Translator:
    """An exported model with its text pipeline and parser.

    >>> translator = Translator.load("model")
    >>> translator.translate("The boy watched the sailor with the telescope.")

    A string is one line, which may be a paragraph, and a list gives a list. Threads may share a
    translator, and take turns.
    """

    def __init__(
        self,
        engine: Engine,
        encoder: SourceEncoder,
        beam: int,
        length_penalty: float,
        detokenize: bool,
        split: bool,
    ) -> None:
        if beam < 1:
            raise InputError("The beam must be 1 or more.")
        self.pipeline = encoder.pipeline
        self.tokenized = encoder.tokenized
        self._engine = engine
        self._encoder = encoder
        self._beam = beam
        self._length_penalty = length_penalty
        self._detokenize = detokenize
        self._split = split
        self._lock = threading.Lock()  # models and tokenizers keep state while they work

    @classmethod
    def load(
        cls,
        directory: str | Path,
        *,
        parser: str | Path | None = None,
        beam: int = 5,
        length_penalty: float = 1.0,
        tokenized: bool = False,
        detokenize: bool = True,
        split: bool = True,
        device: str = "auto",
        precision: Precision = "auto",
    ) -> "Translator":
        """Load the folder that `syntax-nmt export` wrote.

        parser: a benepar name or folder, in place of the model's own.
        tokenized: input text is Moses-tokenised already.
        detokenize: False leaves the output in the corpus's tokens.
        split: False translates every line in one piece.
        """
        place = choose_device(device)
        content = folder.load(Path(directory))
        content.model.set_precision(precision)
        encoder = SourceEncoder(
            content.pipeline,
            content.origin,
            parser=parser,
            reads_trees=content.model.reads_trees,
            states=content.states,
            tokenized=tokenized,
            device=device,
            precision=precision,
        )
        return cls(Engine(content.model, place), encoder, beam, length_penalty, detokenize, split)

    @overload
    def translate(self, text: str, *, trees: GivenTree | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: None = None, *, trees: GivenTree) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, text: Sequence[str] | None = None, *, trees: Sequence[GivenTree] | None = None
    ) -> list[str]: ...

    def translate(self, text: Text = None, *, trees: Trees = None) -> str | list[str]:
        """The best translation of text, of trees, or of text with its own trees.

        A line that cannot be read raises InputError before anything is translated.
        """
        best = [ranked[0].text for ranked in self._strictly(text, trees, 1)]
        return best[0] if _is_one_line(text, trees) else best

    @overload
    def nbest(  # type: ignore[overload-overlap]
        self, text: str, n: int = 5, *, trees: GivenTree | None = None
    ) -> list[Translation]: ...
    @overload
    def nbest(self, text: None = None, n: int = 5, *, trees: GivenTree) -> list[Translation]: ...  # type: ignore[overload-overlap]
    @overload
    def nbest(
        self,
        text: Sequence[str] | None = None,
        n: int = 5,
        *,
        trees: Sequence[GivenTree] | None = None,
    ) -> list[list[Translation]]: ...

    def nbest(
        self, text: Text = None, n: int = 5, *, trees: Trees = None
    ) -> list[Translation] | list[list[Translation]]:
        """As `translate`, but up to n translations with scores, the best first.

        The beam widens to n if it is narrower.
        """
        if n < 1:
            raise InputError("n must be 1 or more.")
        ranked = self._strictly(text, trees, n)
        return ranked[0] if _is_one_line(text, trees) else ranked

    def translate_lines(
        self, lines: Sequence[str], input_format: InputFormat = "text"
    ) -> list[Translation]:
        """For bulk work: a line that cannot be read gets a `refusal`, and the others go on.

        In "conllu", each string holds all the lines of one sentence.
        """
        if input_format not in get_args(InputFormat):
            raise InputError(
                f'The input format is "text", "trees" or "conllu", not {input_format}.'
            )
        with self._lock:
            if input_format == "conllu":
                read = [[source] for source in self._encoder.from_conllu(lines)]
            else:
                read = (
                    self._read(lines, None) if input_format == "text" else self._read(None, lines)
                )
            return [ranked[0] for ranked in self._search(self._parts(read), 1)]

    def attention(self, sentence: Sentence) -> Attention:
        """Both attentions behind one sentence of a translation."""
        with self._lock:
            (source,) = self._encoder.with_states([Source(sentence.source, sentence.graph)])
            return self._engine.attention(source, sentence.target)

    def _strictly(self, text: Text, trees: Trees, n: int) -> list[list[Translation]]:
        with self._lock:
            read = self._read(
                [text] if isinstance(text, str) else text,
                [trees] if isinstance(trees, GivenTree) else trees,
            )
            lines = self._parts(read)
            for number, parts in enumerate(lines, start=1):
                if refusal := _refusal(parts):
                    raise InputError(f"line {number}: {refusal}")
            return self._search(lines, n)

    def _read(
        self, lines: Sequence[str] | None, trees: Sequence[GivenTree] | None
    ) -> list[list[Source]]:
        """The sentences of each line."""
        if trees is not None:
            return [[source] for source in self._encoder.from_trees(trees, lines)]
        if lines is None:
            raise TypeError("Give text, trees or both.")
        sentences = [self._sentences(line) for line in lines]
        sources = iter(self._encoder.from_text([each for line in sentences for each in line]))
        return [list(islice(sources, len(line))) for line in sentences]

    def _parts(self, read: list[list[Source]]) -> list[list[Source]]:
        """For each line, the parts that are translated one by one."""
        if not self._split:
            return [[_within_limit(source) for source in line] for line in read]
        marks = self.pipeline.post_process
        return [[part for source in line for part in cut(source, marks)] for line in read]

    def _sentences(self, line: str) -> list[str]:
        if not self._split or self._encoder.refusal(line):
            return [line]
        return split_sentences(normalize(line), self.pipeline.source_lang)

    def _search(self, lines: list[list[Source]], n: int) -> list[list[Translation]]:
        readable = [
            [] if _refusal(parts) else [part for part in parts if part.subwords] for parts in lines
        ]
        sources = self._encoder.with_states([part for parts in readable for part in parts])
        found = iter(self._engine.search(sources, max(self._beam, n), n, self._length_penalty))
        results = []
        for given, parts in zip(lines, readable, strict=True):
            options = [[self._sentence(part, each) for each in next(found)] for part in parts]
            results.append(
                _best_of(options, n) if parts else [Translation(refusal=_refusal(given))]
            )
        return results

    def _sentence(self, source: Source, found: Hypothesis) -> Sentence:
        text = self.pipeline.decode_target(found.subwords, tokenized=not self._detokenize)
        return Sentence(source.subwords, source.graph, found.subwords, text, found.score)


def _is_one_line(text: Text, trees: Trees) -> bool:
    return isinstance(trees if text is None else text, GivenTree)


def _within_limit(source: Source) -> Source:
    if len(source.subwords) < MAX_POSITIONS:
        return source
    return Source(refusal=f"it has {MAX_POSITIONS:,} subwords or more. Let it be split.")


def _refusal(parts: Sequence[Source]) -> str | None:
    return next((part.refusal for part in parts if part.refusal), None)


def _best_of(options: list[list[Sentence]], n: int) -> list[Translation]:
    """The n best ways to choose one translation for each sentence."""
    chosen: list[tuple[float, tuple[Sentence, ...]]] = [(0.0, ())]
    for ranked in options:
        longer = [
            (total + each.score, (*before, each)) for total, before in chosen for each in ranked
        ]
        chosen = heapq.nlargest(n, longer, key=lambda choice: choice[0])
    return [
        Translation(" ".join(each.text for each in sentences), total / len(options), sentences)
        for total, sentences in chosen
    ]
