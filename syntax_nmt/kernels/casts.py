"""Casting all of a model's weights for a GPU in one operation, and their gradients in another."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


def _cast(tensors: tuple[Tensor, ...], dtype: torch.dtype) -> tuple[Tensor, ...]:
    copies = tuple(torch.empty_like(each, dtype=dtype) for each in tensors)
    torch._foreach_copy_(copies, tensors)
    return copies


class _Cast(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dtype: torch.dtype, *weights: Tensor) -> tuple[Tensor, ...]:
        return _cast(weights, dtype)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return None, *_cast(grads, torch.float32)


@contextmanager
def weights_as(model: nn.Module, dtype: torch.dtype) -> Iterator[None]:
    """Within this, copies of `dtype` stand in for the fp32 weights, which get their gradients.

    torch's autocast would launch two kernels for each weight, and run the norms in fp32.
    """
    places: list[tuple[dict[str, Any], str, Tensor]] = [
        (module._parameters, name, weight)
        for module in model.modules()
        for name, weight in module._parameters.items()
        if weight is not None and weight.dtype == torch.float32 != dtype
    ]
    weights = dict.fromkeys(weight for _, _, weight in places)  # tied ones count once
    copies = dict(zip(weights, _Cast.apply(dtype, *weights), strict=True)) if weights else {}
    try:
        for parameters, name, weight in places:
            parameters[name] = copies[weight]
        yield
    finally:
        for parameters, name, weight in places:
            parameters[name] = weight
