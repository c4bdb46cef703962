"""The ways in which functions are compiled."""

import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# Makes a 32-bit field a plain integer. numba would compile a function once for each mix of the two.
wide: Callable[[Any], int] = cast(Any, np.int64)

# numba renews a cached kernel only when the kernel's own file changes. So its name in the cache
# gets a checksum of the files from which it takes functions and constants: its folder's, and these.
_SHARED = ("chart/*.py", "grammars/tables.py", "grammars/transduction.py")


@cache
def _checksum(folder: str) -> int:
    root, patterns = Path(__file__).parents[1], (*_SHARED, f"{folder}/*.py")
    paths = sorted(path for pattern in patterns for path in root.glob(pattern))
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


def kernel(function: Function) -> Function:
    """Called from Python: cached on disk, and free of the GIL so that threads use every core."""
    function.__qualname__ += f"_{_checksum(function.__module__.split('.')[-2]):08x}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # neither the package's folder nor a home folder can be written
        _report_no_cache()
    return cast(Function, compiled)


@cache
def _report_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "no folder for compiled code can be written, so every run compiles anew. "
        "Set NUMBA_CACHE_DIR to a folder of yours to save that time."
    )


# Steps must neither allocate nor return an array, since they do without numba's reference
# counting. That would touch every array of a record at every call, and cost more than the work.
_STEP: dict[str, Any] = {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}


def step(function: Function) -> Function:
    """Called from compiled code only, and inlined there."""
    return cast(Function, numba.njit(forceinline=True, **_STEP)(function))


def subroutine(function: Function) -> Function:
    """A step that is too long, or too seldom needed, to be copied into each of its callers."""
    return cast(Function, numba.njit(**_STEP)(function))


def vector_step(function: Function) -> Function:
    """A step whose sums may be reordered, so that its loops run on vector registers."""
    return cast(Function, numba.njit(fastmath={"reassoc", "contract"}, **_STEP)(function))
