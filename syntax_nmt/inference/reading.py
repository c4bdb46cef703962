"""From lines of text or trees to the parts that an engine translates, and the layout between."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from syntax_nmt.data.source import GivenTree, Source, SourceEncoder
from syntax_nmt.inference.cutting import cut, with_tokens
from syntax_nmt.parsing.sentences import split_sentences
from syntax_nmt.protection.case import Look
from syntax_nmt.protection.glossary import Glossary
from syntax_nmt.protection.items import Kind, pair_tags
from syntax_nmt.protection.layout import Passage, lay_out, passage_of
from syntax_nmt.protection.lexicon import Lexicon
from syntax_nmt.protection.masking import Masker, swap_of
from syntax_nmt.protection.protector import Protected, Protector
from syntax_nmt.protection.restoring import Restorer, Wrapping, slot
from syntax_nmt.protection.stand_ins import StandIns
from syntax_nmt.text.normalize import normalize

MAX_SUBWORDS_UNSPLIT = 12_000  # as for fairseq-generate
T = TypeVar("T")


@dataclass(frozen=True)
class Part:
    source: Source
    wrapping: Wrapping = Wrapping()


Line = list[str | Part]  # strings go to the output as they are


@dataclass(frozen=True)
class Protection:
    protector: Protector
    masker: Masker
    restorer: Restorer

    @classmethod
    def of(
        cls,
        encoder: SourceEncoder,
        stand_ins: StandIns,
        lexicon: Lexicon,
        glossary: Glossary,
        detokenize: bool,
    ) -> "Protection":
        pipeline, tokenized = encoder.pipeline, encoder.tokenized
        if not stand_ins.taught:  # A name that the engine knows is better than a number.
            lexicon = replace(lexicon, copied=())
        return cls(
            Protector(lexicon, glossary, pipeline.source_lang),
            Masker(pipeline, stand_ins, tokenized),
            Restorer(pipeline, stand_ins, tokenized, not detokenize),
        )


def refusal(line: Line) -> str | None:
    parts = (each for each in line if isinstance(each, Part))
    return next((part.source.refusal for part in parts if part.source.refusal), None)


@dataclass(frozen=True)
class Reader:
    encoder: SourceEncoder
    protection: Protection | None
    split: bool

    def from_text(self, lines: Sequence[str]) -> list[Line]:
        """The sentences of all the lines are parsed together."""
        laid_out = [list(self._lay_out(line)) for line in lines]
        sentences = [each for line in laid_out for each in line if isinstance(each, Protected)]
        sources = self.encoder.from_text([each.passage.filled(each.readable) for each in sentences])
        read = iter(self.encoder.with_states(sources))
        return [
            [
                part
                for each in line
                for part in (
                    [each]
                    if isinstance(each, str)
                    else self._parts(next(read), each, each.readable)
                )
            ]
            for line in laid_out
        ]

    def from_trees(self, trees: Sequence[GivenTree], lines: Sequence[str] | None) -> list[Line]:
        return self._from_sources(self.encoder.from_trees(trees, lines), lines)

    def from_conllu(self, sentences: Sequence[str]) -> list[Line]:
        return self._from_sources(self.encoder.from_conllu(sentences), None)

    def _from_sources(self, sources: Sequence[Source], lines: Sequence[str] | None) -> list[Line]:
        """Sources that came with their trees, and perhaps with their text."""
        read: list[Line] = []
        for at, source in enumerate(self.encoder.with_states(sources)):
            if self.protection is None or not source.subwords:
                read.append(self._cut(source, Wrapping()))
                continue
            encoder = self.encoder
            text = (
                lines[at]
                if lines
                else encoder.pipeline.decode_source(source.subwords, encoder.tokenized)
            )
            passage = passage_of(normalize(text), self._escaped)
            given = Passage(passage.text, pair_tags(passage.items)[0])
            sentence = self._protected(given)
            if isinstance(sentence, str):
                read.append([sentence])
            else:
                recased = sentence.passage.text != given.text
                read.append(self._parts(source, sentence, sentence.written, recased))
        return read

    @property
    def _escaped(self) -> bool:
        return self.encoder.tokenized and self.encoder.pipeline.moses is not None

    def _lay_out(self, line: str) -> Iterable[str | Protected]:
        language = self.encoder.pipeline.source_lang if self.split else None
        if self.encoder.refusal(line) or not (self.protection or language):
            return [Protected(Passage(line), Look.PLAIN)]
        if self.protection:
            pieces = lay_out(line, language, self._escaped)
            return (each if isinstance(each, str) else self._protected(each) for each in pieces)
        assert language is not None
        sentences = split_sentences(normalize(line), language)
        return _spaced([Protected(Passage(each), Look.PLAIN) for each in sentences])

    def _protected(self, passage: Passage) -> str | Protected:
        """Its translation, if that takes no engine."""
        assert self.protection is not None
        sentence = self.protection.protector(passage)
        if sentence.passage.has_words:
            return sentence
        text, items = sentence.passage.text, sentence.passage.items
        if not (passage.has_words or any(item.kind == Kind.TERM for item in items)):
            return passage.text
        wrapping = Wrapping(
            text, [swap_of(text, item, None, range(0)) for item in items], sentence.look
        )
        slots = sentence.passage.filled([slot(number) for number in range(len(items))])
        return self.protection.restorer.fill(slots, wrapping)

    def _parts(
        self, source: Source, sentence: Protected, spelt: Sequence[str], recased: bool = False
    ) -> Line:
        """`source` is the sentence with its items `spelt` so, and unless `recased` in its case."""
        if self.protection is None or not source.subwords:
            return self._cut(source, Wrapping())
        wrapping = Wrapping(sentence.passage.text, (), sentence.look)
        if sentence.passage.items or recased:
            masked = self.protection.masker.mask(sentence.passage, source.subwords, spelt)
            source = with_tokens(source, masked.subwords, masked.origins)
            wrapping = replace(wrapping, swaps=masked.swaps)
        return self._cut(source, wrapping)

    def _cut(self, source: Source, wrapping: Wrapping) -> Line:
        if not self.split and len(source.subwords) >= MAX_SUBWORDS_UNSPLIT:
            limit = f"it has {MAX_SUBWORDS_UNSPLIT:,} subwords or more. Let it be split."
            return [Part(Source(refusal=limit))]
        if not source.subwords:
            return [Part(source)] if source.refusal else []
        sources = cut(source, self.encoder.pipeline.post_process) if self.split else [source]
        parts, start = [], 0
        for each in sources:
            end = start + len(each.subwords)
            parts.append(Part(each, wrapping.between(start, end, each is sources[-1])))
            start = end
        return _spaced(parts)


def _spaced(parts: Sequence[T]) -> list[str | T]:
    spaced: list[str | T] = []
    for part in parts:
        spaced += [" ", part]
    return spaced[1:]
