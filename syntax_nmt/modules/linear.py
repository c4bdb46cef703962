"""Linear maps that keep fp32 weights, compute in their input's type, and suit recurrent loops."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.kernels.int8 import int8_product
from syntax_nmt.kernels.products import Product
from syntax_nmt.kernels.reuse import reusable_product


class Linear(nn.Linear):
    """nn.Linear in the input's type. While `fixed` on a CPU, it keeps its weight cast and packed.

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

    def bind(self, dtype: torch.dtype, *beside: "Linear") -> Product:
        """This map as a function of [rows, in_features], to be called any number of times.

        The outputs of the maps `beside` it follow its own, from the same product.
        """
        layers = (self, *beside)
        if self.training or torch.is_grad_enabled() or not self.weight.is_cpu:
            return reusable_product(*_joined(layers), dtype)
        prepare = int8_product if self.int8 else reusable_product
        if not self.fixed:
            return prepare(*_joined(layers), dtype)
        key = (dtype, self.int8, *[(_stamp(each.weight), _stamp(each.bias)) for each in layers])
        product = self._kept.get(key)
        if product is None:
            product = prepare(*_joined(layers), dtype)
            self._kept = {key: product}
        return product

    def forward(self, inputs: Tensor, *beside: "Linear") -> Tensor:
        if not (inputs.is_cpu or beside) and inputs.dtype == self.weight.dtype:
            return F.linear(inputs, self.weight, self.bias)
        outputs = self.bind(inputs.dtype, *beside)(inputs.reshape(-1, self.in_features))
        return outputs.view(*inputs.shape[:-1], outputs.size(1))


def _joined(layers: tuple[Linear, ...]) -> tuple[Tensor, Tensor | None]:
    if len(layers) == 1:
        return layers[0].weight, layers[0].bias
    return torch.cat([each.weight for each in layers]), torch.cat([each.bias for each in layers])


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
