"""Subword embeddings."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Embedding(nn.Module):
    """Stored small enough to serve as a tied output layer, and read at unit variance."""

    def __init__(self, vocabulary: int, dim: int, pad: int) -> None:
        super().__init__()
        self.embedding_dim = dim
        self.pad = pad
        self.weight = nn.Parameter(torch.randn(vocabulary, dim) * dim**-0.5)
        nn.init.zeros_(self.weight[pad])

    def forward(self, tokens: Tensor, dtype: torch.dtype) -> Tensor:
        return F.embedding(tokens, self.weight, self.pad).to(dtype) * self.embedding_dim**0.5
