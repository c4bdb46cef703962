"""The LSTM pieces: one step of a cell, and a bidirectional layer over padded sentences."""

import warnings
from dataclasses import replace

import torch
from torch import Tensor, nn

from syntax_nmt.modules.embedding import Distinct
from syntax_nmt.modules.linear import Linear


def lstm_step(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The next hidden and cell states, from the gates' inputs [rows, 4 * dim] in torch's order."""
    admit, forget, candidate, emit = gates.chunk(4, dim=1)
    cell = torch.addcmul(forget.sigmoid() * cell, admit.sigmoid(), candidate.tanh())
    return emit.sigmoid() * cell.tanh(), cell


class Lstm(nn.Module):
    """One direction. It reads the vectors of a batch's distinct tokens, [distinct, input_dim]."""

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.input_gates = Linear(input_dim, 4 * hidden_dim)
        self.recurrent_gates = Linear(hidden_dim, 4 * hidden_dim, bias=False)

    def forward(self, vectors: Tensor, words: Distinct) -> Tensor:
        """The states [length, batch, hidden_dim], for words laid out as [length, batch]."""
        zeros = vectors.new_zeros(words.places.size(1), self.recurrent_gates.in_features)
        if vectors.is_cuda:
            return self.in_one_kernel(words.spread(vectors), zeros[None])
        recurrent_gates = self.recurrent_gates.bind(vectors.dtype)
        states, hidden, cell = [], zeros, zeros
        for gates in words.spread(self.input_gates(vectors)).unbind():
            hidden, cell = lstm_step(gates + recurrent_gates(hidden), cell)
            states.append(hidden)
        return torch.stack(states)

    def in_one_kernel(self, inputs: Tensor, start: Tensor) -> Tensor:
        """torch's own LSTM on our weights: a GPU would spend a Python loop launching kernels."""
        bias = self.input_gates.bias
        weights = [
            self.input_gates.weight,
            self.recurrent_gates.weight,
            bias,
            bias.new_zeros(len(bias)),
        ]
        cast = [weight.to(inputs.dtype) for weight in weights]
        train = torch.is_grad_enabled()
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "RNN module weights are not part of single contiguous"
            )
            return torch.lstm(inputs, (start, start), cast, True, 1, 0.0, train, False, False)[0]


class BiLstm(nn.Module):
    """Eq. 1. The second LSTM reads each sentence reversed, so padding comes last in both."""

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.rightwards = Lstm(input_dim, hidden_dim)
        self.leftwards = Lstm(input_dim, hidden_dim)

    def forward(self, vectors: Tensor, words: Distinct, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """words is laid out as [length, batch] and padded at the end.

        Returns the states [batch, length, 2 * hidden_dim] and each direction's last state
        [batch, 2 * hidden_dim].
        """
        length, batch = words.places.shape
        steps = torch.arange(length, device=lengths.device)[:, None]
        rows = torch.arange(batch, device=lengths.device)
        mirror = (lengths - 1 - steps) % length
        rightwards = self.rightwards(vectors, words)
        leftwards = self.leftwards(vectors, replace(words, places=words.places.gather(0, mirror)))
        unmirrored = leftwards.flatten(0, 1).index_select(0, (mirror * batch + rows).t().flatten())
        states = torch.cat([rightwards.transpose(0, 1), unmirrored.view(batch, length, -1)], dim=2)
        last = torch.cat([rightwards[lengths - 1, rows], leftwards[lengths - 1, rows]], dim=1)
        return states, last
