"""Dropout that draws eight decisions from each random number."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """On a CPU, torch's own dropout draws a number per element and costs as much as a layer.

    Here an element takes one random byte, so the rate is rounded to a multiple of 1/256.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.in_evaluation = False  # fairseq's --retain-dropout

    def forward(self, inputs: Tensor) -> Tensor:
        if self.rate == 0 or not (self.training or self.in_evaluation):
            return inputs
        if inputs.device.type != "cpu":
            return nn.functional.dropout(inputs, self.rate)
        threshold = min(max(round(self.rate * 256), 1), 255)
        words = inputs.new_empty(inputs.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.uint8)[: inputs.numel()].view(inputs.shape).to(inputs.dtype)
        return inputs * draws.ge_(threshold).mul_(256 / (256 - threshold))

    def extra_repr(self) -> str:
        return f"rate={self.rate}"
