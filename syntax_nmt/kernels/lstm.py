"""An LSTM's arithmetic: one step, and on a GPU a whole layer in one call."""

import warnings

import torch
from torch import Tensor


def lstm_step(input_gates: Tensor, hidden_gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The next hidden and cell states. The gates' inputs are [rows, 4 * dim], in torch's order."""
    if cell.is_cuda:  # the kernel behind nn.LSTMCell, without that module's two products
        return torch.ops.aten._thnn_fused_lstm_cell(input_gates, hidden_gates, cell)[:2]
    admit, forget, candidate, emit = (input_gates + hidden_gates).chunk(4, dim=1)
    cell = torch.addcmul(forget.sigmoid() * cell, admit.sigmoid(), candidate.tanh())
    return emit.sigmoid() * cell.tanh(), cell


def lstm_layer(
    inputs: Tensor, hidden: Tensor, cell: Tensor, weights: tuple[Tensor, Tensor, Tensor]
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """torch's own LSTM on inputs [length, batch, dim], with input and hidden weights and a bias."""
    cast = [weight.to(inputs.dtype) for weight in weights]
    cast.append(torch.zeros_like(cast[2]))
    start, train = (hidden[None], cell[None]), torch.is_grad_enabled()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous")
        states, hidden, cell = torch.lstm(inputs, start, cast, True, 1, 0.0, train, False, False)
    return states, (hidden.squeeze(0), cell.squeeze(0))
