"""Matrix products in 8-bit integers, for inference on a CPU."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np
import torch
from torch import Tensor

from syntax_nmt.kernels.precision import has_vnni
from syntax_nmt.kernels.products import Product, packed_product

MIN_OUTPUTS = 512  # for a narrower layer, rounding its input costs more than it saves
_ZERO = 128  # oneDNN's fast kernels want unsigned inputs, so zero sits in the middle of a byte


def _round_rows(rows: np.ndarray, levels: np.ndarray, steps: np.ndarray) -> None:
    """Fill `levels` and `steps` such that each row is about step * (level - _ZERO)."""
    # Floats without their sign are ordered as their bits are, and integer maxima vectorise.
    bits, largest = rows.view(np.int32), steps.view(np.int32)
    for row in range(len(rows)):
        most = np.int32(0)
        for column in range(rows.shape[1]):
            most = max(most, bits[row, column] & np.int32(0x7FFFFFFF))
        largest[row, 0] = most
        steps[row, 0] = max(steps[row, 0], 1e-12) / 126
        scale, middle = np.float32(1 / steps[row, 0]), np.float32(_ZERO + 0.5)
        for column in range(rows.shape[1]):
            levels[row, column] = np.int32(rows[row, column] * scale + middle)


@cache
def _compiled_rounding() -> Callable[..., None]:
    """In torch it takes six passes, and as long as the product."""
    import numba

    compiled = numba.njit(_round_rows, nogil=True)
    with suppress(RuntimeError):  # no folder can be written
        compiled.enable_caching()
    return compiled


def int8_product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    """`packed_product` for inputs of `dtype`.

    Each output unit and each input row has its own scale, so no row depends on its batch.
    """
    if len(weight) < MIN_OUTPUTS:
        return packed_product(weight.to(dtype), None if bias is None else bias.to(dtype))
    # Without VNNI instructions, sums of two full-range products overflow 16 bits.
    scales = weight.abs().amax(1).clamp(min=1e-12) / (127 if has_vnni() else 63)
    integers = (weight / scales[:, None]).round().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(integers, [128, weight.size(1)])
    zero_points = torch.zeros_like(scales, dtype=torch.long)
    shift = (weight.new_zeros(len(weight)) if bias is None else bias).to(dtype)
    round_rows = _compiled_rounding()

    def product(inputs: Tensor) -> Tensor:
        levels, steps = torch.empty(inputs.shape, dtype=torch.uint8), torch.empty(len(inputs), 1)
        round_rows(inputs.float().contiguous().numpy(), levels.numpy(), steps.numpy())
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO, packed, scales, zero_points, None, 1.0, 0, dtype, "none", [], ""
        )
        return outputs.mul_(steps.to(dtype)).add_(shift)

    return product
