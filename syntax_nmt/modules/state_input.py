"""A pretrained encoder's word states as an input of the sequence encoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.errors import InputError
from syntax_nmt.modules.dropout import Dropout
from syntax_nmt.modules.linear import Linear


class StateInput(nn.Module):
    def __init__(self, state_dim: int, dim: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.output = Linear(state_dim, dim)

    def forward(
        self, states: Tensor | None, lengths: Tensor, width: int, dtype: torch.dtype
    ) -> Tensor:
        """[batch, width, dim], padded on the right, from the tokens' states [tokens, state_dim].

        `lengths` count the end of the sentence, which has no state. Blank lines have none at all.
        """
        is_word = torch.arange(width, device=lengths.device) < lengths[:, None] - 1
        if states is None or not len(states):
            if is_word.any():
                raise InputError("This model reads word states. Use syntax_nmt.Translator.")
            return lengths.new_zeros(*is_word.shape, self.output.out_features, dtype=dtype)
        normalised = F.layer_norm(states.to(dtype), states.shape[1:])
        vectors = self.output(self.dropout(normalised))
        spread = vectors.new_zeros(*is_word.shape, vectors.size(1))
        return spread.masked_scatter(is_word[..., None], vectors)
