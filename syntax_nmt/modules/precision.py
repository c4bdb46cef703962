"""Which floating-point type the arithmetic runs in."""

import torch


def has_native_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies bf16 itself. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The type that "auto", "fp32", "bf16" or "fp16" stands for on this device."""
    if precision == "auto":
        return torch.bfloat16 if has_native_bf16(device) else torch.float32
    return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]
