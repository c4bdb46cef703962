"""The way from typed lines to batches with graphs, for fairseq-interactive."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary, LanguagePairDataset
from fairseq.token_generation_constraints import pack_constraints, unpack_constraints
from torch import Tensor

from syntax_nmt.data.dataset import GraphPairDataset
from syntax_nmt.data.source import Source, SourceEncoder, pack
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import Bpe

logger = logging.getLogger(__name__)


class ConstraintSplitter:
    """Stands where fairseq expects a --bpe, which is all that --constraints pass through."""

    def __init__(self, pipeline: Pipeline, dictionary: Dictionary, tokenized: bool) -> None:
        self.pipeline, self.tokenized = pipeline, tokenized
        self.unknown = dictionary.unk_word
        self.known = set(dictionary.symbols)  # fairseq adds every word that it prints

    def encode(self, phrase: str) -> str:
        subwords = self.pipeline.subwords
        pieces = self.pipeline.encode_target(phrase, self.tokenized)
        if isinstance(subwords, Bpe):  # joint codes also make pieces that only the source has
            words = subwords.join(pieces)
            pieces = [piece for word in words for piece in subwords.sample(word, 0, self.known)]
        return " ".join(piece if piece in self.known else self.unknown for piece in pieces)

    def decode(self, line: str) -> str:
        return line


class TypedLines(GraphPairDataset):
    """fairseq-interactive passes on only a batch's tokens, so the last batch's graph stays here."""

    can_reuse_epoch_itr_across_epochs = False  # or the task would cache an iterator per buffer
    last_graph: dict[str, Tensor]

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = super().collater(samples)
        if samples:
            self.last_graph = batch["net_input"]["graph"]
        return batch


class Conversation:
    """One run of fairseq-interactive. It calls `read`, then `dataset`, for each buffer of lines.

    A refused line is reported and then treated as blank.
    """

    def __init__(
        self, encoder: SourceEncoder, takes_trees: bool, dictionary: Dictionary, max_tokens: int
    ) -> None:
        self.encoder = encoder
        self.encode = encoder.from_trees if takes_trees else encoder.from_text
        self.dictionary = dictionary
        self.max_tokens = max_tokens
        self.lines_before = 0
        self.sources: list[Source] = []

    def read(self, lines: Sequence[str]) -> list[Tensor]:
        """The lines' tokens."""
        self.lines_before += len(self.sources)
        self.sources = self.encode(lines)
        for row, source in enumerate(self.sources):
            if source.refusal:
                self._refuse(row, source.refusal)
            elif len(source.subwords) >= self.max_tokens:
                self._refuse(row, f"it has over {self.max_tokens - 1} subwords. Split it.")
        return self._tokens()

    def dataset(self, target: Dictionary, constraints: Tensor | None, max_nodes: int) -> TypedLines:
        if constraints is not None:
            constraints = self._checked(constraints, target.unk())
        tokens = self._tokens()
        sizes = [len(each) for each in tokens]
        pairs = LanguagePairDataset(
            tokens, sizes, self.dictionary, tgt_dict=target, constraints=constraints
        )
        graphs = pack(self.encoder.with_states(self.sources))
        self.buffer = TypedLines(pairs, [graphs], max_nodes)
        return self.buffer

    def _checked(self, constraints: Tensor, unknown: int) -> Tensor:
        """Without the blank constraints that two tabs in a row give. fairseq fails on those."""
        rows = [[each for each in unpack_constraints(row) if len(each)] for row in constraints]
        for row, phrases in enumerate(rows):
            if any(unknown in phrase for phrase in phrases):
                self._refuse(row, "the target dictionary cannot spell one of its constraints.")
        return pack_constraints(rows)

    def _refuse(self, row: int, cause: str) -> None:
        logger.error("Line %d is not translated: %s", self.lines_before + row + 1, cause)
        self.sources[row] = Source()

    def _tokens(self) -> list[Tensor]:
        return [
            torch.tensor([*map(self.dictionary.index, source.subwords), self.dictionary.eos()])
            for source in self.sources
        ]
