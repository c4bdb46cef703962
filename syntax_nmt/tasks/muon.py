"""`--optimizer muon`: Muon (Jordan et al. 2024) for the hidden matrices, and AdamW for the rest."""

from collections import defaultdict
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from torch import Tensor, nn

from syntax_nmt.errors import InputError
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.modules.precision import compute_dtype

MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS = 5
ADAM_RMS = 0.2  # the size of a usual step of Adam, for each unit of learning rate


def mark_hidden_matrices(model: SyntaxModel) -> None:
    """fairseq hands an optimizer bare tensors, so each has to say for itself what it is."""
    for module in model.modules():
        if isinstance(module, nn.Linear) and module is not model.decoder.vocabulary:
            module.weight.is_hidden_matrix = True  # type: ignore[attr-defined]


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each of [matrices, rows, columns] near 1; rows <= columns."""
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


class MatrixOptimizer(torch.optim.Optimizer):
    """The step of torch.optim.Muon, on all the matrices of one shape at once.

    torch's own always computes in bf16, which is several times slower where that is emulated.
    """

    def __init__(self, matrices: list[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is None:
                continue
            if not self.state[weight]:
                self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
            momentum = self.state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - MOMENTUM)
            ahead = weight.grad.lerp(momentum, MOMENTUM).to(compute_dtype("auto", weight.device))
            if len(weight) > weight.size(1):
                weight, ahead = weight.mT, ahead.mT
            alike[weight.shape].append((weight, ahead))
        for (_, columns), members in alike.items():
            weights, aheads = zip(*members, strict=True)
            for weight, update in zip(weights, orthogonalise(torch.stack(aheads)), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update, alpha=-group["lr"] * ADAM_RMS * columns**0.5)


class _Together(torch.optim.Optimizer):
    """Optimizers of one group each, as the single one that fairseq schedules, saves and loads."""

    def __init__(self, *parts: torch.optim.Optimizer) -> None:
        super().__init__([part.param_groups[0] for part in parts], {})
        self.parts = parts

    def step(self, closure: Any = None) -> Any:
        for part, group in zip(self.parts, self.param_groups, strict=True):
            part.param_groups, part.state = [group], self.state  # loading replaces both
            part.step()


@register_optimizer("muon", dataclass=FairseqAdamConfig)
class Muon(FairseqAdam):
    """Muon's steps are scaled to the size of AdamW's, so that both take --lr and --weight-decay."""

    def __init__(self, cfg: FairseqAdamConfig, params: list[Tensor]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        matrices = [each for each in params if hasattr(each, "is_hidden_matrix")]
        others = [each for each in params if not hasattr(each, "is_hidden_matrix")]
        if not matrices:
            raise InputError("--optimizer muon needs a syntax_nmt model, and no --fp16.")
        options = self.optimizer_config
        self._optimizer = _Together(
            MatrixOptimizer(matrices, options["lr"], options["weight_decay"]),
            torch.optim.AdamW(others, fused=True, **options),
        )
