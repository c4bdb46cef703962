"""Sums, means and maxima over runs of chosen rows."""

import logging
from collections.abc import Callable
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


class _Maximum(torch.autograd.Function):
    """torch's own gradient of a scattered maximum goes element by element; this goes by rows."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, members: Tensor, owners: Tensor, count: int) -> Tensor:
        gathered = states.index_select(0, members)
        maxima = states.new_empty(count, states.size(1))
        rows = owners[:, None].expand_as(gathered)
        maxima.scatter_reduce_(0, rows, gathered, "amax", include_self=False)
        ctx.save_for_backward(states, maxima, members, owners)
        return maxima

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        states, maxima, members, owners = ctx.saved_tensors
        wins = states.index_select(0, members).eq_(maxima.index_select(0, owners))
        ties = torch.zeros_like(maxima).index_add_(0, owners, wins)
        shares = wins.mul_((grad / ties).index_select(0, owners))
        return torch.zeros_like(states).index_add_(0, members, shares), None, None, None


def reduce_segments(
    states: Tensor, members: Tensor, owners: Tensor, offsets: Tensor, reduction: Reduction
) -> Tensor:
    """Row i reduces states[members[offsets[i] : offsets[i + 1]]], whose `owners` are i."""
    if states.device.type in SCATTER_DEVICES and (segment_csr := _segment_csr()):
        gathered = states.float().index_select(0, members)
        return segment_csr(gathered, offsets, reduce=reduction).to(states.dtype)
    if reduction == "max" and states.is_cpu:
        return _Maximum.apply(states, members, owners, len(offsets) - 1)
    # A GPU adds up fp16 in fp32 by itself, but lacks some of the gradients for bf16.
    table = states if states.is_cuda and states.dtype == torch.float16 else states.float()
    reduced = F.embedding_bag(members, table, offsets, mode=reduction, include_last_offset=True)
    return reduced.to(states.dtype)
