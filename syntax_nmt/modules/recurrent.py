"""An LSTM layer, in one direction or in both."""

import torch
from torch import Tensor, nn

from syntax_nmt.kernels.lstm import lstm_layer, lstm_step
from syntax_nmt.kernels.spreading import spread
from syntax_nmt.modules.linear import Linear

LstmCarry = tuple[Tensor, ...]  # the hidden and cell states, each [batch, dim]; empty at the start


class Lstm(nn.Module):
    """One direction."""

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.input_gates = Linear(input_dim, 4 * hidden_dim)
        self.recurrent_gates = Linear(hidden_dim, 4 * hidden_dim, bias=False)

    def forward(
        self, vectors: Tensor, places: Tensor | None = None, carry: LstmCarry = ()
    ) -> tuple[Tensor, LstmCarry]:
        """The states [length, batch, hidden_dim], and the carry after the last step.

        vectors is [length, batch, input_dim], or a table whose rows `places` [length, batch] picks.
        """
        length, batch = (vectors if places is None else places).shape[:2]
        hidden, cell = carry or 2 * (vectors.new_zeros(batch, self.recurrent_gates.in_features),)
        if vectors.is_cuda and length > 1:
            weights = self.input_gates.weight, self.recurrent_gates.weight, self.input_gates.bias
            inputs = vectors if places is None else spread(vectors, places)
            return lstm_layer(inputs, hidden, cell, weights)
        inputs = self.input_gates(vectors)
        recurrent_gates = self.recurrent_gates.bind(vectors.dtype)
        states = []
        for input_gates in (inputs if places is None else spread(inputs, places)).unbind():
            hidden, cell = lstm_step(input_gates, recurrent_gates(hidden), cell)
            states.append(hidden)
        return (torch.stack(states) if length > 1 else hidden[None]), (hidden, cell)


class BiLstm(nn.Module):
    """Eq. 1. The second LSTM reads each sentence reversed, so padding comes last in both."""

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.rightwards = Lstm(input_dim, hidden_dim)
        self.leftwards = Lstm(input_dim, hidden_dim)

    def forward(self, vectors: Tensor, places: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """places [length, batch] picks rows of vectors, and is padded at the end.

        Returns the states [batch, length, 2 * hidden_dim] and each direction's last state
        [batch, 2 * hidden_dim].
        """
        length, batch = places.shape
        steps = torch.arange(length, device=lengths.device)[:, None]
        rows = torch.arange(batch, device=lengths.device)
        mirror = (lengths - 1 - steps) % length
        rightwards, _ = self.rightwards(vectors, places)
        leftwards, _ = self.leftwards(vectors, places.gather(0, mirror))
        unmirrored = leftwards.flatten(0, 1).index_select(0, (mirror * batch + rows).t().flatten())
        states = torch.cat([rightwards.transpose(0, 1), unmirrored.view(batch, length, -1)], dim=2)
        last = torch.cat([rightwards[lengths - 1, rows], leftwards[lengths - 1, rows]], dim=1)
        return states, last
