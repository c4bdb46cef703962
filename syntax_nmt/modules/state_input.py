"""A pretrained encoder's word states as an input of the sequence encoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.modules.dropout import Dropout
from syntax_nmt.modules.linear import Linear


class StateInput(nn.Module):
    def __init__(self, state_dim: int, dim: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.output = Linear(state_dim, dim)

    def forward(self, states: Tensor, is_word: Tensor, dtype: torch.dtype) -> Tensor:
        """[batch, length, dim]. states is [tokens, state_dim], one for each True of is_word."""
        normalised = F.layer_norm(states.to(dtype), states.shape[1:])
        vectors = self.output(self.dropout(normalised))
        spread = vectors.new_zeros(*is_word.shape, vectors.size(1))
        return spread.masked_scatter(is_word[..., None], vectors)
