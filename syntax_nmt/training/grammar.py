"""The grammar of a run: learning it in the time that there is, and translating back with it."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from syntax_nmt.files import read_lines
from syntax_nmt.inference.folder import GRAMMAR, WORDING
from syntax_nmt.inference.grammar_words import Wording
from syntax_nmt.multitext.lexicalized.tuning import MIN_LINES, ROUNDS
from syntax_nmt.multitext.model import Model
from syntax_nmt.multitext.trainer import Recipe, train
from syntax_nmt.multitext.workers import EVERY_CORE
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training.material import Material, count_words
from syntax_nmt.training.speed import Speed

MAX_WORDS = 3_000_000  # of both sides, for memory
_FEWEST_WORDS = 100_000  # that it learns from, if the corpus has them
_LEARNING_SHARE, _TUNING_SHARE, _BACK_SHARE = 0.7, 0.6, 0.08  # each of the time then left
_MORE_TUNING_SHARE, _MOST_TUNING_WORDS = 0.1, 60_000  # for more words than the usual
_BOTH_WAYS = 1.6  # times the cost of one direction
_MONOLINGUAL_COST, _MONOLINGUAL_SHARE = 0.12, 0.1  # against a word of a pair; of the time
PAIRS = "pairs.jsonl"  # those that it learnt from, for a run that continues this one
BACK_TRANSLATED = "back-translated.jsonl"
_LONGEST_TRANSLATED_BACK = 60  # words


@dataclass(frozen=True)
class GrammarPlan:
    pairs: Sequence[Pair]
    tuning: Sequence[Pair]
    monolingual: Sequence[str]
    tuning_seconds: float  # at most
    back_seconds: float  # for translating the monolingual text
    tuning_words: int = Recipe.tuning_words

    @classmethod
    def fitting(
        cls, pairs: Sequence[Pair], material: Material, seconds: float, speed: Speed
    ) -> "GrammarPlan":
        rate, monolingual, ways = speed.grammar_learns, material.monolingual, 1.0
        if monolingual:
            cost = _MONOLINGUAL_COST * count_words(monolingual) / rate
            share = min(_MONOLINGUAL_SHARE * seconds / cost, 1.0)
            monolingual = monolingual[: int(share * len(monolingual))]
            seconds, ways = seconds - share * cost, _BOTH_WAYS
        words = min(_LEARNING_SHARE * seconds * rate, MAX_WORDS) / ways
        pairs = within(pairs, max(words, _FEWEST_WORDS))
        left = max(seconds - ways * _words(pairs) / rate, 0)
        affordable = int(_MORE_TUNING_SHARE * left * speed.grammar_translates / ROUNDS / ways)
        tuning_words = min(max(affordable, Recipe.tuning_words), _MOST_TUNING_WORDS)
        shares = _TUNING_SHARE * left, _BACK_SHARE * left
        return cls(pairs, material.tuning, monolingual, *shares, tuning_words)


def least_seconds(material: Material, speed: Speed) -> float:
    return min(sum(material.words), _FEWEST_WORDS) / speed.grammar_learns


def _words(pairs: Sequence[Pair]) -> int:
    return count_words(side for pair in pairs for side in pair.sides)


def within(pairs: Sequence[Pair], words: float) -> Sequence[Pair]:
    """An even sample of the pairs with about so many words on both sides, or all of them."""
    share = words / max(_words(pairs), 1)
    return [pair for at, pair in enumerate(pairs) if int(share * (at + 1)) > int(share * at)]


def compile_kernels() -> None:
    """On a machine's first run this takes most of a minute, which plans must not count on."""
    pairs = [
        [[f"{side}{n // d % 5}" for d in (1, 3, 7)] for side in "st"] for n in range(MIN_LINES)
    ]
    model = train(pairs, pairs, recipe=Recipe(iterations=0, sides=(0,)))
    model.translator().translate(pairs[0][0], 2)


def learn_grammar(plan: GrammarPlan, pipeline: Pipeline, folder: Path) -> None:
    """Write GRAMMAR, WORDING, PAIRS and BACK_TRANSLATED."""
    tokenized = not pipeline.raw

    def words(line: str, side: int) -> list[str]:
        return (pipeline.target_words if side else pipeline.source_words)(line, tokenized)

    def read(pairs: Sequence[Pair]) -> list[list[list[str]]]:
        return [[wording.read(words(x.sides[side], side), side) for side in (0, 1)] for x in pairs]

    sources, targets = ([pair.sides[side] for pair in plan.pairs] for side in (0, 1))
    sides = (words(x, 0) for x in sources), (words(x, 1) for x in (*targets, *plan.monolingual))
    wording = Wording.learn(sides, cuts_signs=pipeline.moses is None)
    monolingual = [wording.read(words(line, 1), 1) for line in plan.monolingual]
    directions = (0, 1) if monolingual and plan.back_seconds else (0,)
    # Re-estimation serves only the multiparser's scores, which nothing here uses.
    recipe = Recipe(iterations=0, sides=directions, tuning_seconds=plan.tuning_seconds)
    recipe = replace(recipe, tuning_words=plan.tuning_words)
    model = train(read(plan.pairs), read(plan.tuning), recipe=recipe, monolingual=monolingual)
    with (folder / GRAMMAR).open("wb") as stream:
        model.write(stream)
    wording.save(folder / WORDING)
    write_pairs(folder / PAIRS, plan.pairs)

    pairs = []
    if 1 in directions:
        wanted = [at for at, x in enumerate(monolingual) if 0 < len(x) <= _LONGEST_TRANSLATED_BACK]
        wanted = wanted[: 2 * len(plan.pairs)]  # more would drown the real pairs
        found = _translate_back(model, [monolingual[at] for at in wanted], plan.back_seconds)
        for at, tokens in zip(wanted, found, strict=False):
            subwords = pipeline.subwords.split(wording.write(tokens, 0))
            pairs.append(Pair(pipeline.decode_source(subwords, tokenized), plan.monolingual[at], 0))
    write_pairs(folder / BACK_TRANSLATED, [pair for pair in pairs if not pair.unfit])


def _translate_back(model: Model, lines: Sequence[list[str]], seconds: float) -> list[list[str]]:
    """As many of the first lines as the time allows."""
    translator, deadline = model.translator(source=1), time.monotonic() + seconds
    in_time = takewhile(lambda _: time.monotonic() < deadline, lines)
    found = EVERY_CORE.map(translator.translate, in_time, "translating back", 8)
    return [list(ranked[0].words) if ranked else [] for ranked in found]


def write_pairs(path: Path, pairs: Sequence[Pair]) -> None:
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{json.dumps(pair.sides, ensure_ascii=False)}\n" for pair in pairs)


def read_pairs(path: Path) -> list[Pair]:
    rows = map(json.loads, read_lines(path))
    return [Pair(source, target, line) for line, (source, target) in enumerate(rows, 1)]
