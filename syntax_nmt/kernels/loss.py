"""Label-smoothed cross-entropy that finds its gradient in the same pass over the logits."""

from typing import Any

import torch
from torch import Tensor

CPU_CHUNK_ELEMENTS = 2**17  # the fp32 copies of a chunk stay in the core's cache


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, smoothing: float) -> tuple[Tensor, ...]:
        rows, vocabulary = logits.shape
        each = smoothing / (vocabulary - 1)
        on_target = 1 - smoothing - each
        size = max(CPU_CHUNK_ELEMENTS // vocabulary, 1) if logits.is_cpu else rows
        target_logits = logits.gather(1, targets[:, None])[:, 0].float()
        normalisers, sums = [], []
        for chunk, wanted in zip(logits.split(size), targets.split(size), strict=True):
            exact = chunk.float()
            probs = exact.softmax(1)
            # The likeliest word gives log Z without a second round of exponentials.
            normalisers.append(exact.amax(1) - probs.amax(1).log())
            if smoothing:
                sums.append(exact.sum(1))
                probs -= each
            probs.scatter_add_(1, wanted[:, None], probs.new_full((len(wanted), 1), -on_target))
            chunk.copy_(probs)
        normaliser = torch.cat(normalisers)
        nll = (normaliser - target_logits).sum()
        loss = on_target * nll
        if smoothing:
            loss += each * (vocabulary * normaliser - torch.cat(sums)).sum()
        ctx.gradient = logits.detach()
        ctx.mark_non_differentiable(nll)
        return loss, nll

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor, None, None]:
        gradient, ctx.gradient = ctx.gradient, None
        return gradient.mul_(grad), None, None


def cross_entropy_(logits: Tensor, targets: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """The summed loss, smoothed as fairseq smooths it, and the plain negative log-likelihood.

    logits is [tokens, vocabulary] and is overwritten with its gradient; targets is [tokens].
    """
    return _CrossEntropy.apply(logits, targets, smoothing)
