"""What every translator does with a line: list different outputs, and cut it up if it is long."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise

from syntax_nmt.multitext.chart.ngrams import context_after
from syntax_nmt.multitext.chart.search import Forest, check_lengths
from syntax_nmt.multitext.chart.states import NGRAMS, STATELESS, States
from syntax_nmt.multitext.grammars.derived_tree import Multitree
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.semirings import Derivation, k_best, viterbi
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.translation.language_model import LanguageModel

LONG_LINE, _STRETCH = 120, 40  # words
# Many derivations say the same. An n-best list looks through this many for each of its entries.
_DERIVATIONS_PER_ENTRY = 20


@dataclass(frozen=True)
class Translation:
    words: Sentence
    score: float
    multitree: Callable[[], Multitree] = field(repr=False, compare=False)


def different(
    forest: Forest, count: int, spell: Callable[[Derivation], Translation]
) -> list[Translation]:
    """Up to `count` translations that differ in their words, the best first."""
    derivations: Iterator[Derivation] = (
        islice(k_best(forest), count * _DERIVATIONS_PER_ENTRY)
        if count > 1
        else filter(None, [viterbi(forest)])
    )
    found: dict[tuple[str, ...], Translation] = {}
    for translation in map(spell, derivations):
        found.setdefault(tuple(translation.words), translation)
        if len(found) == count:
            break
    return list(found.values())


def _stretches(words: Sentence) -> list[tuple[int, int]]:
    """A stretch ends at its last punctuation mark."""
    cuts = [0]
    while len(words) - cuts[-1] > _STRETCH:
        ends = range(cuts[-1] + _STRETCH, cuts[-1] + _STRETCH // 4, -1)
        cuts.append(next((end for end in ends if not words[end - 1][-1].isalnum()), ends[0]))
    return list(pairwise([*cuts, len(words)]))


def _in_a_row(parts: Sequence[Translation]) -> Multitree:
    trees = [part.multitree() for part in parts]
    return Multitree.build(trees[0].label, trees, [tuple(range(len(trees)))] * len(trees[0].label))


class Translator(ABC):
    def __init__(self, language_model: LanguageModel | None) -> None:
        self._language_model = language_model
        self._states = (
            States(NGRAMS, ngrams=language_model.compiled) if language_model else STATELESS
        )

    def translate(
        self, words: Sentence, count: int = 1, tree: Constituents | None = None
    ) -> list[Translation]:
        """Up to `count` different translations, the best first; none if there is no parse.

        A long line is translated a stretch at a time, so that time grows in step with its length
        and memory does not. Its translations differ in the last stretch only.
        """
        check_lengths([len(words)])
        if len(words) <= LONG_LINE:
            return self.translate_stretch(words, count, tree, self._states)
        done: list[Translation] = []
        said: Sentence = []
        for start, end in _stretches(words):
            states = self._states._replace(is_last=end == len(words))
            if model := self._language_model:
                recent = model.vocabulary.encode(said[-model.compiled.order :])
                states = states._replace(context=context_after(model.compiled, recent))
            wanted, own_tree = count if states.is_last else 1, tree and tree.within(start, end)
            found = self.translate_stretch(words[start:end], wanted, own_tree, states)
            if not states.is_last:
                done.append(found[0])
                said += found[0].words
        score = sum(part.score for part in done)
        return [
            Translation(said + last.words, score + last.score, partial(_in_a_row, [*done, last]))
            for last in found
        ]

    @abstractmethod
    def translate_stretch(
        self, words: Sentence, count: int, tree: Constituents | None, states: States
    ) -> list[Translation]:
        """As `translate`, in one search."""
