"""A matrix that is used at every step of a loop: cast once, packed once, with one gradient."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from syntax_nmt.kernels.products import Product, linear, packed_product


@dataclass
class _Uses:
    """The products with one matrix, and what they leave behind for its gradient."""

    matrix: Tensor
    bias: Tensor | None
    count: int = 0
    backward_pass: int = -1  # the one that left these inputs and gradients
    inputs: list[Tensor] = field(default_factory=list)
    output_grads: list[Tensor] = field(default_factory=list)

    # Packing a matrix pays only from its second use.

    @cached_property
    def packed(self) -> Product:
        return packed_product(self.matrix, self.bias)

    @cached_property
    def packed_transpose(self) -> Product:
        return packed_product(self.matrix.mT)

    def output(self, inputs: Tensor) -> Tensor:
        self.count += 1
        return self.packed(inputs) if self.count > 1 else linear(inputs, self.matrix, self.bias)

    def input_grad(self, grad: Tensor) -> Tensor:
        return self.packed_transpose(grad) if self.count > 1 else linear(grad, self.matrix.mT)

    def remember(self, inputs: Tensor, grad: Tensor) -> None:
        """A pass that wanted no gradient for the matrix never collected what it left here."""
        backward_pass = torch._C._current_graph_task_id()
        if backward_pass != self.backward_pass:
            self.backward_pass, self.inputs, self.output_grads = backward_pass, [], []
        self.inputs.append(inputs)
        self.output_grads.append(grad)


def _join(tensors: list[Tensor]) -> Tensor:
    joined = tensors[0] if len(tensors) == 1 else torch.cat(tensors, dim=-2)
    tensors.clear()
    return joined


class _Collect(torch.autograd.Function):
    """Stands between a matrix and its uses, so autograd comes here after the last of them."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, uses: _Uses) -> Tensor:
        ctx.uses = uses
        ctx.set_materialize_grads(False)
        return weight.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: None) -> tuple[Tensor | None, Tensor | None, None]:
        inputs, grads = _join(ctx.uses.inputs), _join(ctx.uses.output_grads)
        weight_grad = linear(grads.mT, inputs.mT) if ctx.needs_input_grad[0] else None
        return weight_grad, grads.sum(0) if ctx.needs_input_grad[1] else None, None


class _Use(torch.autograd.Function):
    """One product with the matrix. Its backward pass computes the input's gradient only."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, link: Tensor, uses: _Uses) -> Tensor:
        ctx.save_for_backward(inputs)
        ctx.uses = uses
        return uses.output(inputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, None, None]:
        grad = grad.contiguous()
        if ctx.needs_input_grad[1]:
            ctx.uses.remember(*ctx.saved_tensors, grad)
        return ctx.uses.input_grad(grad) if ctx.needs_input_grad[0] else None, None, None


def reusable_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    """x -> x @ weight.T + bias, to be called at every step of a loop.

    On a CPU, the weight's gradient is one product over the inputs of all the steps. Plain autograd
    computes and adds up a full-sized gradient at each step.
    The shapes are those of `packed_product`.
    """
    if not weight.is_cpu:
        matrix, shift = weight.to(dtype), None if bias is None else bias.to(dtype)
        if weight.dim() == 3:
            return lambda inputs: inputs @ matrix.mT
        return lambda inputs: F.linear(inputs, matrix, shift)
    uses = _Uses(weight.detach().to(dtype), None if bias is None else bias.detach().to(dtype))
    if not torch.is_grad_enabled():
        return uses.packed
    link = _Collect.apply(weight, bias, uses)
    return lambda inputs: _Use.apply(inputs, link, uses)
