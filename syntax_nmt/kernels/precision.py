"""Which floating-point type the arithmetic runs in."""

import os
import re

import torch

from syntax_nmt.errors import InputError

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_WITH_BF16 = "ALL|DEFAULT|BF16|FP16|AMX|AVX10"  # among oneDNN's names for instruction sets


def has_onednn() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)


def _onednn_may_use(instructions: str) -> bool:
    """The environment can hold it below what the processor has."""
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    return has_onednn() and bool(re.search(instructions, limit.upper()))


def has_native_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies bf16 itself. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    on_cpu = device.type == "cpu"
    return on_cpu and torch.cpu._is_avx512_bf16_supported() and _onednn_may_use(_WITH_BF16)


def has_vnni() -> bool:
    """Whether the CPU adds up products of bytes in 32 bits."""
    return torch.cpu._is_vnni_supported() and _onednn_may_use(f"VNNI|{_WITH_BF16}")


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The type under "auto", "fp32", "bf16", "fp16" or "int8". "auto" keeps the range of fp32."""
    if precision == "int8" and not (device.type == "cpu" and has_onednn()):
        raise InputError("--precision int8 is for CPUs, and a torch with oneDNN. Leave it out.")
    if precision in _TYPES:
        return _TYPES[precision]
    return torch.bfloat16 if has_native_bf16(device) else torch.float32


def translation_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The same for our own models, whose numbers also fit fp16. A pretrained T5's do not."""
    dtype = compute_dtype(precision, device)
    if precision == "auto" and dtype == torch.float32 and device.type == "cuda":
        has_tensor_cores = torch.cuda.get_device_capability(device) >= (7, 0)
        return torch.float16 if has_tensor_cores else dtype
    return dtype
