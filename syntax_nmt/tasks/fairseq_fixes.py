"""Workarounds for faults and unsafe defaults in fairseq, each with its reason."""

import argparse
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq import checkpoint_utils, optim, trainer
from fairseq.file_io import PathManager
from fairseq.logging import metrics
from fairseq.nan_detector import NanDetector
from fairseq.optim import AMPOptimizer
from omegaconf import DictConfig

from syntax_nmt.errors import InputError
from syntax_nmt.models.base import SyntaxModel


def command_config(task_config: Any) -> DictConfig | None:
    """The whole configuration of the running command. fairseq hands a task only its own part."""
    root = task_config._get_parent() if isinstance(task_config, DictConfig) else None
    return root if isinstance(root, DictConfig) and "common_eval" in root else None


def _stock_checkpoint_types() -> list[Any]:
    """Stock checkpoints hold an argparse.Namespace, and with --eval-bleu numpy counts.

    Both are plain data, which torch's `weights_only` loader refuses until it is told so.
    """
    array_builder = np.empty(0).__reduce__()[0]
    scalar_builder = np.int64(0).__reduce__()[0]
    number_types = [type(np.dtype(kind)) for kind in (np.int64, np.float64)]
    return [argparse.Namespace, array_builder, scalar_builder, np.ndarray, np.dtype, *number_types]


def allow_stock_checkpoints() -> None:
    """For the whole process, since fairseq loads them itself."""
    torch.serialization.add_safe_globals(_stock_checkpoint_types())


def stock_checkpoints_allowed() -> AbstractContextManager[None]:
    """For one load. torch's context would also take away what was allowed before it."""
    allowed = torch.serialization.get_safe_globals()
    new = [each for each in _stock_checkpoint_types() if each not in allowed]
    return torch.serialization.safe_globals(new)


class _NamedAfterItsOptimizer(AMPOptimizer):
    def __init__(self, cfg: DictConfig, params: Any, optimizer: Any) -> None:
        super().__init__(cfg, params, optimizer)
        self.__class__ = type(type(optimizer).__name__, (AMPOptimizer,), {})


def scale_the_loss(command: DictConfig) -> None:
    """Turn on --amp, such that the run also resumes on a machine that needs no scaling.

    fairseq refuses a checkpoint whose optimizer has another name, though the state is the same.
    """
    command.common.amp = True
    optim.AMPOptimizer = _NamedAfterItsOptimizer


def step_unscaled_once(optimizer: Any) -> None:
    """--amp unscales the gradients under one name for the optimizer, and steps under another.

    torch's scaler then takes them for new ones, and divides them by the loss scale again.
    """
    if isinstance(optimizer, AMPOptimizer):
        optimizer.scaler.step(optimizer.optimizer)
        optimizer.scaler.update()
    else:
        optimizer.step()


class _AtomicCopies(PathManager):
    @staticmethod
    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        if PathManager.path_requires_pathmanager(dst_path):  # remote storage has no renaming
            return PathManager.copy(src_path, dst_path, overwrite)
        copied = PathManager.copy(src_path, f"{dst_path}.tmp", overwrite=True)
        return bool(copied and Path(f"{dst_path}.tmp").replace(dst_path))


def copy_checkpoints_atomically() -> None:
    """fairseq copies over checkpoint_last.pt in place, so a kill leaves nothing to resume from."""
    checkpoint_utils.PathManager = _AtomicCopies


def _nan_detector(model: torch.nn.Module) -> NanDetector:
    if not isinstance(model, SyntaxModel):
        return NanDetector(model)
    raise InputError(
        "Training has diverged: the gradients are no longer numbers. Lower --lr, or add "
        "--clip-norm 1 or --warmup-updates, and start afresh or from an earlier checkpoint."
    )


def report_divergence() -> None:
    """fairseq looks for the first NaN with hooks that fail on modules that return records."""
    trainer.NanDetector = _nan_detector


def load_checkpoints_on_every_rank(command: DictConfig) -> None:
    """Otherwise rank 0 broadcasts a pickle, which `weights_only` refuses on the other ranks."""
    if command.distributed_training.distributed_world_size > 1:
        command.checkpoint.load_checkpoint_on_all_dp_ranks = True


def refuse_moving_average(command: DictConfig, model: torch.nn.Module) -> None:
    """--store-ema multiplies every buffer by its decay, and fails on the table of labels."""
    whole_numbers = any(not buffer.is_floating_point() for buffer in model.buffers())
    if command.ema.store_ema and whole_numbers:
        raise InputError(
            "--store-ema cannot average a model with a graph. Keep some checkpoints "
            "(--keep-last-epochs) and give them to `syntax-nmt average`."
        )


def keep_bleu_meters_loadable() -> None:
    """--eval-bleu sums numpy arrays in meters that are saved, and `weights_only` refuses numpy."""
    for aggregator in metrics.get_active_aggregators():
        for name in ("_bleu_counts", "_bleu_totals", "_bleu_sys_len", "_bleu_ref_len"):
            meter = aggregator.get(name)
            if meter is not None:
                meter.val, meter.sum = torch.as_tensor(meter.val), torch.as_tensor(meter.sum)
