"""Matrix products, each through the fastest kernel that torch has for the device and type."""

import platform
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from syntax_nmt.kernels.precision import has_native_bf16, has_onednn

Product = Callable[[Tensor], Tensor]


@cache
def _is_amd() -> bool:
    """torch gives fp32 products to MKL: the faster on Intel's cores, half as fast on AMD's."""
    cpuinfo = Path("/proc/cpuinfo")
    return "AuthenticAMD" in (cpuinfo.read_text() if cpuinfo.exists() else platform.processor())


def _onednn_takes(matrix: Tensor) -> bool:
    if not matrix.is_cpu or matrix.dim() != 2:
        return False
    if matrix.dtype == torch.bfloat16:
        return has_native_bf16(matrix.device)
    return matrix.dtype == torch.float32 and _is_amd() and has_onednn()


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """inputs @ weight.T + bias, outside autograd. A batch of weights takes no bias."""
    if weight.dtype == torch.float32 and _onednn_takes(weight):
        return _onednn_linear(inputs, weight, bias)
    return inputs @ weight.mT if bias is None else F.linear(inputs, weight, bias)


def _weighted_sums(tables: Tensor) -> Product:
    """weights [batch, rows, items] -> weights @ tables [batch, items, dim]."""
    batch, items, dim = tables.shape
    if tables.dtype == torch.float32:
        return lambda weights: weights @ tables
    flat = tables.reshape(-1, dim).contiguous()
    members = torch.arange(batch * items, device=tables.device)

    def product(weights: Tensor) -> Tensor:
        if weights.size(1) > 1:
            return weights @ tables
        # With one row each, oneDNN spends two thirds of its time laying the tables out.
        starts, shares = members[::items].contiguous(), weights.flatten()
        return F.embedding_bag(members, flat, starts, mode="sum", per_sample_weights=shares)[
            :, None
        ]

    return product


def packed_product(weight: Tensor, bias: Tensor | None = None) -> Product:
    """x -> x @ weight.T + bias, outside autograd, with the weight laid out once for many calls.

    weight is [out, in] with x [rows, in], or [batch, out, in] with x [batch, rows, in] and no bias.
    """
    if weight.dim() == 3:
        return _weighted_sums(weight.mT)
    if not _onednn_takes(weight):
        columns = weight.mT.contiguous().mT if weight.is_cpu else weight  # suits few rows
        return lambda inputs: F.linear(inputs, columns, bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 128)
    return lambda inputs: _onednn_linear(inputs, packed, bias)
