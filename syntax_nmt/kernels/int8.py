"""Matrix products in 8-bit integers, for inference on a CPU."""

import torch
from torch import Tensor

from syntax_nmt.kernels.precision import has_vnni
from syntax_nmt.kernels.products import Product, packed_product

MIN_OUTPUTS = 512  # for a narrower layer, rounding its input costs more than it saves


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

    def product(inputs: Tensor) -> Tensor:
        steps = inputs.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(126)
        # oneDNN's fast kernels want unsigned inputs, so zero sits in the middle of a byte.
        levels = (inputs / steps).round_().add_(128).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, packed, scales, zero_points, None, 1.0, 0, dtype, "none", [], ""
        )
        return torch.addcmul(shift, outputs, steps, out=outputs)

    return product
