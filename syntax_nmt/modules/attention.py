"""Additive and multi-head attention over a memory that is prepared once per sentence."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from syntax_nmt.kernels.attention import additive_scorer, attend, split_heads, split_keys
from syntax_nmt.kernels.reuse import reusable_product
from syntax_nmt.modules.dropout import Dropout
from syntax_nmt.modules.linear import Linear


@dataclass(frozen=True)
class Memory:
    """What one attention reads. Built once per sentence and shared by its beams."""

    keys: Tensor  # [batch, (heads,) items, dim], already projected
    values: Tensor  # [batch, (heads,) items, dim]
    mask: Tensor  # [batch, (1,) 1, items], added to the scores: -inf where there is no item


def padding_mask(padding: Tensor, like: Tensor) -> Tensor:
    """[batch, 1, items], from padding [batch, items] that is True where there is no item."""
    return like.new_zeros(padding.shape).masked_fill_(padding, -torch.inf)[:, None]


class AdditiveAttention(nn.Module):
    """e_ij = v . tanh(W s_{i-1} + U h_j + b) (Nguyen and Pham 2022, eq. 11-13)."""

    def __init__(self, state_dim: int, item_dim: int, attention_dim: int) -> None:
        super().__init__()
        self.query = Linear(state_dim, attention_dim, bias=False)
        self.key = Linear(item_dim, attention_dim)
        self.vector = nn.Parameter(torch.randn(attention_dim) * attention_dim**-0.5)

    def remember(self, items: Tensor, mask: Tensor) -> Memory:
        """items is [batch, items, item_dim], and mask their `padding_mask`."""
        return Memory(self.key(items), items, mask)

    def bind(self, memory: Memory) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        """The attention as a function to call at each step.

        It takes states [rows, state_dim], where a sentence's beams are consecutive rows, and
        returns the contexts [rows, item_dim] and the weights [rows, items].
        """
        batch, _, attention_dim = memory.keys.shape
        dtype = memory.keys.dtype
        project = self.query.bind(dtype)
        mix = reusable_product(memory.values.mT, None, dtype)
        score = additive_scorer(memory.keys, self.vector.to(dtype), memory.mask)

        def read(states: Tensor) -> tuple[Tensor, Tensor]:
            weights = score(project(states).view(batch, -1, attention_dim)).softmax(-1)
            return mix(weights).flatten(0, 1), weights.flatten(0, 1)

        return read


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

    def remember(self, items: Tensor, mask: Tensor, *others: "MultiheadAttention") -> list[Memory]:
        """Its memory of items [batch, items, item_dim], and those of like attentions elsewhere."""
        first, *maps = (map_ for each in (self, *others) for map_ in (each.key, each.value))
        parts = first(items, *maps).chunk(len(maps) + 1, dim=2)
        return [
            Memory(split_keys(keys, self.heads), split_heads(values, self.heads), mask[:, None])
            for keys, values in zip(parts[::2], parts[1::2], strict=True)
        ]

    def forward(
        self, states: Tensor, memory: Memory, need_weights: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """states is [rows, steps, state_dim], where a sentence's beams are consecutive rows.

        Returns the contexts [rows, steps, dim] and the weights [batch, heads, queries, items].
        """
        return self.read(self.query(states), memory, need_weights)

    def read(
        self, queries: Tensor, memory: Memory, need_weights: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """The same, for states that `query` has projected."""
        heads = split_heads(queries.reshape(len(memory.keys), -1, queries.size(2)), self.heads)
        contexts, weights = attend(
            heads, memory.keys, memory.values, memory.mask, self.dropout.active_rate, need_weights
        )
        return contexts.transpose(1, 2).reshape(queries.shape), weights
