"""The three ways in which functions are compiled.

numba renews a cached kernel only when the kernel's own file changes. After editing a function
that it calls from another file, delete the `.nbi` files under `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# Makes a 32-bit field a plain integer. numba would compile a function once for each mix of the two.
wide: Callable[[Any], int] = cast(Any, np.int64)


def kernel(function: Function) -> Function:
    """Called from Python: cached on disk, and free of the GIL so that threads use every core."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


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


def vector_step(function: Function) -> Function:
    """A step whose sums may be reordered, so that its loops run on vector registers."""
    return cast(Function, numba.njit(fastmath={"reassoc", "contract"}, **_STEP)(function))
