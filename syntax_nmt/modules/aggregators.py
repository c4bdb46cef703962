"""How a node gathers its neighbours (Nguyen and Pham 2022, eq. 6-9)."""

from collections.abc import Callable
from typing import ClassVar

from torch import Tensor, nn

from syntax_nmt.kernels.segments import Reduction
from syntax_nmt.modules.groups import Groups
from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.registry import Registry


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
