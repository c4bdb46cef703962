"""How a node gathers its neighbours (Nguyen and Pham 2022, eq. 6-9)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.registry import Registry

try:
    from torch_scatter import segment_csr
except ImportError:
    segment_csr = None

Reduction = Literal["sum", "mean", "max"]


@dataclass(frozen=True)
class Groups:
    """Sets of nodes, none empty: set i is members[offsets[i] : offsets[i + 1]]."""

    members: Tensor
    offsets: Tensor

    @classmethod
    def from_pairs(cls, owners: Tensor, members: Tensor, count: int) -> "Groups":
        """`count` sets, with members[j] in the set owners[j]."""
        owners, order = owners.sort(stable=True)
        bounds = torch.arange(count + 1, device=owners.device)
        return cls(members[order], torch.searchsorted(owners, bounds))

    def reduce(self, states: Tensor, reduction: Reduction) -> Tensor:
        """One vector for each set: [nodes, dim] -> [sets, dim]."""
        # torch-scatter's maximum is the faster one; its sum and mean are not.
        if segment_csr is not None and reduction == "max":
            return segment_csr(states.index_select(0, self.members), self.offsets, reduce="max")
        return F.embedding_bag(
            self.members, states.float(), self.offsets, mode=reduction, include_last_offset=True
        ).to(states.dtype)


class Aggregator(nn.Module):
    """One layer in one direction. It is built from the width of the node states."""

    summary: ClassVar[Reduction] = "mean"  # how the graph vector Z is pooled (eq. 10)

    def __init__(self, dim: int) -> None:
        super().__init__()

    def forward(self, states: Tensor, neighbours: Groups) -> Tensor:
        """New states, [nodes, dim]. Set i of `neighbours` holds node i and its neighbours."""
        raise NotImplementedError


AGGREGATORS: Registry[Callable[[int], Aggregator]] = Registry("aggregator")
register_aggregator = AGGREGATORS.register


@register_aggregator("mean")
class MeanAggregator(Aggregator):
    """mean(h_u)."""

    def forward(self, states: Tensor, neighbours: Groups) -> Tensor:
        return neighbours.reduce(states, "mean")


@register_aggregator("gcn")
class GcnAggregator(Aggregator):
    """ReLU(W mean(h_u) + b), eq. 6-7."""

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.linear = Linear(dim, dim)

    def forward(self, states: Tensor, neighbours: Groups) -> Tensor:
        return self.linear(neighbours.reduce(states, "mean")).relu()


@register_aggregator("pool")
class PoolAggregator(Aggregator):
    """max(ReLU(W h_u + b)), eq. 8-9."""

    summary = "max"

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.linear = Linear(dim, dim)

    def forward(self, states: Tensor, neighbours: Groups) -> Tensor:
        return neighbours.reduce(self.linear(states).relu(), "max")
