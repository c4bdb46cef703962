"""The sublayer that lets positions see each other: a convolution, self-attention or an LSTM."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.kernels.attention import split_heads
from syntax_nmt.modules.attention import Memory, MultiheadAttention, padding_mask
from syntax_nmt.modules.convolution import LightweightConvolution
from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.past import extend
from syntax_nmt.modules.recurrent import BiLstm, Lstm

History = tuple[Any, ...]  # what a mixer keeps of earlier steps, for `select_rows`


class Mixer(nn.Module):
    """Maps [rows, length, dim] to the same shape."""

    def forward(self, inputs: Tensor, padding: Tensor) -> Tensor:
        """Every position sees both ways."""
        raise NotImplementedError

    def advance(self, inputs: Tensor, history: History) -> tuple[Tensor, History]:
        """Every position sees only its past. The first history is empty."""
        raise NotImplementedError


class ConvolutionMixer(Mixer):
    """A gated linear unit, a lightweight convolution and a projection (Wu et al. 2019)."""

    def __init__(self, dim: int, kernel_size: int, heads: int, weight_dropout: float) -> None:
        super().__init__()
        self.gate = Linear(dim, 2 * dim)
        self.convolution = LightweightConvolution(kernel_size, heads, weight_dropout)
        self.output = Linear(dim, dim)
        self.reach = kernel_size - 1

    def forward(self, inputs: Tensor, padding: Tensor) -> Tensor:
        gated = F.glu(self.gate(inputs)) * (~padding[:, :, None]).to(inputs.dtype)
        after = self.reach // 2
        return self.output(self.convolution(F.pad(gated, (0, 0, self.reach - after, after))))

    def advance(self, inputs: Tensor, history: History) -> tuple[Tensor, History]:
        rows, steps, dim = inputs.shape
        past = history or (inputs.new_zeros(rows, self.reach, dim),)
        window = torch.cat([*past, F.glu(self.gate(inputs))], dim=1)
        return self.output(self.convolution(window)), (window[:, steps:],)


class AttentionMixer(Mixer):
    """Multi-head self-attention (Vaswani et al. 2017)."""

    def __init__(self, dim: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = MultiheadAttention(dim, dim, dim, heads, dropout)

    def _project(self, inputs: Tensor) -> tuple[Tensor, ...]:
        return self.attention.query(inputs, self.attention.key, self.attention.value).chunk(3, 2)

    def _attend(self, queries: Tensor, memory: Memory) -> Tensor:
        return self.attention.output(self.attention.read(queries, memory)[0])

    def forward(self, inputs: Tensor, padding: Tensor) -> Tensor:
        queries, *items = self._project(inputs)
        keys, values = (split_heads(each, self.attention.heads) for each in items)
        return self._attend(queries, Memory(keys, values, padding_mask(padding, inputs)[:, None]))

    def advance(self, inputs: Tensor, history: History) -> tuple[Tensor, History]:
        queries, keys, values = self._project(inputs)
        past, memory = extend(history[0] if history else None, keys, values, self.attention.heads)
        return self._attend(queries, memory), (past,)


class BiLstmMixer(Mixer):
    """For an encoder: half of the units read each way."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.lstm = BiLstm(dim, dim // 2)
        self.output = Linear(dim, dim)

    def forward(self, inputs: Tensor, padding: Tensor) -> Tensor:
        places = torch.arange(padding.numel(), device=padding.device).view_as(padding).t()
        states, _ = self.lstm(inputs.flatten(0, 1), places, (~padding).sum(1))
        return self.output(states)


class LstmMixer(Mixer):
    """For a decoder."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.lstm = Lstm(dim, dim)
        self.output = Linear(dim, dim)

    def advance(self, inputs: Tensor, history: History) -> tuple[Tensor, History]:
        states, history = self.lstm(inputs.transpose(0, 1), carry=history)
        return self.output(states.transpose(0, 1)), history
