"""The residual layers of the stacked architectures, which differ only in their mixer."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.modules.attention import Memory, MultiheadAttention
from syntax_nmt.modules.dropout import Dropout
from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.mixers import History, Mixer


@dataclass(frozen=True)
class LayerShape:
    """What the layers of one stack have in common."""

    dim: int
    inner_dim: int
    heads: int
    dropout: float
    attention_dropout: float
    activation_dropout: float = 0.0
    activation: Callable[[Tensor], Tensor] = F.relu
    normalize_before: bool = True


@lru_cache(maxsize=16)
def _position_table(length: int, dim: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        rates = torch.arange(dim // 2, device=device) * (-math.log(10_000) / (dim // 2 - 1))
        angles = torch.arange(2, 2 + length, device=device)[:, None] * rates.exp()
        return torch.cat([angles.sin(), angles.cos()], dim=1).to(dtype)


def with_positions(vectors: Tensor, start: int) -> Tensor:
    """Add sinusoidal positions to [rows, length, dim]. They count from 2, as fairseq's do."""
    end = start + vectors.size(1)
    length = 1 << max(end.bit_length(), 8)
    table = _position_table(length, vectors.size(2), vectors.dtype, vectors.device)
    return vectors + table[start:end]


class LayerNorm(nn.LayerNorm):
    """nn.LayerNorm in the input's type."""

    def forward(self, inputs: Tensor) -> Tensor:
        weight: Tensor = self.weight
        bias: Tensor = self.bias
        # CPU kernels take fp32 weights beside bf16 inputs, and then sum their gradients in fp32.
        if not inputs.is_cpu and weight.dtype != inputs.dtype:
            weight, bias = weight.to(inputs.dtype), bias.to(inputs.dtype)
        return F.layer_norm(inputs, self.normalized_shape, weight, bias, self.eps)


class Residual(nn.Module):
    """The way into a sublayer and the way out, with the norm on one of them."""

    def __init__(self, shape: LayerShape) -> None:
        super().__init__()
        self.norm = LayerNorm(shape.dim)
        self.dropout = Dropout(shape.dropout)
        self.normalize_before = shape.normalize_before

    def enter(self, states: Tensor) -> Tensor:
        return self.norm(states) if self.normalize_before else states

    def leave(self, states: Tensor, update: Tensor) -> Tensor:
        states = states + self.dropout(update)
        return states if self.normalize_before else self.norm(states)


class FeedForward(nn.Module):
    def __init__(self, shape: LayerShape) -> None:
        super().__init__()
        self.residual = Residual(shape)
        self.expand = Linear(shape.dim, shape.inner_dim)
        self.activation = shape.activation
        self.dropout = Dropout(shape.activation_dropout)
        self.contract = Linear(shape.inner_dim, shape.dim)

    def forward(self, states: Tensor) -> Tensor:
        inner = self.activation(self.expand(self.residual.enter(states)))
        return self.residual.leave(states, self.contract(self.dropout(inner)))


class EncoderLayer(nn.Module):
    def __init__(self, shape: LayerShape, mixer: Mixer) -> None:
        super().__init__()
        self.mixer_residual = Residual(shape)
        self.mixer = mixer
        self.feed_forward = FeedForward(shape)

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        mixed = self.mixer(self.mixer_residual.enter(states), padding)
        return self.feed_forward(self.mixer_residual.leave(states, mixed))


class DecoderLayer(nn.Module):
    """A mixer, then attentions side by side (the source, and the graph), then a feed-forward."""

    def __init__(
        self, shape: LayerShape, mixer: Mixer, attentions: list[MultiheadAttention]
    ) -> None:
        super().__init__()
        self.mixer_residual = Residual(shape)
        self.mixer = mixer
        self.attention_residual = Residual(shape)
        self.attentions: Any = nn.ModuleList(attentions)
        self.feed_forward = FeedForward(shape)

    def forward(
        self, states: Tensor, history: History, memories: tuple[Memory, ...], need_weights: bool
    ) -> tuple[Tensor, History, list[tuple[Tensor, Tensor | None]]]:
        """The new states and history, and each attention's context and weights."""
        mixed, history = self.mixer.advance(self.mixer_residual.enter(states), history)
        states = self.mixer_residual.leave(states, mixed)
        queries = self.attention_residual.enter(states)
        readings, updates = [], []
        for attention, memory in zip(self.attentions, memories, strict=True):
            readings.append(attention(queries, memory, need_weights))
            updates.append(attention.output(readings[-1][0]))
        states = self.attention_residual.leave(states, sum(updates[1:], updates[0]))
        return self.feed_forward(states), history, readings
