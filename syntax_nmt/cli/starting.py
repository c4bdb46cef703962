"""Readying a command's process to run models. The Python API leaves a process as it is."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from syntax_nmt.kernels.process import tune_process


@contextmanager
def loading_models() -> Iterator[None]:
    """Imports make a million lasting objects, and each search of those for garbage is slow."""
    tune_process()
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
