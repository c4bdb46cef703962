"""Linear maps that keep fp32 weights, compute in their input's type, and suit recurrent loops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from syntax_nmt.modules.products import Product, int8_product, linear, packed_product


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

    The weight is cast once, and its gradient is one product over the inputs of all the steps.
    Plain autograd would compute and add up a full-sized gradient at each step.
    The shapes are those of `packed_product`.
    """
    uses = _Uses(weight.detach().to(dtype), None if bias is None else bias.detach().to(dtype))
    if not torch.is_grad_enabled():
        return uses.packed
    link = _Collect.apply(weight, bias, uses)
    return lambda inputs: _Use.apply(inputs, link, uses)


class Linear(nn.Linear):
    """nn.Linear in the input's type. While `fixed`, it keeps its weight cast and packed.

    torch does not see a change through `.data` or by a fused optimizer, so evaluation mode alone
    is no reason to keep anything.
    """

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        super().__init__(in_features, out_features, bias)
        self.int8 = False
        self.fix(False)

    def reset_parameters(self) -> None:
        nn.init.xavier_uniform_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def fix(self, fixed: bool = True) -> None:
        """Promise that the weights will not be changed behind torch's back, or take that back."""
        self.fixed = fixed
        self._kept: dict[tuple[Any, ...], Product] = {}

    def make_generation_fast_(self, **_: Any) -> None:
        """fairseq calls this on the parts of a model that will never train again."""
        self.fix()

    def train(self, mode: bool = True) -> "Linear":
        if mode:
            self.fix(False)
        return super().train(mode)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_kept": {}}  # packed weights can be neither copied nor pickled

    def bind(self, dtype: torch.dtype) -> Product:
        """This map as a function of [rows, in_features], to be called any number of times."""
        if self.training or torch.is_grad_enabled():
            return reusable_product(self.weight, self.bias, dtype)
        prepare = int8_product if self.int8 else reusable_product
        if not self.fixed:
            return prepare(self.weight, self.bias, dtype)
        key = (dtype, self.int8, _stamp(self.weight), _stamp(self.bias))
        product = self._kept.get(key)
        if product is None:
            product = prepare(self.weight, self.bias, dtype)
            self._kept = {key: product}
        return product

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self.bind(inputs.dtype)(inputs.reshape(-1, self.in_features))
        return outputs.view(*inputs.shape[:-1], self.out_features)


def _stamp(weight: Tensor | None) -> tuple[int, int] | None:
    return None if weight is None else (weight.data_ptr(), weight._version)


def fix_weights(model: nn.Module) -> list[Linear]:
    """Fix every Linear of a model, and return those that were not fixed before."""
    loose = [each for each in model.modules() if isinstance(each, Linear) and not each.fixed]
    for layer in loose:
        layer.fix()
    return loose


@contextmanager
def fixed_weights(model: nn.Module) -> Iterator[None]:
    """For a search in the middle of training."""
    loose = fix_weights(model)
    try:
        yield
    finally:
        for layer in loose:
            layer.fix(False)
