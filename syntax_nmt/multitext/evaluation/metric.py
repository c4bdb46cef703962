"""What all metrics share: tokenisation, several references, empty lines and the signature."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from syntax_nmt.errors import InputError
from syntax_nmt.files import check_parallel
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats
from syntax_nmt.multitext.workers import EVERY_CORE, Workers
from syntax_nmt.text.normalize import normalize

MAX_WORDS = 1000
_tokenizer = Tokenizer13a()


def tokenize(line: str) -> Sentence:
    """As sacrebleu does by default."""
    words = _tokenizer(line).split()
    if len(words) > MAX_WORDS:
        raise InputError(f"it has {len(words):,} words, over the limit of {MAX_WORDS:,}. Split it.")
    return words


def split_raw(line: str) -> Sentence:
    """Raw text of any length, split as it would be for scoring."""
    return _tokenizer(normalize(line)).split()


class Metric(ABC):
    """A score from 0 to 1 for each output, by its best reference. A corpus scores their mean."""

    name: str
    settings: str  # the metric's own part of the signature

    @abstractmethod
    def compare(self, reference: str, output: str) -> float:
        """The score of an output against one reference, neither of them blank."""

    def sentence_score(self, output: str, references: Sequence[str]) -> float:
        """A blank reference is a missing one. A blank output is right only if all are blank."""
        output, given = normalize(output), list(filter(None, map(normalize, references)))
        if not output or not given:
            return float(not output and not given)
        return max(self.compare(reference, output) for reference in given)

    def sentence_scores(
        self,
        hypotheses: Sequence[str],
        references: Sequence[Sequence[str]],
        workers: Workers = EVERY_CORE,
    ) -> Floats:
        """`references` holds one list of lines for each reference translation, as in sacrebleu."""
        names = [f"reference {number + 1}" for number in range(len(references))]
        check_parallel(["the output", *names], [hypotheses, *references])

        def score(line: int) -> float:
            try:
                return self.sentence_score(hypotheses[line], [text[line] for text in references])
            except InputError as error:
                raise InputError(f"line {line + 1}: {error}") from None

        return np.fromiter(workers.map(score, range(len(hypotheses)), "scoring"), float)

    def signature(self, reference_count: int) -> str:
        """All that a score depends on, in the manner of sacrebleu."""
        return f"nrefs:{reference_count}|{self.settings}|version:{version('syntax-nmt')}"
