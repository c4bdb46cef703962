"""Reading all the user's text, refusing what cannot work, and setting development pairs aside."""

import hashlib
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import regex

from syntax_nmt.errors import InputError
from syntax_nmt.files import read_lines
from syntax_nmt.inference.grammar_words import UNSPACED
from syntax_nmt.text.normalize import MAX_LINE_CHARACTERS, normalize
from syntax_nmt.text.parallel.corpus import Corpus, find_corpus
from syntax_nmt.text.parallel.held_out import hold_out
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.training.request import Request
from syntax_nmt.training.sides import check_monolingual, check_sides

Item = TypeVar("Item")

MIN_PAIRS = 100
MIN_DEVELOPMENT = 10
MAX_MONOLINGUAL_WORDS = 3_000_000  # for the language model's memory
_MOST_HELD_OUT = 800
_MOST_JUDGED = 500
_ENOUGH_TO_HALVE = 600
_LONGEST_JUDGED = 100  # words
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]{{1,3}}")


def count_words(lines: Iterable[str]) -> int:
    """Roughly. In a script without spaces, every few letters count as one."""
    return sum(max(line.count(" ") + 1, len(_UNSPACED_RUN.findall(line))) for line in lines)


def shuffled(items: Sequence[Item]) -> list[Item]:
    return random.Random(0).sample(items, len(items))


@dataclass(frozen=True)
class Material:
    corpus: Corpus
    training: list[Pair]
    held_out: int  # how many pairs `hold_out` was asked for; 0 with --valid
    tuning: list[Pair]  # for the grammar's weights
    judging: list[Pair]  # for all choices and scores; the same pairs, if there are few
    test: list[Pair]
    monolingual: list[str]

    @cached_property
    def words(self) -> tuple[int, int]:
        """Of each side of the training pairs."""
        sources, targets, *_ = zip(*self.training, strict=True)
        return count_words(sources), count_words(targets)

    @property
    def digest(self) -> str:
        """Of all that is learnt from."""
        more = (Pair("", line, 0) for line in self.monolingual)
        return digest_of([*self.training, *self.tuning, *self.judging, *more])


def digest_of(pairs: Iterable[Pair]) -> str:
    digest = hashlib.sha256()
    for pair in pairs:
        digest.update(f"{normalize(pair.source)}\t{normalize(pair.target)}\n".encode())
    return digest.hexdigest()[:16]


def read_material(request: Request) -> Material:
    if request.source_lang == request.target_lang:
        raise InputError("-s and -t must differ.")
    corpus = find_corpus(request.corpus, request.languages)
    pairs = list(corpus.pairs())
    training = [pair for pair in pairs if not pair.unfit]
    if len(training) < MIN_PAIRS:
        raise InputError(
            f"{corpus} has only {len(training):,} usable pairs. Training needs at least "
            f"{MIN_PAIRS}, and a useful translator some thousands."
        )
    check_sides(corpus, training)
    size = 0
    if request.valid:
        seen = {normalize(pair.source) for pair in training}
        given = _whole(request.valid, request)
        development = [pair for pair in given if normalize(pair.source) not in seen]
    else:
        size = min(len(training) // 10, _MOST_HELD_OUT)
        places = hold_out(pairs, size)
        development = [pairs[place] for place in sorted(places)]
        training = [pair for at, pair in enumerate(pairs) if not (at in places or pair.unfit)]
    development = shuffled([pair for pair in development if not pair.unfit])
    if len(development) < MIN_DEVELOPMENT:
        raise InputError(
            f"{request.valid} has {len(development)} pairs whose source is not in the training "
            f"text, and {MIN_DEVELOPMENT} are needed. Leave out --valid to have some held out."
        )
    short = [pair for pair in development if count_words([pair.source]) <= _LONGEST_JUDGED]
    development = short if len(short) >= MIN_DEVELOPMENT else development
    tuning = judging = development
    if len(development) >= _ENOUGH_TO_HALVE:
        judged = min(len(development) // 2, _MOST_JUDGED)
        judging, tuning = development[:judged], development[judged:]
    test = _whole(request.test, request) if request.test else []
    monolingual = _monolingual(request, {normalize(x.target) for x in (*development, *test)})
    return Material(corpus, training, size, tuning, judging, test, monolingual)


def _whole(name: str, request: Request) -> list[Pair]:
    """A development or test set."""
    corpus = find_corpus(name, request.languages)
    pairs = list(corpus.pairs())
    if faulty := next((pair for pair in pairs if pair.fault), None):
        raise InputError(f"{corpus}:{faulty.line}: this row has {faulty.fault}. Correct it.")
    if all(pair.unfit for pair in pairs):
        raise InputError(f"There is no pair with text on both sides in {corpus}.")
    check_sides(corpus, [pair for pair in pairs if not pair.unfit])
    return pairs


def _monolingual(request: Request, references: set[str]) -> list[str]:
    """Its lines, up to the limit. One that will be scored against would inflate the score."""
    if request.monolingual is None:
        return []
    lines, words = [], 0
    for line in map(normalize, read_lines(request.monolingual)):
        if line and line not in references and len(line) <= MAX_LINE_CHARACTERS:
            lines.append(line)
            words += count_words([line])
        if words >= MAX_MONOLINGUAL_WORDS:
            break
    if not lines:
        raise InputError(f"{request.monolingual} has no text but the development and test sets'.")
    check_monolingual(request.monolingual, lines, request.languages)
    return shuffled(lines)
