"""Tuning of the C allocator for a process whose job is to run a model."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. By default each big tensor is mapped and faulted in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        for parameter in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(parameter, 2**30)
