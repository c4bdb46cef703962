"""What a Translator asks of an engine: sources in, ranked hypotheses out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from syntax_nmt.data.source import Source
from syntax_nmt.protection.stand_ins import StandIns
from syntax_nmt.trees.graph import Graph


@dataclass(frozen=True)
class Hypothesis:
    subwords: tuple[str, ...]  # without the end-of-sentence symbol
    score: float


@dataclass(frozen=True)
class Attention:
    """Where the decoder looked for each target subword and, in the last row, for the end."""

    source: np.ndarray  # [targets + 1, source subwords + 1], the source's end symbol last
    graph: Graph | None  # as the model saw it: flattened or transformed; None if it has no graph
    nodes: np.ndarray | None  # [targets + 1, labels and then subwords], if it attends to the graph


class Engine(Protocol):
    @property
    def stand_ins(self) -> StandIns:
        """The symbols that it copies from a source to its translations."""

    def search(
        self, sources: Sequence[Source], beam: int, best: int, length_penalty: float, guarded: bool
    ) -> list[list[Hypothesis]]:
        """For each source, at least one hypothesis and at most `best`, the best first.

        If `guarded`, it should write each of a source's stand-ins once, and never loop. An engine
        may ignore that: its text is mended afterwards, though less well.
        """

    def attention(self, source: Source, target: Sequence[str]) -> Attention:
        """The attention behind a translation, or InputError if it has none."""
