"""How fast this machine is just now, from two short probes.

Each constant is a rate on one core of an AMD EPYC with AVX512-BF16.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

from syntax_nmt.kernels.precision import compute_dtype
from syntax_nmt.multitext.workers import available_cores
from syntax_nmt.parsing.device import choose_device

_PROBE_SECONDS = 0.4
_LOOPS, _PRODUCTS = 2200.0, 1550.0  # a second
_GRAMMAR_LEARNS = 13_000.0  # words of both sides a second
_ALIGNS = 30_000.0  # the same
_GRAMMAR_TRANSLATES = 1500.0  # source words a second
_NETWORK_LEARNS = 7500.0  # target subwords a second, at the recipe's width
# Only a part of a step is products, so it gains less than they do from more cores or a GPU.
_PRODUCTS_SHARE, _MOST_GAIN = 0.7, 12.0


@dataclass(frozen=True)
class Speed:
    """Relative to that core."""

    python: float = 1.0
    torch: float = 1.0
    cores: int = 1

    @classmethod
    def measure(cls) -> "Speed":
        device = choose_device("auto")
        dtype = compute_dtype("auto", device)
        states, weights = (torch.ones(n, 256, dtype=dtype, device=device) for n in (1024, 512))
        products = _rate(lambda: (states @ weights.T)[0, 0].item()) / _PRODUCTS
        loops = _rate(lambda: sorted({str(number): number for number in range(5000)})) / _LOOPS
        gain = products if products < 1 else min(products**_PRODUCTS_SHARE, _MOST_GAIN)
        return cls(loops, _MOST_GAIN if device.type == "cuda" else gain, available_cores())

    @property
    def grammar_learns(self) -> float:
        return _GRAMMAR_LEARNS * self.python

    @property
    def aligns(self) -> float:
        return _ALIGNS * self.python

    @property
    def grammar_translates(self) -> float:
        """Its threads share the interpreter for a part of their work."""
        return _GRAMMAR_TRANSLATES * self.python * min(self.cores, 4) ** 0.5

    @property
    def network_learns(self) -> float:
        return _NETWORK_LEARNS * self.torch

    @property
    def network_translates(self) -> float:
        """Target subwords a second, with a beam of 5 and reading the grammar's candidates."""
        return self.network_learns / 4


def _rate(work: Callable[[], object]) -> float:
    work()
    start, times = time.monotonic(), 0
    while (taken := time.monotonic() - start) < _PROBE_SECONDS:
        work()
        times += 1
    return times / taken
