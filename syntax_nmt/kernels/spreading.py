"""Working on a batch's distinct tokens, which are a third of all, and spreading the results."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class _Spread(torch.autograd.Function):
    """On a CPU, torch would add up a frequent word's gradients in bf16."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, places: Tensor) -> Tensor:
        ctx.places, ctx.count = places.flatten(), len(rows)
        return F.embedding(places, rows)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        places, uses = ctx.places.sort(stable=True)
        starts = torch.searchsorted(places, torch.arange(ctx.count, device=places.device))
        return F.embedding_bag(uses, grad.flatten(0, -2), starts, mode="sum"), None


def spread(rows: Tensor, places: Tensor) -> Tensor:
    """rows[places]."""
    return _Spread.apply(rows, places) if rows.is_cpu else F.embedding(places, rows)
