"""How many seconds each part of a run will take, at the speed that was measured."""

from collections.abc import Sequence

from syntax_nmt.corpus.splits import SOURCE, TARGET
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.training.material import Material, count_words
from syntax_nmt.training.speed import Speed
from syntax_nmt.training.syntax import Parsing

_STATES = 0.35  # of the time of a parse
_LOADING = 1.5  # seconds, for a model with its parser
_CHECKPOINTS = 8
_LONGEST_INTERVAL = 300
_JUDGING_SHARE = 0.06  # of the training time


class Forecast:
    def __init__(self, material: Material, speed: Speed, tokens: int | None = None) -> None:
        """`tokens` counts the target's subwords in the training pairs, once they are known."""
        self.speed, self._material = speed, material
        self._words = list(material.words)
        self._tokens_a_word = (tokens or self._words[TARGET]) / self._words[SOURCE]
        self._judged = count_words(pair.source for pair in material.judging)
        self._tested = count_words(pair.source for pair in material.test)
        self._added = 0

    def add_pairs(self, pairs: Sequence[Pair]) -> None:
        """Back-translated ones."""
        self._added += count_words(pair.source for pair in pairs)

    @property
    def tokens(self) -> int:
        """Target subwords in an epoch."""
        return round(self._tokens_a_word * (self._words[SOURCE] + self._added))

    def grammar_finishing(self) -> float:
        """Scoring the grammar, and ending the run with it."""
        words = 2 * self._judged + self._tested
        return words / self.speed.grammar_translates + 2 * _LOADING / self.speed.python

    def parsing(self, parsing: Parsing | None) -> float:
        """Of all that the network learns from and is judged on."""
        if parsing is None:
            return 0.0
        words = float(self._words[parsing.side] * (not self._material.corpus.trees[parsing.side]))
        if parsing.side == SOURCE:
            words += self._added + 2 * self._judged + _STATES * (self._words[SOURCE] + self._added)
        return words / parsing.words_a_second

    def aligning(self) -> float:
        """Which fairseq-train does before its first update."""
        return (sum(self._words) + 2 * self._added) / self.speed.aligns

    def finishing(self, parsing: Parsing | None) -> float:
        """After the last update: two networks are judged, then both systems, then the folder."""
        words = 2 * self._judged + self._tested
        both = self._tokens_a_word * words / self.speed.network_translates
        parsed = 0.0
        if parsing and parsing.side == SOURCE:
            parsed = (self._judged + self._tested) / parsing.words_a_second
        return 2 * self._judging() + both + self.grammar_finishing() + parsed

    def interval(self, training: float) -> float:
        """Between checkpoints."""
        return max(
            min(training / _CHECKPOINTS, _LONGEST_INTERVAL), self._judging() / _JUDGING_SHARE
        )

    def _judging(self) -> float:
        searching = self._tokens_a_word * self._judged / (2 * self.speed.network_translates)
        return searching + _LOADING / self.speed.python
