"""What a Translator returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from syntax_nmt.data.state_file import TokenStates
from syntax_nmt.protection.masking import Swap
from syntax_nmt.trees.graph import Graph


@dataclass(frozen=True)
class Sentence:
    """One sentence of a line, as the model read and wrote it."""

    source: tuple[str, ...]  # subwords, stand-ins among them
    graph: Graph
    target: tuple[str, ...]  # subwords
    text: str
    score: float
    swaps: Sequence[Swap] = ()  # the protected items and terms
    states: TokenStates | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Translation:
    """One translation of a line. That of a blank or refused line is empty."""

    text: str = ""
    score: float = 0.0  # the natural log probability per subword, averaged over the sentences
    sentences: tuple[Sentence, ...] = ()  # none, if there was nothing for the model to translate
    refusal: str | None = None  # why the line could not be read
    confidence: float = 1.0  # from 0 to 1
    doubtful: bool = False  # whether that is low for this model
