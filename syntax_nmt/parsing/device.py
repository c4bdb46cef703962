"""Where a model runs."""

import re

import torch

from syntax_nmt.errors import InputError


def choose_device(name: str) -> torch.device:
    """The device that "auto", "cpu" or "cuda" stands for."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise InputError(f'The device is auto, cpu, cuda or cuda:N, not "{name}".')
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device here. Use --device cpu.")
    return torch.device(name)
