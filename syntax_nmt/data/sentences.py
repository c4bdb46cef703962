"""Binarized sentences in memory, for the training sets that change each epoch."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from fairseq.data import LanguagePairDataset
from torch import Tensor

from syntax_nmt.data.graph_file import starts_of


@dataclass(frozen=True)
class Text:
    """Sentences end to end: a dataset as fairseq takes one."""

    tokens: np.ndarray  # [tokens]
    sizes: np.ndarray  # [sentences], with the end-of-sentence symbol

    @staticmethod
    def of(sentences: Sequence[Tensor]) -> "Text":
        rows = [sentences[index].numpy().astype(np.int32) for index in range(len(sentences))]
        return Text(np.concatenate(rows), np.array([len(row) for row in rows]))

    @cached_property
    def starts(self) -> np.ndarray:
        return starts_of(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> Tensor:
        start = self.starts[index]
        return torch.from_numpy(self.tokens[start : start + self.sizes[index]]).long()


def with_text(pairs: LanguagePairDataset, source: Text, target: Text) -> LanguagePairDataset:
    """A copy of the dataset that holds these sentences."""
    pairs = copy.copy(pairs)
    pairs.src, pairs.src_sizes = source, source.sizes
    pairs.tgt, pairs.tgt_sizes = target, target.sizes
    pairs.sizes = np.stack([source.sizes, target.sizes], axis=1)
    return pairs
