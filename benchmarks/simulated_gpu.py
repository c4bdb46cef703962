"""Running the code for GPUs on a CPU, and counting the kernels that it would launch."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

_FREE = (
    "empty",
    "new_empty",
    "_unsafe_view",
    "detach",
    "unsafe_",
    "resize_",
    "set_",
    "is_",
    "sym_",
)
_WAITING = ("_local_scalar_dense", "nonzero", "_unique2", "masked_select", "bincount", "to_host")


def _cell(input_gates: Tensor, hidden_gates: Tensor, cell: Tensor, *_: Any) -> tuple[Tensor, ...]:
    gates = (input_gates + hidden_gates).view(len(cell), 4, -1)
    opened = gates.sigmoid()
    opened[:, 2] = gates[:, 2].tanh()
    admit, forget, candidate, emit = opened.unbind(1)
    cell = forget * cell + admit * candidate
    return emit * cell.tanh(), cell, opened.flatten(1)


def _cell_gradients(
    of_hidden: Tensor | None, of_cell: Tensor | None, *saved: Any
) -> tuple[Tensor | None, ...]:
    before, after, opened, _ = saved
    admit, forget, candidate, emit = opened.chunk(4, 1)
    of_hidden, of_cell = (torch.zeros_like(after) if x is None else x for x in (of_hidden, of_cell))
    of_cell = of_cell + of_hidden * emit * (1 - after.tanh() ** 2)
    of_gates = [
        of_cell * candidate * admit * (1 - admit),
        of_cell * before * forget * (1 - forget),
        of_cell * admit * (1 - candidate**2),
        of_hidden * after.tanh() * emit * (1 - emit),
    ]
    return torch.cat(of_gates, 1), of_cell * forget, None


def _lstm_cell(
    inputs: Tensor, carry: tuple[Tensor, Tensor], *weights: Tensor
) -> tuple[Tensor, ...]:
    """As on CUDA: two products and one kernel."""
    gates = F.linear(inputs, weights[0], weights[2]), F.linear(carry[0], weights[1], weights[3])
    return torch.ops.aten._thnn_fused_lstm_cell(*gates, carry[1])[:2]


def _dropout(
    inputs: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    return torch.native_dropout(inputs, p, True)[0] if training and p else inputs


@contextmanager
def simulated_gpu() -> Iterator[None]:
    """Every tensor claims to be on a GPU, and the kernels that only CUDA has get CPU twins."""
    with ExitStack() as stack:
        library = stack.enter_context(torch.library._scoped_library("aten", "IMPL"))
        library.impl("_thnn_fused_lstm_cell", _cell, "CPU")
        library.impl("_thnn_fused_lstm_cell_backward_impl", _cell_gradients, "CPU")
        stack.enter_context(torch.backends.mkldnn.flags(False, None, None, None))
        for owner, name, value in (
            (Tensor, "is_cuda", True),
            (Tensor, "is_cpu", False),
            (F, "dropout", _dropout),
            (torch._VF, "lstm_cell", _lstm_cell),
        ):
            stack.enter_context(patch.object(owner, name, value))
        yield


class _WholeLayer(torch.autograd.Function):
    """One operation each way and meaningless values, for cuDNN's LSTM, which both sides call."""

    @staticmethod
    def forward(ctx: Any, width: int, inputs: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
        ctx.save_for_backward(inputs, *rest)
        return inputs.new_zeros(*inputs.shape[:-1], width), rest[0].detach(), rest[1].detach()

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> tuple[Tensor | None, ...]:
        return None, *torch._foreach_mul(ctx.saved_tensors, 0)


def _whole_layer(inputs: Tensor, *more: Any) -> tuple[Tensor, ...]:
    packed = isinstance(more[0], Tensor)
    (hidden, cell), weights, both_ways = more[packed], more[packed + 1], more[packed + 6]
    return _WholeLayer.apply(hidden.size(2) * (1 + both_ways), inputs, hidden, cell, *weights)


@contextmanager
def opaque_lstm_layers() -> Iterator[None]:
    with patch.object(torch, "lstm", _whole_layer), patch.object(torch._VF, "lstm", _whole_layer):
        yield


class Launches(TorchDispatchMode):
    """Counts the operations that are not views, with the copies to and from the host."""

    def __init__(self) -> None:
        super().__init__()
        self.operations: Counter[str] = Counter()
        self.waits = 0  # for a result, by the host

    def _count(self, name: str, waits: bool = False) -> None:
        self.operations[name] += 1
        self.waits += waits or name in _WAITING

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = op.__name__.split(".")[0]
        if name == "lift_fresh" or not (
            op.is_view or name.startswith(_FREE) or "profiler" in str(op)
        ):
            indices = args[1] if name in ("index", "index_put_") else ()
            self._count(name, any(x is not None and x.dtype == torch.bool for x in indices))
        return op(*args, **(kwargs or {}))

    @contextmanager
    def counting(self) -> Iterator[None]:
        as_array = Tensor.numpy

        def to_host(tensor: Tensor, **options: Any) -> Any:
            self._count("to_host")
            return as_array(tensor, **options)

        # Under inference_mode, composite operations would arrive whole.
        with (
            patch.object(torch, "inference_mode", _no_grad),
            patch.object(Tensor, "numpy", to_host),
            self,
        ):
            yield


def _no_grad(mode: bool = True) -> Any:
    return torch.set_grad_enabled(torch.is_grad_enabled() and not mode)
