"""Matrix products, each through the fastest kernel that torch has for the device and type."""

import os
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from syntax_nmt.modules.precision import has_native_bf16

Product = Callable[[Tensor], Tensor]

# oneDNN and torch each keep 1,024 compiled kernels, of half a megabyte and one shape each. Batches
# keep changing shape, so the caches would fill with a gigabyte that takes 0.2 ms a piece to remake.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
os.environ.setdefault("LRU_CACHE_CAPACITY", "128")


def _onednn_takes(matrix: Tensor) -> bool:
    if matrix.device.type != "cpu" or matrix.dim() != 2 or not torch.backends.mkldnn.is_available():
        return False
    if matrix.dtype == torch.bfloat16:
        return has_native_bf16(matrix.device)
    return matrix.dtype == torch.float32


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """inputs @ weight.T + bias, outside autograd. A batch of weights takes no bias.

    torch sends fp32 products to MKL, which runs at under half of oneDNN's speed on AMD cores.
    """
    if weight.dtype == torch.float32 and _onednn_takes(weight):
        return _onednn_linear(inputs, weight, bias)
    return inputs @ weight.mT if bias is None else F.linear(inputs, weight, bias)


def _weighted_sums(tables: Tensor) -> Product:
    """weights [batch, rows, items] -> weights @ tables [batch, items, dim]."""
    batch, items, dim = tables.shape
    if not tables.is_cpu:
        return lambda weights: weights @ tables
    flat = tables.reshape(-1, dim).contiguous()
    members = torch.arange(batch * items, device=tables.device)

    def product(weights: Tensor) -> Tensor:
        if weights.size(1) > 1:
            return weights @ tables
        # With one row each, a batched product spends two thirds of its time laying the tables out.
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
        return lambda inputs: linear(inputs, weight, bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 128)
    return lambda inputs: _onednn_linear(inputs, packed, bias)


def int8_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    """`packed_product` in 8-bit integers, for inference on a CPU.

    Each output unit and each input row has its own scale, so no row depends on its batch.
    """
    # Without VNNI instructions, sums of two full-range products overflow 16 bits.
    largest = 127 if torch.cpu._is_vnni_supported() else 63
    scales = weight.abs().amax(1).clamp(min=1e-12) / largest
    integers = (weight / scales[:, None]).round().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(integers, [128, weight.size(1)])
    zero_points = torch.zeros_like(scales, dtype=torch.long)
    shift = (weight.new_zeros(len(weight)) if bias is None else bias).to(dtype)

    def product(inputs: Tensor) -> Tensor:
        steps = inputs.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(126)
        # oneDNN's fast kernels want unsigned inputs, so zero sits in the middle of a byte.
        levels = (inputs / steps).round_().add_(128).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, packed, scales, zero_points, None, 1.0, 0, dtype, "none", [], ""
        )
        return torch.addcmul(shift, outputs, steps, out=outputs)

    return product
