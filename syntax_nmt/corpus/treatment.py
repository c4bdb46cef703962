"""Deciding a corpus's treatment: its tokeniser, its subwords and its dictionaries."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from syntax_nmt.corpus.options import DEFAULT_MERGES, Options
from syntax_nmt.corpus.splits import SIDES, SOURCE, TARGET
from syntax_nmt.corpus.words import Words
from syntax_nmt.errors import InputError
from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.learn_bpe import learn_merges
from syntax_nmt.text.lossless import Lossless
from syntax_nmt.text.moses import Moses, looks_escaped, looks_raw
from syntax_nmt.text.parallel.corpus import Corpus
from syntax_nmt.text.pipeline import FILE_NAME, Pipeline, is_lowercased
from syntax_nmt.text.subwords import (
    BPE,
    SENTENCEPIECE,
    STARTS_WORD,
    Bpe,
    SentencePiece,
    Subwords,
    join_subwords,
    load_subwords,
    marks_in,
    strip_mark,
)

logger = logging.getLogger(__name__)

_LINES_JUDGED = 1000


@dataclass(frozen=True)
class Treatment:
    """The options' part of it comes first, and `fitted` adds what the first split shows."""

    options: Options
    pipeline: Pipeline
    given: tuple[Dictionary | None, ...]  # for each side
    came_split: bool = False  # whether the first split was in subwords already

    @classmethod
    def chosen(cls, options: Options, first: Corpus) -> "Treatment":
        """Enough of it to cut lines into words."""
        lines = [pair.source for pair in islice(first.pairs(), _LINES_JUDGED)]
        treatment = cls._like(options.like, options, lines) if options.like else cls._new(options)
        is_split = sum(line.startswith(STARTS_WORD) for line in lines) > len(lines) / 2
        if treatment.pipeline.raw and (looks_escaped(lines) or is_split):
            way_out = f"Give raw text, as {options.like} had" if options.like else "Add --tokenized"
            raise InputError(
                f"{first.files[SOURCE]} is already tokenised, and as raw text its escapes or "
                f"subword marks would be broken up. {way_out}."
            )
        return treatment

    @classmethod
    def _new(cls, options: Options) -> "Treatment":
        paths = (options.srcdict, options.tgtdict)
        given = tuple(Dictionary.load(path) if path else None for path in paths)
        subwords = load_subwords(options.bpe_codes, options.spm_model)
        raw = not options.tokenized
        if raw and isinstance(subwords, SentencePiece):
            subwords = Lossless.if_reversible(subwords)
        elif raw and not subwords and options.bpe_merges != 0 and _marks(given) == SENTENCEPIECE:
            subwords = Lossless.learn({}, 0)  # until `fitted` learns the real one
        # SentencePiece is made for raw text, and its models are trained on that.
        moses = None if raw and isinstance(subwords, SentencePiece) else Moses()
        lowercase = is_lowercased(_seen(given[SOURCE]))
        pipeline = Pipeline(*options.languages, moses, lowercase, subwords or Subwords(), raw)
        return cls(options, pipeline, given)

    @classmethod
    def _like(cls, directory: Path, options: Options, lines: Sequence[str]) -> "Treatment":
        paths = [dictionary_path(directory, language) for language in options.languages]
        for path in paths:
            if not path.exists():
                raise InputError(
                    f"{path} does not exist. --like takes a data directory or a model folder "
                    "of the same two languages."
                )
        given = tuple(map(Dictionary.load, paths))
        pipeline = Pipeline.load(directory, *options.languages)
        if options.tokenized and pipeline.lossless:
            raise InputError(f"{directory} was made from raw text. Give that, without --tokenized.")
        if options.tokenized or not pipeline.takes_raw_text:
            raw = False
        elif pipeline.raw is None:
            raw = not looks_escaped(lines)
        else:  # Raw text can follow tokens, as it does at translation time.
            raw = pipeline.raw or looks_raw(lines)
        logger.info("Taking the text as %s, like %s", "raw" if raw else "tokenised", directory)
        recorded = Pipeline.load(directory) if (directory / FILE_NAME).exists() else pipeline
        if recorded.source_lang != options.source_lang:  # the other direction
            pipeline = replace(pipeline, lowercase=is_lowercased(_seen(given[SOURCE])))
        return cls(options, replace(pipeline, raw=raw), given)

    def fitted(self, words: Words) -> "Treatment":
        """With the conventions of this split, and the subwords learnt from it."""
        options, pipeline = self.options, self.pipeline
        marks = None if pipeline.raw else _marks_of_text(words)
        if options.like:
            return replace(self, came_split=bool(marks))
        counts = words.counts[SOURCE] + Counter(_seen(self.given[SOURCE]))
        if not (options.bpe_codes or options.spm_model):
            pipeline = replace(pipeline, subwords=self._learn_subwords(words, marks))
        if options.tokenized:
            pipeline = replace(pipeline, moses=Moses.used_for(counts))
        pipeline = replace(pipeline, lowercase=is_lowercased(counts))
        return replace(self, pipeline=pipeline, came_split=bool(marks))

    def _learn_subwords(self, words: Words, marks: str | None) -> Subwords:
        options, counts = self.options, words.counts[SOURCE] + words.counts[TARGET]
        if marks and not (marks == BPE and options.bpe_merges):
            logger.warning(
                "The text is already split into subwords and stays so. To translate raw text "
                "later, add the --bpe-codes or --spm-model that split it."
            )
            return Subwords(marks)
        if options.bpe_merges == 0:
            return Subwords()
        if any(self.given) and options.bpe_merges is None:
            # Newly learnt subwords would not be the ones in the dictionary.
            if _marks(self.given):
                raise InputError(
                    f"{options.srcdict or options.tgtdict} holds subwords. Add the --bpe-codes or "
                    "--spm-model that they were made with, or name their directory with --like."
                )
            return Subwords()
        if marks:
            joined = (join_subwords(tokens, marks) for side in SIDES for tokens in words.of(side))
            counts = Counter(word for sentence in joined for word in sentence)
        limit = options.bpe_merges or DEFAULT_MERGES
        logger.info("Learning up to %s joint BPE merges", f"{limit:,}")
        if self.pipeline.lossless:
            return Lossless.learn(counts, limit)
        return Bpe(learn_merges(counts, limit))

    def subwords_for(self, words: Words) -> Subwords:
        """What splits these words: nothing, if as a whole they are split already."""
        options, subwords = self.options, self.pipeline.subwords
        if self.came_split:
            tokens = (token for counts in words.counts for token in counts)
            is_split = any(strip_mark(token, subwords.marks) != token for token in tokens)
        else:  # Nothing can have been split by a model that was learnt only now.
            named = options.bpe_codes or options.spm_model or options.like
            is_split = bool(named and not self.pipeline.raw and _marks_of_text(words))
        return Subwords(subwords.marks) if is_split else subwords

    def dictionaries(self, counts: Sequence[Counter[str]]) -> list[Dictionary]:
        """For each side, from the counts of its tokens."""
        subwords = self.pipeline.subwords
        # Unseen bytes and the other side's pieces are there too, so that nothing is ever unknown.
        unseen = dict.fromkeys(subwords.pieces if isinstance(subwords, Lossless) else (), 0)
        if self.options.joined_dictionary and not self.options.like:
            given, both = self.given[SOURCE] or self.given[TARGET], sum(counts, Counter[str]())
            return [given or Dictionary.from_counts(unseen | both)] * 2
        return [self.given[side] or Dictionary.from_counts(unseen | counts[side]) for side in SIDES]


def _marks_of_text(words: Words) -> str | None:
    """The kind of subwords that a split's words are. A single word with a mark is just a word."""
    counts = words.counts[SOURCE] + words.counts[TARGET]
    marks = marks_in(counts)
    return marks if sum(strip_mark(token, marks) != token for token in counts) > 1 else None


def _seen(dictionary: Dictionary | None) -> dict[str, int]:
    """The tokens that a dictionary's corpus had, or all of them if it gives no counts."""
    entries = dict(dictionary.entries if dictionary else ())
    return {token: count for token, count in entries.items() if count} or entries


def _marks(given: Sequence[Dictionary | None]) -> str | None:
    """The kind of subwords that the user's dictionaries ask for, or the default for raw text."""
    return marks_in(_seen(given[SOURCE] or given[TARGET])) if any(given) else SENTENCEPIECE
