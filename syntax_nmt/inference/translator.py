"""The Python API: load an exported model and translate."""

import heapq
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args, overload

from syntax_nmt.data.source import GivenTree, Source, SourceEncoder
from syntax_nmt.errors import InputError
from syntax_nmt.inference.confidence import Calibration
from syntax_nmt.inference.loading import load_engine
from syntax_nmt.inference.reading import Line, Part, Protection, Reader, refusal
from syntax_nmt.inference.results import Sentence, Translation
from syntax_nmt.inference.search import Attention, Engine, Hypothesis
from syntax_nmt.protection.glossary import Glossary
from syntax_nmt.protection.lexicon import Lexicon

__all__ = ["Attention", "Sentence", "Translation", "Translator"]

Precision = Literal["auto", "fp32", "bf16", "int8"]
Text = str | Sequence[str] | None
Trees = GivenTree | Sequence[GivenTree] | None
InputFormat = Literal["text", "trees", "conllu"]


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
        reader: Reader,
        calibration: Calibration,
        beam: int,
        length_penalty: float,
        detokenize: bool,
    ) -> None:
        if beam < 1:
            raise InputError("The beam must be 1 or more.")
        self.pipeline = reader.encoder.pipeline
        self.tokenized = reader.encoder.tokenized
        self._engine = engine
        self._reader = reader
        self._calibration = calibration
        self._beam = beam
        self._length_penalty = length_penalty
        self._detokenize = detokenize
        self._lock = threading.Lock()  # models and tokenizers keep state while they work

    @classmethod
    def load(
        cls,
        directory: str | Path,
        *,
        parser: str | Path | None = None,
        glossary: str | Path | Mapping[str, str] | Glossary | None = None,
        beam: int = 5,
        length_penalty: float | None = None,
        tokenized: bool = False,
        detokenize: bool = True,
        split: bool = True,
        protect: bool = True,
        device: str = "auto",
        precision: Precision = "auto",
    ) -> "Translator":
        """Load the folder that `syntax-nmt export` wrote.

        parser: a benepar name or folder, in place of the model's own.
        glossary: a file or a mapping of terms, in place of the model's own.
        length_penalty: in place of the model's own, which is 1 unless `train` chose one.
        tokenized: input text is Moses-tokenised already.
        detokenize: False leaves the output in the corpus's tokens.
        split: False translates every line in one piece.
        protect: False gives the model the text as it is, and searches as fairseq-generate does.
        """
        directory = Path(directory)
        if glossary is not None and not protect:
            raise InputError("A glossary needs protection. Leave out one of the two options.")
        terms = Glossary.given(glossary, directory)
        loaded = load_engine(directory, device, precision)
        encoder = SourceEncoder(
            loaded.pipeline,
            loaded.origin,
            parser=parser,
            reads_trees=loaded.reads_trees,
            states=loaded.states,
            tokenized=tokenized,
            device=device,
            precision=precision,
        )
        protection = None
        if protect:
            lexicon = Lexicon.load(directory, loaded.pipeline)
            protection = Protection.of(encoder, loaded.engine.stand_ins, lexicon, terms, detokenize)
        return cls(
            loaded.engine,
            Reader(encoder, protection, split),
            Calibration.load(directory),
            beam,
            loaded.length_penalty if length_penalty is None else length_penalty,
            detokenize,
        )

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
                read = self._reader.from_conllu(lines)
            elif input_format == "trees":
                read = self._reader.from_trees(lines, None)
            else:
                read = self._reader.from_text(lines)
            return [ranked[0] for ranked in self._search(read, 1)]

    def attention(self, sentence: Sentence) -> Attention:
        """Both attentions behind one sentence of a translation."""
        with self._lock:
            source = Source(sentence.source, sentence.graph, states=sentence.states)
            return self._engine.attention(source, sentence.target)

    def _strictly(self, text: Text, trees: Trees, n: int) -> list[list[Translation]]:
        lines = [text] if isinstance(text, str) else text
        with self._lock:
            if trees is not None:
                read = self._reader.from_trees(
                    [trees] if isinstance(trees, GivenTree) else trees, lines
                )
            elif lines is not None:
                read = self._reader.from_text(lines)
            else:
                raise TypeError("Give text, trees or both.")
            for number, line in enumerate(read, start=1):
                if reason := refusal(line):
                    raise InputError(f"line {number}: {reason}")
            return self._search(read, n)

    def _search(self, lines: list[Line], n: int) -> list[list[Translation]]:
        parts = [
            [] if refusal(line) else [each for each in line if isinstance(each, Part)]
            for line in lines
        ]
        sources = [part.source for own in parts for part in own]
        guarded = self._reader.protection is not None
        beam = max(self._beam, n)
        found = iter(self._engine.search(sources, beam, n, self._length_penalty, guarded))
        results = []
        for line, own in zip(lines, parts, strict=True):
            if reason := refusal(line):
                results.append([Translation(refusal=reason, confidence=0.0, doubtful=True)])
                continue
            options = [[self._sentence(part, each) for each in next(found)] for part in own]
            results.append([self._translation(line, each) for each in _best_of(options, n)])
        return results

    def _sentence(self, part: Part, found: Hypothesis) -> Sentence:
        source, protection = part.source, self._reader.protection
        if protection:
            text = protection.restorer.restore(found.subwords, part.wrapping)
        else:
            text = self.pipeline.decode_target(found.subwords, tokenized=not self._detokenize)
        read = source.subwords, source.graph
        return Sentence(
            *read, found.subwords, text, found.score, part.wrapping.swaps, source.states
        )

    def _translation(self, line: Line, sentences: tuple[Sentence, ...]) -> Translation:
        texts = (sentence.text for sentence in sentences)
        confidence = self._calibration.confidence(sentences)
        return Translation(
            "".join(each if isinstance(each, str) else next(texts) for each in line),
            sum(each.score for each in sentences) / max(len(sentences), 1),
            sentences,
            confidence=confidence,
            doubtful=confidence < self._calibration.doubtful,
        )


def _is_one_line(text: Text, trees: Trees) -> bool:
    return isinstance(trees if text is None else text, GivenTree)


def _best_of(options: list[list[Sentence]], n: int) -> Iterator[tuple[Sentence, ...]]:
    """The n best ways to choose one translation for each sentence."""
    chosen: list[tuple[float, tuple[Sentence, ...]]] = [(0.0, ())]
    for ranked in options:
        longer = [
            (total + each.score, (*before, each)) for total, before in chosen for each in ranked
        ]
        chosen = heapq.nlargest(n, longer, key=lambda choice: choice[0])
    return (sentences for _, sentences in chosen)
