"""Sums, means and maxima over sets of rows, for a whole batch at once."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor

logger = logging.getLogger(__name__)

Reduction = Literal["sum", "mean", "max"]
SCATTER_DEVICES = {"cuda"}  # on a CPU, torch-scatter is the slower way to each reduction


@cache
def _segment_csr() -> Callable[..., Tensor] | None:
    """torch-scatter's reduction, if that is installed and was built for this torch."""
    try:
        from torch_scatter import segment_csr
    except ModuleNotFoundError:
        return None
    except (ImportError, OSError, RuntimeError) as error:
        logger.warning(
            "torch-scatter does not load (%s), so torch's own kernels are used. "
            "Uninstall it, or build it again for this torch.",
            error,
        )
        return None
    return segment_csr


@dataclass(frozen=True)
class Groups:
    """Sets of rows, none empty: set i is members[offsets[i] : offsets[i + 1]]."""

    members: Tensor
    owners: Tensor  # the set of each member, ascending
    offsets: Tensor

    @classmethod
    def from_pairs(cls, owners: Tensor, members: Tensor, count: int) -> "Groups":
        """`count` sets, with members[j] in the set owners[j]."""
        owners, order = owners.sort(stable=True)
        bounds = torch.arange(count + 1, device=owners.device)
        return cls(members[order], owners, torch.searchsorted(owners, bounds))

    def reduce(self, states: Tensor, reduction: Reduction) -> Tensor:
        """One vector for each set: [rows, dim] -> [sets, dim]."""
        if states.device.type in SCATTER_DEVICES and (segment_csr := _segment_csr()):
            gathered = states.float().index_select(0, self.members)
            return segment_csr(gathered, self.offsets, reduce=reduction).to(states.dtype)
        if reduction == "max":
            return _Maximum.apply(states, self)
        return F.embedding_bag(
            self.members, states.float(), self.offsets, mode=reduction, include_last_offset=True
        ).to(states.dtype)


class _Maximum(torch.autograd.Function):
    """torch's own gradient of a scattered maximum goes element by element; this goes by rows."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, groups: Groups) -> Tensor:
        gathered = states.index_select(0, groups.members)
        maxima = states.new_empty(len(groups.offsets) - 1, states.size(1))
        owners = groups.owners[:, None].expand_as(gathered)
        maxima.scatter_reduce_(0, owners, gathered, "amax", include_self=False)
        ctx.save_for_backward(states, maxima)
        ctx.groups = groups
        return maxima

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (states, maxima), members, owners = ctx.saved_tensors, ctx.groups.members, ctx.groups.owners
        wins = states.index_select(0, members).eq_(maxima.index_select(0, owners))
        ties = torch.zeros_like(maxima).index_add_(0, owners, wins)
        shares = wins.mul_((grad / ties).index_select(0, owners))
        return torch.zeros_like(states).index_add_(0, members, shares), None
