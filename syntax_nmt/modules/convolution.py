"""Lightweight convolution (Wu et al. 2019; Nguyen and Pham 2022, eq. 2)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.modules.dropout import Dropout


class LightweightConvolution(nn.Module):
    """A depthwise convolution whose softmax-normalised kernel is shared by a head's channels."""

    def __init__(self, kernel_size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, kernel_size)))
        self.dropout = Dropout(dropout)

    def forward(self, inputs: Tensor) -> Tensor:
        """[batch, length + kernel_size - 1, dim] -> [batch, length, dim]."""
        dim = inputs.size(2)
        kernels = self.dropout(self.weight.softmax(1)).to(inputs.dtype)
        kernels = kernels.repeat_interleave(dim // len(kernels), dim=0)
        # As a column of pixels, channels last: oneDNN has no fast gradient for a wide kernel.
        image = inputs[:, :, None].permute(0, 3, 1, 2)
        return F.conv2d(image, kernels[:, None, :, None], groups=dim).squeeze(3).mT
