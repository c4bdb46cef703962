"""The trees of a batch, packed into flat tensors."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import torch
from torch import Tensor


def label_key(label: str) -> int:
    """The number that stands for a label in every data directory and every model. Never 0."""
    return zlib.crc32(label.encode()) + 1


@dataclass(frozen=True)
class Forest:
    """Every node of a batch: sentence after sentence, and parents before their children.

    A node is either labelled (a phrase or a tag) or a token. A sentence starts with its root.
    """

    labels: Tensor  # [nodes], the label_key; 0 for a token
    positions: Tensor  # [nodes], a token's place in its sentence; -1 for a labelled node
    parents: Tensor  # [nodes], an index into the nodes; a root is its own parent
    sentences: Tensor  # [nodes], the row of the batch

    @classmethod
    def of(cls, tensors: Mapping[str, Tensor]) -> "Forest":
        """From the dict in which a batch carries it."""
        return cls(*(tensors[field.name] for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def indices(self) -> Tensor:
        return torch.arange(len(self), device=self.parents.device)

    @cached_property
    def is_token(self) -> Tensor:
        return self.positions >= 0

    @cached_property
    def is_root(self) -> Tensor:
        return self.parents == self.indices

    def depths(self) -> Tensor:
        """Each node's distance from its root, by doubling the reach of a pointer upwards."""
        depths, ancestors = (~self.is_root).long(), self.parents
        for _ in range(len(self).bit_length()):
            depths, ancestors = depths + depths[ancestors], ancestors[ancestors]
        return depths

    def spans(self) -> tuple[Tensor, Tensor]:
        """The place of each node's first token, and the place after its last; 0 and 0 for none."""
        ends, ancestors = self.positions + 1, self.parents
        starts = self.positions.masked_fill(~self.is_token, len(self))
        for _ in range(len(self).bit_length()):
            starts = starts.scatter_reduce(0, ancestors, starts, "amin")
            ends = ends.scatter_reduce(0, ancestors, ends, "amax")
            ancestors = ancestors[ancestors]
        return starts.minimum(ends), ends

    def keep(self, wanted: Tensor) -> "Forest":
        """Remove the labelled nodes that are not wanted; roots and tokens always stay.

        The children of a removed node move up to its nearest remaining ancestor.
        """
        kept = wanted | self.is_token | self.is_root
        nearest = torch.where(kept, self.indices, self.parents)
        for _ in range(len(self).bit_length()):
            nearest = nearest[nearest]
        parents = (kept.cumsum(0) - 1)[nearest[self.parents]]
        nodes = kept.nonzero()[:, 0]
        return Forest(
            self.labels[nodes], self.positions[nodes], parents[nodes], self.sentences[nodes]
        )
