"""Averaging the checkpoints of one run."""

import io
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file
from syntax_nmt.tasks.checkpoint import Checkpoint


def load_run(paths: Sequence[Path]) -> list[Checkpoint]:
    """Checkpoints of one of our models, which can be averaged."""
    first, *others = checkpoints = [Checkpoint.load(path) for path in paths]
    for checkpoint in checkpoints:
        if "graph_mode" not in checkpoint.options("model"):
            raise InputError(
                f"{checkpoint.path} was not trained with one of syntax_nmt's architectures."
            )
    for one, other in combinations(checkpoints, 2):
        if not one.shares_run_with(other):
            raise InputError(
                f"{other.path} and {one.path} come from different runs, so their weights cannot "
                "be averaged. fairseq-generate takes them as an ensemble: --path A:B."
            )
    for other in others:
        if not _same_model(first, other):
            raise InputError(
                f"{other.path} and {first.path} are not checkpoints of one model, "
                "so their weights cannot be averaged."
            )
    return checkpoints


def mean_weights(checkpoints: Sequence[Checkpoint]) -> dict[str, Tensor]:
    """Whole numbers, such as the table of labels, are the same in all."""
    weights = dict(checkpoints[0].weights)
    for name, weight in weights.items():
        if weight.is_floating_point():
            weights[name] = torch.stack([each.weights[name].float() for each in checkpoints]).mean(
                0
            )
    return weights


def _same_model(first: Checkpoint, other: Checkpoint) -> bool:
    ours, theirs = first.options("model"), other.options("model")
    # A run that an upgrade interrupted has more options in its later checkpoints.
    options = [name for name in ours.keys() & theirs.keys() if "dropout" not in name]

    def layout(checkpoint: Checkpoint) -> dict[str, Any]:
        return {
            name: weight.shape if weight.is_floating_point() else weight.tolist()
            for name, weight in checkpoint.weights.items()
            if ".word_table." not in name  # it grows with each new shard of the data
        }

    return all(ours[name] == theirs[name] for name in options) and layout(first) == layout(other)


def average(paths: Sequence[Path], destination: Path) -> None:
    """Write a checkpoint with the mean of these weights, for fairseq's own commands."""
    with atomic_file(destination, "wb") as stream:
        checkpoints = load_run(paths)
        recorded = next((each for each in checkpoints if each.run), checkpoints[0])
        state = recorded.state | {"model": mean_weights(checkpoints)}
        state.pop("last_optimizer_state", None)
        content = io.BytesIO()  # torch would hide a full disk behind an error of its own
        torch.save(state, content)
        stream.write(content.getbuffer())
