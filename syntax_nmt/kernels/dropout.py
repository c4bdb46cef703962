"""Dropout that draws eight decisions from each random number."""

import torch
import torch.nn.functional as F
from torch import Tensor


def dropout(inputs: Tensor, rate: float) -> Tensor:
    """On a CPU, torch's own draws a number per element and costs as much as a layer.

    Here an element takes one random byte, so the rate is rounded to a multiple of 1/256.
    """
    if not inputs.is_cpu:
        return F.dropout(inputs, rate)
    threshold = min(max(round(rate * 256), 1), 255)
    words = inputs.new_empty(inputs.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.uint8)[: inputs.numel()].view(inputs.shape).to(inputs.dtype)
    return inputs * draws.ge_(threshold).mul_(256 / (256 - threshold))
