"""The way from typed lines to batches with graphs, for fairseq-interactive."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary, LanguagePairDataset
from torch import Tensor

from syntax_nmt.data.dataset import GraphList, GraphPairDataset
from syntax_nmt.data.source import Source, SourceEncoder
from syntax_nmt.text.pipeline import Pipeline

logger = logging.getLogger(__name__)


class Detokenizer:
    """Stands where fairseq expects a --tokenizer, so that the D- lines are plain text."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def encode(self, line: str) -> str:
        return line

    def decode(self, line: str) -> str:
        moses = self.pipeline.moses
        return moses.detokenize(line.split(), self.pipeline.target_lang) if moses else line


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
    """One run of fairseq-interactive. It calls `read`, then `dataset`, for each buffer of lines."""

    def __init__(
        self, encoder: SourceEncoder, takes_trees: bool, dictionary: Dictionary, max_tokens: int
    ) -> None:
        self.encode = encoder.from_trees if takes_trees else encoder.from_text
        self.dictionary = dictionary
        self.max_tokens = max_tokens
        self.lines_read = 0
        self.sources: list[Source] = []

    def read(self, lines: Sequence[str]) -> list[Tensor]:
        """The lines' tokens. A refused line is reported and then treated as blank."""
        self.sources = []
        for source in self.encode(lines):
            self.lines_read += 1
            if len(source.subwords) >= self.max_tokens:
                source = Source(refusal=f"it has over {self.max_tokens - 1} subwords. Split it.")
            if source.refusal:
                logger.error("Line %d is not translated: %s", self.lines_read, source.refusal)
            self.sources.append(source)
        return [
            torch.tensor([*map(self.dictionary.index, source.subwords), self.dictionary.eos()])
            for source in self.sources
        ]

    def dataset(self, pairs: LanguagePairDataset, max_nodes: int) -> TypedLines:
        graphs = GraphList([source.graph for source in self.sources])
        self.buffer = TypedLines(pairs, [graphs], max_nodes)
        return self.buffer
