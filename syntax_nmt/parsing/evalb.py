"""Labelled bracket scores, counted as evalb does with its COLLINS.prm (Sekine and Collins 1997)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from syntax_nmt.parsing.spans import Bracketing, Phrase

_PUNCTUATION = frozenset({",", ":", "``", "''", "."})
_SAME_LABEL = {"PRT": "ADVP"}


@dataclass(frozen=True)
class BracketScore:
    """Counts of labelled brackets over a corpus. The scores are percentages."""

    matched: int
    gold: int
    predicted: int

    @property
    def precision(self) -> float:
        return 100 * self.matched / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.matched / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 200 * self.matched / max(self.gold + self.predicted, 1)

    def __str__(self) -> str:
        return f"F1 {self.f1:.2f} (precision {self.precision:.2f}, recall {self.recall:.2f})"


def bracket_score(gold: Iterable[Bracketing], predicted: Iterable[Bracketing]) -> BracketScore:
    """Compare analyses of the same words. The gold tags say which words are punctuation."""
    matched = gold_count = predicted_count = 0
    for truth, guess in zip(gold, predicted, strict=True):
        positions = [0, *accumulate(tag not in _PUNCTUATION for tag in truth.tags)]
        wanted, found = _brackets(truth.phrases, positions), _brackets(guess.phrases, positions)
        matched += (wanted & found).total()
        gold_count += wanted.total()
        predicted_count += found.total()
    return BracketScore(matched, gold_count, predicted_count)


def _brackets(phrases: Sequence[Phrase], positions: list[int]) -> Counter[Phrase]:
    """The phrases as they lie once punctuation is gone; a repeated one counts each time."""
    return Counter(
        Phrase(positions[start], positions[end], _SAME_LABEL.get(label, label))
        for start, end, label in phrases
        if positions[start] < positions[end]
    )
