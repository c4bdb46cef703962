"""Additive and multi-head attention over a memory that is prepared once per sentence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from syntax_nmt.modules.dropout import Dropout
from syntax_nmt.modules.linear import Linear, reusable_product


@dataclass(frozen=True)
class Memory:
    """What one attention reads. Built once per sentence and shared by its beams."""

    keys: Tensor  # [batch, (heads,) items, dim], already projected
    values: Tensor  # [batch, (heads,) items, dim]
    mask: Tensor  # [batch, (1,) 1, items], added to the scores: -inf where there is no item


def _mask(padding: Tensor, like: Tensor) -> Tensor:
    return like.new_zeros(padding.shape).masked_fill_(padding, -torch.inf)[:, None]


def _activations(queries: Tensor, keys: Tensor) -> Tensor:
    return (queries[:, :, None] + keys[:, None]).sigmoid_()


class _AdditiveScores(torch.autograd.Function):
    """v . sigmoid(query + key), with the activations computed again on the way back.

    Kept, they would take target length x source length x dim numbers for each sentence.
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
        inner *= vector
        return inner.sum(2), inner[:, 0] if inner.size(1) == 1 else inner.sum(1), vector_grad


class AdditiveAttention(nn.Module):
    """e_ij = v . tanh(W s_{i-1} + U h_j + b) (Nguyen and Pham 2022, eq. 11-13).

    tanh(x) is 2 sigmoid(2x) - 1, the sigmoid costs a third as much, and the softmax cancels the -1.
    """

    def __init__(self, state_dim: int, item_dim: int, attention_dim: int) -> None:
        super().__init__()
        self.query = Linear(state_dim, attention_dim, bias=False)
        self.key = Linear(item_dim, attention_dim)
        self.vector = nn.Parameter(torch.randn(attention_dim) * attention_dim**-0.5)

    def remember(self, items: Tensor, padding: Tensor) -> Memory:
        """items is [batch, items, item_dim] and padding [batch, items]."""
        return Memory(2 * self.key(items), items, _mask(padding, items))

    def bind(self, memory: Memory) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        """The attention as a function to call at each step.

        It takes states [rows, state_dim], where a sentence's beams are consecutive rows, and
        returns the contexts [rows, item_dim] and the weights [rows, items].
        """
        batch, _, attention_dim = memory.keys.shape
        dtype = memory.keys.dtype
        project = self.query.bind(dtype)
        mix = reusable_product(memory.values.mT, None, dtype)
        vector = (2 * self.vector).to(dtype)

        def attend(states: Tensor) -> tuple[Tensor, Tensor]:
            queries = 2 * project(states).view(batch, -1, attention_dim)
            scores = _AdditiveScores.apply(queries, memory.keys, vector)
            weights = (scores + memory.mask).softmax(-1)
            return mix(weights).flatten(0, 1), weights.flatten(0, 1)

        return attend


class MultiheadAttention(nn.Module):
    """Scaled dot-product attention. `output` maps its context back to the width of the queries."""

    def __init__(self, state_dim: int, item_dim: int, dim: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.query = Linear(state_dim, dim)
        self.key = Linear(item_dim, dim)
        self.value = Linear(item_dim, dim)
        self.output = Linear(dim, state_dim)
        self.dropout = Dropout(dropout)

    def _split(self, vectors: Tensor) -> Tensor:
        return vectors.unflatten(2, (self.heads, -1)).transpose(1, 2).contiguous()

    def project(self, items: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and values of items [batch, items, item_dim], head by head."""
        return self._split(self.key(items)), self._split(self.value(items))

    def remember(self, items: Tensor, padding: Tensor) -> Memory:
        """items is [batch, items, item_dim] and padding [batch, items]."""
        return Memory(*self.project(items), _mask(padding, items)[:, None])

    def forward(self, states: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """states is [rows, steps, state_dim], where a sentence's beams are consecutive rows.

        Returns the contexts [rows, steps, dim] and the weights [batch, heads, queries, items].
        """
        batch, _, _, head_dim = memory.keys.shape
        queries = self._split(self.query(states).view(batch, -1, self.heads * head_dim))
        scores = torch.add(memory.mask, queries @ memory.keys.mT, alpha=head_dim**-0.5)
        weights = scores.softmax(-1)
        contexts = (self.dropout(weights) @ memory.values).transpose(1, 2)
        return contexts.reshape(*states.shape[:2], -1), weights
