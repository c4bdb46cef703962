"""The first pass over a split: its words into a scratch file, and their counts."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from syntax_nmt.corpus.splits import SOURCE, TARGET, TRAIN, Split
from syntax_nmt.errors import InputError
from syntax_nmt.text.normalize import tidy
from syntax_nmt.text.parallel.pair import BLANK
from syntax_nmt.text.pipeline import Pipeline

logger = logging.getLogger(__name__)


@dataclass
class Words:
    """A split's words. The file has one pair a line, with a tab between its sides."""

    split: Split
    path: Path
    counts: tuple[Counter[str], Counter[str]] = field(
        default_factory=lambda: (Counter(), Counter())
    )
    lines: list[int] = field(default_factory=list)  # where each pair stands in the corpus
    unfit: dict[int, str] = field(default_factory=dict)  # why, by the training pair's place
    altered: set[int] = field(default_factory=set)  # places whose target does not come back

    def of(self, side: int) -> Iterator[list[str]]:
        """The words of each sentence on one side."""
        with self.path.open(encoding="utf-8", newline="\n") as stream:
            for line in stream:
                text = line[:-1].split("\t")[side]
                yield text.split(" ") if text else []


def read_words(split: Split, pipeline: Pipeline, scratch: Path) -> Words:
    """Pairs that will not be trained on stay, to keep the trees in step, but are not counted."""
    words, corpus, tokenized = Words(split, scratch / split.name), split.corpus, not pipeline.raw
    may_alter = pipeline.raw and not pipeline.lossless
    logger.info("Reading %s", corpus)
    with words.path.open("w", encoding="utf-8", newline="\n") as stream:
        for place, pair in enumerate(corpus.pairs()):
            source = pipeline.source_words(pair.source, tokenized)
            target = pipeline.target_words(pair.target, tokenized)
            stream.write(f"{' '.join(source)}\t{' '.join(target)}\n")
            words.lines.append(pair.line)
            if split.name != TRAIN:
                if pair.fault:
                    raise InputError(
                        f"{corpus}:{pair.line}: this row has {pair.fault}. Correct it, since "
                        "validation and test sets never lose a line."
                    )
            elif reason := pair.unfit or (None if source and target else BLANK):
                words.unfit[place] = reason
                continue
            elif place == len(words.unfit):
                logger.info("Its first pair:\n%s", pair.show(corpus.languages))
            if place not in split.held_out:
                words.counts[SOURCE].update(source)
                words.counts[TARGET].update(target)
            if may_alter and _round_trip(target, pipeline) != tidy(pair.target):
                words.altered.add(place)
    if split.name == TRAIN and not words.counts[SOURCE]:
        raise InputError(f"There is no pair with text on both sides in {corpus}.")
    if not words.lines:
        raise InputError(f"{corpus.files[SOURCE]} is empty. Fill it or leave this split out.")
    return words


def _round_trip(target: list[str], pipeline: Pipeline) -> str:
    return pipeline.decode_target(pipeline.subwords.split(target))
