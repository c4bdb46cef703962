"""Scoring systems on the development set, and choosing their few settings there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import regex

from syntax_nmt.data.source import Source, SourceEncoder
from syntax_nmt.inference.combined import CombinedEngine
from syntax_nmt.inference.engine import NeuralEngine
from syntax_nmt.inference.folder import ModelFolder
from syntax_nmt.inference.grammar_engine import GrammarEngine
from syntax_nmt.inference.grammar_words import UNSPACED
from syntax_nmt.parsing.device import choose_device
from syntax_nmt.reports.statistics.metrics import Metric, build_metrics
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training.length_penalty import Candidate, best_texts, choose_length_penalty
from syntax_nmt.training.weighing import choices_unseen, fit_weights

BEAM = 5


class Scores(NamedTuple):
    bleu: float
    chrf: float


class Scorer:
    """sacrebleu's default on raw text, by characters where it has no spaces; BLEU-lc on tokens."""

    def __init__(self, references: Sequence[str], tokenized: bool) -> None:
        text = "".join(references[:200])
        unspaced = 2 * len(regex.findall(f"[{UNSPACED}]", text)) > len(text)
        tokenizer = "none" if tokenized else "char" if unspaced else "13a"
        lower, cased, self.chrf = build_metrics([[*map(normalize, references)]], tokenizer, False)
        self.bleu: Metric = lower if tokenized else cased

    def __call__(self, texts: Sequence[str]) -> Scores:
        runs = [[*map(normalize, texts)]]
        metrics = self.bleu, self.chrf
        return Scores(*(each.score(each.statistics(runs)[0].sum(0).tolist()) for each in metrics))


@dataclass(frozen=True)
class Verdict:
    scores: Scores
    texts: list[str]


class Judge:
    """Each line is translated in one piece, and parsed once for all the checkpoints."""

    def __init__(self, pairs: Sequence[Pair], pipeline: Pipeline, tokenized: bool) -> None:
        self.pairs, self._pipeline, self._tokenized = pairs, pipeline, tokenized
        self.scorer = Scorer([pair.target for pair in pairs], tokenized)
        self._read: list[Source] = []

    @cached_property
    def _plain(self) -> list[Source]:
        encoder = SourceEncoder(self._pipeline, None, reads_trees=False, tokenized=self._tokenized)
        return encoder.from_text([pair.source for pair in self.pairs])

    def grammar(self, directory: Path) -> Verdict:
        found = GrammarEngine(directory, self._pipeline).search(self._plain, BEAM, 1, 1.0, True)
        return self._verdict([self._text(ranked[0].subwords) for ranked in found])

    def network(self, content: ModelFolder) -> tuple[Verdict, float]:
        """With the length penalty that suits it."""
        candidates = [
            [
                Candidate(self._text(each.subwords), each.score * length, length)
                for each in ranked
                for length in [len(each.subwords) + 1]
            ]
            for ranked in _engine(content).search(self._sources(content), BEAM, BEAM, 1.0, True)
        ]
        penalty = choose_length_penalty(candidates, self.scorer.bleu)
        return self._verdict(best_texts(candidates, penalty)), penalty

    def both(self, content: ModelFolder) -> tuple[Verdict, dict[str, float]]:
        """With their weights. Each line is scored under weights that were fitted without it."""
        engine = CombinedEngine(content, choose_device("auto"))
        pools = engine.pools(self._sources(content), BEAM, True)
        texts = [list(map(self._text, pool.targets)) for pool in pools]
        runs = [[own[at % len(own)] for own in texts] for at in range(max(map(len, texts)))]
        counts = self.scorer.bleu.statistics(runs).swapaxes(0, 1)
        features = [pool.features for pool in pools]
        chosen = [own[at] for own, at in zip(texts, choices_unseen(features, counts), strict=True)]
        return self._verdict(chosen), fit_weights(features, counts)

    def _sources(self, content: ModelFolder) -> list[Source]:
        if not self._read:
            encoder = SourceEncoder(
                self._pipeline,
                content.origin,
                reads_trees=content.reads_trees,
                states=content.states,
                tokenized=self._tokenized,
            )
            self._read = encoder.with_states(encoder.from_text([x.source for x in self.pairs]))
        return self._read

    def _text(self, subwords: Sequence[str]) -> str:
        return self._pipeline.decode_target(subwords, self._tokenized)

    def _verdict(self, texts: list[str]) -> Verdict:
        return Verdict(self.scorer(texts), texts)


def _engine(content: ModelFolder) -> NeuralEngine:
    assert content.model is not None
    return NeuralEngine(content.model, content.pipeline, choose_device("auto"))
