"""The grammar of a run: learning it in the time that there is, and translating back with it."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from syntax_nmt.files import read_lines
from syntax_nmt.inference.folder import GRAMMAR, WORDING
from syntax_nmt.inference.grammar_words import Wording
from syntax_nmt.multitext.lexicalized.tuning import MIN_LINES
from syntax_nmt.multitext.model import Model
from syntax_nmt.multitext.trainer import Recipe, train
from syntax_nmt.multitext.workers import EVERY_CORE
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training.material import count_words

MAX_WORDS = 3_000_000  # of both sides, for memory
PAIRS = "pairs.jsonl"  # those that it learnt from, for a run that continues this one
BACK_TRANSLATED = "back-translated.jsonl"
_LONGEST_TRANSLATED_BACK = 60  # words


@dataclass(frozen=True)
class GrammarText:
    pairs: Sequence[Pair]
    tuning: Sequence[Pair]
    monolingual: Sequence[str]


@dataclass(frozen=True)
class GrammarTimes:
    tuning: float  # seconds, at most
    translating_back: float


def within(pairs: Sequence[Pair], words: float) -> Sequence[Pair]:
    """An even sample of the pairs with about so many words on both sides, or all of them."""
    share = words / max(count_words(side for pair in pairs for side in pair[:2]), 1)
    return [pair for at, pair in enumerate(pairs) if int(share * (at + 1)) > int(share * at)]


def compile_kernels() -> None:
    """On a machine's first run this takes most of a minute, which plans must not count on."""
    pairs = [
        [[f"{side}{n // d % 5}" for d in (1, 3, 7)] for side in "st"] for n in range(MIN_LINES)
    ]
    model = train(pairs, pairs, recipe=Recipe(iterations=0, sides=(0,)))
    model.translator().translate(pairs[0][0], 2)


def learn_grammar(
    text: GrammarText, times: GrammarTimes, pipeline: Pipeline, tokenized: bool, folder: Path
) -> None:
    """Write GRAMMAR, WORDING, PAIRS and BACK_TRANSLATED."""

    def words(line: str, side: int) -> list[str]:
        return (pipeline.target_words if side else pipeline.source_words)(line, tokenized)

    def read(pairs: Sequence[Pair]) -> list[list[list[str]]]:
        return [[wording.read(words(x[side], side), side) for side in (0, 1)] for x in pairs]

    sources, targets = ([pair[side] for pair in text.pairs] for side in (0, 1))
    sides = (words(x, 0) for x in sources), (words(x, 1) for x in (*targets, *text.monolingual))
    wording = Wording.learn(sides, cuts_signs=pipeline.moses is None)
    monolingual = [wording.read(words(line, 1), 1) for line in text.monolingual]
    directions = (0, 1) if monolingual and times.translating_back else (0,)
    # Re-estimation serves only the multiparser's scores, which nothing here uses.
    recipe = Recipe(iterations=0, sides=directions, tuning_seconds=times.tuning)
    model = train(read(text.pairs), read(text.tuning), recipe=recipe, monolingual=monolingual)
    with (folder / GRAMMAR).open("wb") as stream:
        model.write(stream)
    wording.save(folder / WORDING)
    write_pairs(folder / PAIRS, text.pairs)

    pairs = []
    if 1 in directions:
        wanted = [at for at, x in enumerate(monolingual) if 0 < len(x) <= _LONGEST_TRANSLATED_BACK]
        wanted = wanted[: 2 * len(text.pairs)]  # more would drown the real pairs
        found = _translate_back(model, [monolingual[at] for at in wanted], times.translating_back)
        for at, tokens in zip(wanted, found, strict=False):
            subwords = pipeline.subwords.split(wording.write(tokens, 0))
            pairs.append(Pair(pipeline.decode_source(subwords, tokenized), text.monolingual[at], 0))
    write_pairs(folder / BACK_TRANSLATED, [pair for pair in pairs if not pair.unfit])


def _translate_back(model: Model, lines: Sequence[list[str]], seconds: float) -> list[list[str]]:
    """As many of the first lines as the time allows."""
    translator, deadline = model.translator(source=1), time.monotonic() + seconds
    in_time = takewhile(lambda _: time.monotonic() < deadline, lines)
    found = EVERY_CORE.map(translator.translate, in_time, "translating back", 8)
    return [list(ranked[0].words) if ranked else [] for ranked in found]


def write_pairs(path: Path, pairs: Sequence[Pair]) -> None:
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{json.dumps(pair[:2], ensure_ascii=False)}\n" for pair in pairs)


def read_pairs(path: Path) -> list[Pair]:
    rows = map(json.loads, read_lines(path))
    return [Pair(source, target, line) for line, (source, target) in enumerate(rows, 1)]
