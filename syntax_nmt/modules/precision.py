"""Which floating-point type the arithmetic runs in."""

import torch

from syntax_nmt.errors import InputError


def has_native_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies bf16 itself. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The type of the activations under "auto", "fp32", "bf16", "fp16" or "int8"."""
    if precision == "int8" and device.type != "cpu":
        raise InputError("--precision int8 is for CPUs. Leave it out, or run on the CPU.")
    if precision in ("auto", "int8"):
        return torch.bfloat16 if has_native_bf16(device) else torch.float32
    return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]
