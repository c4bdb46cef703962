"""A network and a grammar together: both propose, and a weighted sum of their opinions chooses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from syntax_nmt.data.source import Source
from syntax_nmt.inference.engine import NeuralEngine
from syntax_nmt.inference.folder import ModelFolder
from syntax_nmt.inference.grammar_engine import GrammarEngine
from syntax_nmt.inference.rescoring import rescore
from syntax_nmt.inference.search import Attention, Hypothesis

FROM_GRAMMAR = 8  # candidates, beside the network's beam
_ORDER = 3
FEATURES = (
    "network",  # its log probability per subword
    "language_model",  # the same, per word
    "length",  # the logarithm of the number of words
    "grammar",  # how far its score is below its best; as its worst if it did not propose this
    "from_grammar",
    "from_network",
    "like_grammar",  # the mean overlap of n-grams with its candidates
    "like_network",
)


@dataclass(frozen=True)
class Pool:
    """The candidates for one sentence."""

    targets: list[tuple[str, ...]]
    features: np.ndarray  # [targets, FEATURES]


class CombinedEngine:
    def __init__(self, content: ModelFolder, device: torch.device) -> None:
        assert content.model is not None and content.grammar is not None
        self._model = content.model
        self._network = NeuralEngine(content.model, content.pipeline, device)
        self.stand_ins = self._network.stand_ins
        self._grammar = GrammarEngine(content.grammar, content.pipeline, self.stand_ins)
        self._weights = np.array([content.choice.weights.get(name, 0.0) for name in FEATURES])

    def search(
        self, sources: Sequence[Source], beam: int, best: int, length_penalty: float, guarded: bool
    ) -> list[list[Hypothesis]]:
        """The first has the network's score, and the others are behind by as much as they lost."""
        found = []
        for pool in self.pools(sources, beam, guarded):
            totals = pool.features @ self._weights
            order = np.argsort(-totals, kind="stable")[:best]
            behind = (totals.max() - totals) / (len(pool.targets[order[0]]) + 1)
            scores = pool.features[order[0], 0] - behind
            found.append([Hypothesis(pool.targets[at], float(scores[at])) for at in order])
        return found

    def attention(self, source: Source, target: Sequence[str]) -> Attention:
        return self._network.attention(source, target)

    def pools(self, sources: Sequence[Source], beam: int, guarded: bool) -> list[Pool]:
        # With a penalty of 1, a hypothesis's score is the feature as it stands.
        searched = self._network.search(sources, beam, beam, 1.0, guarded)
        parsed = self._grammar.search(sources, beam, FROM_GRAMMAR, 1.0, guarded)
        targets = [[each.subwords for each in own] for own in parsed]
        with self._model.running():
            read = rescore(self._model, self._network, sources, targets)
        return list(map(self._pool, searched, parsed, read))

    def _pool(
        self, searched: list[Hypothesis], parsed: list[Hypothesis], read: Sequence[float]
    ) -> Pool:
        network = {each.subwords: score for each, score in zip(parsed, read, strict=True)}
        network |= {each.subwords: each.score for each in searched}
        grammar = {each.subwords: each.score - parsed[0].score for each in reversed(parsed)}
        targets = list(network)
        words = list(map(self._grammar.words, targets))
        lengths = np.array([len(each) + 1 for each in words])
        from_grammar = np.array([each in grammar for each in targets])
        from_network = np.array([each in {own.subwords for own in searched} for each in targets])
        overlap = _overlaps(words)
        columns = [
            list(network.values()),
            self._grammar.fluency(words) / lengths,
            np.log(lengths),
            [grammar.get(each, min(grammar.values())) for each in targets],
            from_grammar,
            from_network,
            overlap[:, from_grammar].mean(1),
            overlap[:, from_network].mean(1),
        ]
        return Pool(targets, np.array(columns, dtype=float).T)


def _overlaps(sentences: Sequence[list[str]]) -> np.ndarray:
    """[sentences, sentences]: Dice's coefficient of their n-grams."""
    bags = []
    for words in sentences:
        spans = ((at, at + n) for n in range(1, _ORDER + 1) for at in range(len(words) - n + 1))
        counts = Counter(tuple(words[start:end]) for start, end in spans)
        bags.append({(ngram, copy) for ngram, count in counts.items() for copy in range(count)})
    return np.array([[2 * len(a & b) / max(len(a) + len(b), 1) for b in bags] for a in bags])
