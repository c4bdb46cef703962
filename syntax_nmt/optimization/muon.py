"""`--optimizer muon`: Muon (Jordan et al. 2024) for the hidden matrices, and AdamW for the rest."""

from collections import defaultdict
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from torch import Tensor, nn

from syntax_nmt.errors import InputError
from syntax_nmt.kernels.precision import compute_dtype
from syntax_nmt.models.base import SyntaxModel

MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS = 5
ADAM_RMS = 0.2  # the size of a usual step of Adam, for each unit of learning rate


def mark_hidden_matrices(model: SyntaxModel) -> None:
    """fairseq hands an optimizer bare tensors, so each has to say for itself what it is."""
    for module in model.modules():
        if isinstance(module, nn.Linear) and module is not model.decoder.vocabulary:
            module.weight.is_hidden_matrix = True  # type: ignore[attr-defined]


def _newton_schulz(matrices: Tensor, steps: int) -> Tensor:
    """Each step multiplies by a polynomial in the Gram matrix, so several need only that matrix."""
    gram, product = matrices @ matrices.mT, None
    for step in range(1, steps + 1):
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        factor.diagonal(dim1=1, dim2=2).add_(3.4445)
        product = factor if product is None else factor @ product
        if step < steps:
            gram = factor @ gram @ factor
    assert product is not None
    # A transposed batch stays one, which spares its caller a slow copy.
    return product @ matrices if matrices.is_contiguous() else (matrices.mT @ product.mT).mT


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each of [matrices, rows, columns] near 1; rows <= columns."""
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    # Half precision would lose the small singular values in their squares.
    if matrices.dtype == torch.float32 and matrices.size(2) >= 2 * matrices.size(1):
        return _newton_schulz(matrices, NEWTON_SCHULZ_STEPS)
    for _ in range(NEWTON_SCHULZ_STEPS):
        matrices = _newton_schulz(matrices, 1)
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
        weights = [weight for weight in group["params"] if weight.grad is not None]
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        grads = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum_buffer"] for weight in weights]
        torch._foreach_lerp_(momenta, grads, 1 - MOMENTUM)
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
        alike: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for pair in zip(weights, torch._foreach_lerp(grads, momenta, MOMENTUM), strict=True):
            alike[pair[0].shape].append(pair)
        for (rows, columns), members in alike.items():
            matrices, aheads = zip(*members, strict=True)
            stacked = torch.stack(aheads).to(compute_dtype("auto", aheads[0].device))
            updates = orthogonalise(stacked.mT).mT if rows > columns else orthogonalise(stacked)
            rate = group["lr"] * ADAM_RMS * max(rows, columns) ** 0.5
            torch._foreach_add_(matrices, updates.float().contiguous().unbind(), alpha=-rate)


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
