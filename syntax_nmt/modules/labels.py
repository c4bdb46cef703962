"""Vectors for the labels of trees."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn

from syntax_nmt.errors import InputError
from syntax_nmt.modules.forest import label_key

MAX_LABELS = 2047


def _check_count(labels: int) -> None:
    if labels > MAX_LABELS:
        raise InputError(
            f"The training trees have {labels:,} different labels and the limit is "
            f"{MAX_LABELS:,}. Check that no words or indices are part of the labels."
        )


class LabelEmbedding(nn.Module):
    """A row for each label that training saw, and row 0 for any other.

    The known labels are part of the weights, so a model reads any data directory's trees.
    """

    known_labels: Tensor  # [MAX_LABELS], the key of each row after the first; 0 for a free row

    def __init__(self, dim: int, more_rows: int = 0) -> None:
        super().__init__()
        self.table = nn.Embedding(1 + MAX_LABELS + more_rows, dim)
        nn.init.zeros_(self.table.weight[0])
        self.register_buffer("known_labels", torch.zeros(MAX_LABELS, dtype=torch.long))

    def set_labels(self, labels: Collection[str]) -> None:
        """Give each label of the training trees a row."""
        _check_count(len(labels))
        keys = [0] * (MAX_LABELS - len(labels)) + sorted(map(label_key, labels))
        self.known_labels.copy_(torch.tensor(keys))

    def rows(self, labels: Tensor) -> Tensor:
        keys, order = self.known_labels.sort()
        places = torch.searchsorted(keys, labels).clamp(max=MAX_LABELS - 1)
        return torch.where((keys[places] == labels) & (labels > 0), order[places] + 1, 0)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *more: Any) -> None:
        """Labels that are new to the loaded weights, as in fine-tuning, take their free rows."""
        own = set(self.known_labels.tolist())
        super()._load_from_state_dict(state_dict, prefix, *more)
        new = sorted(own - {0, *self.known_labels.tolist()})
        free = (self.known_labels == 0).nonzero()[:, 0]
        _check_count(MAX_LABELS - len(free) + len(new))
        self.known_labels[free[: len(new)]] = self.known_labels.new_tensor(new)
