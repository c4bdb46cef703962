"""Settings for a whole process whose job is to run a model. Only commands apply them."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MOST_MAPPINGS = -1, -4  # mallopt's names for them


def limit_kernel_caches() -> None:
    """Call it before the first matrix product."""
    # oneDNN and torch each keep 1,024 compiled kernels, of half a megabyte and one shape each.
    # Batches keep changing shape, so a gigabyte would fill with what takes 0.2 ms to remake.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "128")


def tune_process() -> None:
    """That, and the reuse of freed memory: by default each big tensor is faulted in anew."""
    limit_kernel_caches()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_MOST_MAPPINGS, 0)
        ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 2**30)
