"""Translation by parsing, behind the same interface as a network."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from syntax_nmt.data.source import Source
from syntax_nmt.errors import InputError
from syntax_nmt.inference.folder import GRAMMAR, WORDING
from syntax_nmt.inference.grammar_words import Wording
from syntax_nmt.inference.search import Attention, Hypothesis
from syntax_nmt.multitext.model import load_model
from syntax_nmt.multitext.workers import EVERY_CORE
from syntax_nmt.protection.stand_ins import LEAST_COPIED, StandIns
from syntax_nmt.text.pipeline import Pipeline

_RARE_NUMBERS = range(7301, 7313)  # a grammar copies what it has not seen
_NUMBER = re.compile("[1-9][0-9]{0,5}")


class GrammarEngine:
    def __init__(
        self, directory: Path, pipeline: Pipeline, stand_ins: StandIns | None = None
    ) -> None:
        """`stand_ins` are those of a network that it works with."""
        try:
            self._wording = Wording.load(directory / WORDING)
            model = load_model(directory / GRAMMAR, sources=(0,))
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{directory} is damaged ({error!r:.300}). Copy it again.") from None
        self._subwords = pipeline.subwords
        self._known, targets = model.tables.vocabularies
        # A number that it knows brings its context along, such as the word for "year".
        shared = (x for x in self._known.words if _NUMBER.fullmatch(x) and x in targets)
        numbers = [*_RARE_NUMBERS, *(x for x in map(int, shared) if x >= LEAST_COPIED)]
        self.stand_ins = stand_ins or StandIns.numerals(numbers, pipeline.post_process)
        self._taught = {
            " ".join(f"<0x{byte:02X}>" for byte in spelling.encode()): symbol
            for symbol, spelling in self.stand_ins.spellings.items()
            if self.stand_ins.taught
        }
        self._language_model = model.directions[0].language_model
        self._translator = model.translator(source=0)

    def search(
        self, sources: Sequence[Source], beam: int, best: int, length_penalty: float, guarded: bool
    ) -> list[list[Hypothesis]]:
        """The grammar has a beam of its own, and was tuned to the right length."""
        found = EVERY_CORE.map(lambda each: self._translate(each, best), sources, "translating", 8)
        return list(found)

    def attention(self, source: Source, target: Sequence[str]) -> Attention:
        raise InputError("This model translates by parsing, so it has no attention to show.")

    def words(self, target: Sequence[str]) -> list[str]:
        """Target subwords as the grammar's words."""
        return self._read(target, 1)

    def fluency(self, sentences: Sequence[list[str]]) -> np.ndarray:
        """The language model's log probability of each."""
        assert self._language_model is not None
        return self._language_model.score(sentences)

    def _translate(self, source: Source, best: int) -> list[Hypothesis]:
        usual_form = self._wording.casings[0].usual_form
        words = self._read(source.subwords, 0)
        words = [word if word in self._known else usual_form(word) for word in words]
        found = self._translator.translate(words, best)
        if not found:
            return [Hypothesis((), 0.0)]
        # The grammar's scores only rank. The language model gives them the level of a probability.
        targets = [self._write(each.words) for each in found]
        level = float(self.fluency([list(found[0].words)])[0]) - found[0].score
        return [
            Hypothesis(target, (level + each.score) / (len(targets[0]) + 1))
            for target, each in zip(targets, found, strict=True)
        ]

    def _read(self, subwords: Sequence[str], side: int) -> list[str]:
        return self._wording.read(self._subwords.join(self.stand_ins.spelt(subwords)), side)

    def _write(self, words: Sequence[str]) -> tuple[str, ...]:
        text = " ".join(self._subwords.split(self._wording.write(words, 1)))
        for spelling, symbol in self._taught.items():
            text = text.replace(spelling, symbol)
        return tuple(text.split())
