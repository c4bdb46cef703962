"""The scores of additive attention, and dot-product attention whole."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from syntax_nmt.kernels.dropout import dropout


def _activations(queries: Tensor, keys: Tensor) -> Tensor:
    return torch.add(2 * queries[:, :, None], keys[:, None], alpha=2).sigmoid_()


class _AdditiveScores(torch.autograd.Function):
    """v . sigmoid(2 (query + key)): tanh(x) is 2 sigmoid(2x) - 1, and costs three times as much.

    The activations are computed again on the way back. Kept, they would take target length x
    source length x dim numbers for each sentence.
    """

    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, vector: Tensor) -> Tensor:
        ctx.save_for_backward(queries, keys, vector)
        return (_activations(queries, keys) @ vector[:, None])[..., 0]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        queries, keys, vector = ctx.saved_tensors
        hidden = _activations(queries, keys)
        vector_grad = (grad.reshape(1, -1) @ hidden.flatten(0, 2))[0]
        inner = torch.ops.aten.sigmoid_backward(grad[..., None].expand_as(hidden), hidden)
        inner *= 2 * vector
        return inner.sum(2), inner[:, 0] if inner.size(1) == 1 else inner.sum(1), vector_grad


def additive_scorer(keys: Tensor, vector: Tensor, mask: Tensor) -> Callable[[Tensor], Tensor]:
    """queries [batch, rows, dim] -> mask + vector . tanh(query + key), up to a constant.

    keys is [batch, items, dim] and mask [batch, 1, items].
    """
    if keys.is_cpu:
        doubled = 2 * vector
        return lambda queries: _AdditiveScores.apply(queries, keys, doubled) + mask
    keys, column = keys[:, None], vector[:, None]

    def scores(queries: Tensor) -> Tensor:
        hidden = (queries[:, :, None] + keys).tanh_()
        masks = mask.expand(hidden.shape[:3])
        return torch.addmm(masks.reshape(-1, 1), hidden.flatten(0, 2), column).view_as(masks)

    return scores


def split_heads(vectors: Tensor, heads: int) -> Tensor:
    """[batch, items, heads * dim] -> [batch, heads, items, dim], laid out for `attend`."""
    split = vectors.unflatten(2, (heads, -1)).transpose(1, 2)
    return split.contiguous() if split.is_cpu else split


def split_keys(vectors: Tensor, heads: int) -> Tensor:
    """The same for keys that are read many times. MKL is faster if they need no transposing."""
    split = vectors.unflatten(2, (heads, -1)).permute(0, 2, 3, 1)
    return (split.contiguous() if split.is_cpu else split).mT


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, rate: float, need_weights: bool
) -> tuple[Tensor, Tensor | None]:
    """softmax(mask + queries keys / sqrt(dim)) values, with dropout at `rate`; and those weights.

    On a CPU, torch's fused kernel is slow on sequences as short as sentences.
    """
    if not (queries.is_cpu or need_weights):
        return F.scaled_dot_product_attention(queries, keys, values, mask, rate), None
    weights = torch.add(mask, queries @ keys.mT, alpha=queries.size(-1) ** -0.5).softmax(-1)
    return (dropout(weights, rate) if rate else weights) @ values, weights


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """cuDNN builds a plan for each new shape, and nearly every batch of sentences has one."""
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        yield
