"""What fairseq-train is about to start from, and whether its learning rate can train anything."""

import argparse
import logging
import uuid
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from syntax_nmt.errors import InputError
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.models.syntax_transformer import SyntaxTransformerModel
from syntax_nmt.tasks.checkpoint import Checkpoint
from syntax_nmt.tasks.fairseq_fixes import refuse_moving_average
from syntax_nmt.text.pipeline import Pipeline

logger = logging.getLogger(__name__)

DEFAULT_RATE = 0.25  # fairseq's, which is meant for SGD
ADAPTIVE_OPTIMIZERS = ("adam", "fused_adam", "adamax", "muon")
LAST = "checkpoint_last.pt"


def begin(command: DictConfig, model: SyntaxModel, data: Path, pipeline: Pipeline) -> str:
    """Refuse a run that cannot work, or return its name."""
    refuse_default_rate(command)
    refuse_moving_average(command, model)
    start = Start.find(command.checkpoint)
    if start.checkpoint is not None:
        start.checkpoint.check_fits(data, pipeline)
        check_options(start.checkpoint, model)
    end_with_schedule(command, start.updates)
    return start.run


@dataclass(frozen=True)
class Start:
    checkpoint: Checkpoint | None
    run: str  # see Checkpoint.run
    updates: int  # done so far, as the schedule will count them

    @classmethod
    def find(cls, options: DictConfig) -> "Start":
        """Choose as fairseq's `load_checkpoint` will, which shows a task nothing that it loads."""
        suffix = f"{options.checkpoint_suffix or ''}.pt"
        path, fine_tunes = Path(options.restore_file.replace(".pt", suffix)), False
        if options.restore_file == LAST:
            path = options.save_dir / path
            if not path.exists() and options.get("continue_once"):
                path = Path(options.continue_once)
            elif not path.exists() and options.finetune_from_model:
                path, fine_tunes = Path(options.finetune_from_model), True
        elif not path.is_file() and Path(options.save_dir, LAST).exists():
            # fairseq would start afresh, and overwrite the checkpoints that are there.
            raise InputError(f"--restore-file {path} does not exist.")
        new_run = uuid.uuid4().hex
        if not path.is_file():
            return cls(None, new_run, 0)
        checkpoint = Checkpoint.load(path)
        resets = fine_tunes or options.reset_optimizer
        at_home = path.resolve().parent == Path(options.save_dir).resolve()
        goes_on = not resets or (at_home and not fine_tunes)
        counts_on = not resets and "last_optimizer_state" in checkpoint.state
        return cls(
            checkpoint,
            checkpoint.run if goes_on and checkpoint.run else new_run,
            checkpoint.state["optimizer_history"][-1]["num_updates"] if counts_on else 0,
        )


def check_options(checkpoint: Checkpoint, model: SyntaxModel) -> None:
    """fairseq passes a model the weights that it starts from, but not their options."""
    saved = checkpoint.options("model")
    if isinstance(model, SyntaxTransformerModel):
        model.check_stock_options(argparse.Namespace(**saved))
    for name in ("encoder_attention_heads", "decoder_attention_heads"):  # no shape shows them
        if name in saved and getattr(model.cfg, name, saved[name]) != saved[name]:
            raise InputError(
                f"{checkpoint.path} has --{name.replace('_', '-')} {saved[name]}. "
                "Give the flags that it was trained with."
            )
    if saved.get("word_table", False) != getattr(model.cfg, "word_table", False):
        raise InputError(
            f"{checkpoint.path} was trained {'with' if saved.get('word_table') else 'without'} "
            "--word-table. Give the flags that it was trained with."
        )
    learnt_from = saved.get("state_fingerprint")
    if model.cfg.word_states and learnt_from and learnt_from != model.cfg.state_fingerprint:
        raise InputError(
            f"{checkpoint.path} learnt from another encoder's word states than this data has. "
            "Run `syntax-nmt add-states` with the encoder that it learnt from."
        )


def refuse_default_rate(command: DictConfig) -> None:
    optimizer = getattr(command.optimizer, "_name", None)
    reads_rate = getattr(command.lr_scheduler, "_name", None) != "manual"
    if (
        optimizer in ADAPTIVE_OPTIMIZERS
        and reads_rate
        and command.optimization.lr == [DEFAULT_RATE]
    ):
        raise InputError(
            f"The learning rate is {DEFAULT_RATE}, fairseq's default, at which this optimizer "
            "ruins a model. Give --lr: about 0.001 for Adam, or 0.004 for Muon."
        )


def end_with_schedule(command: DictConfig, updates: int) -> None:
    """fairseq goes on after a decay has reached zero, and takes a step after --max-update."""
    limits, schedule = command.optimization, command.lr_scheduler
    if 0 < limits.max_update <= updates:
        logger.info("This run has done its %d updates. Raise --max-update to go on.", updates)
        limits.max_epoch = -1
        return
    if getattr(schedule, "_name", None) != "polynomial_decay" or schedule.end_learning_rate > 0:
        return
    end = int(schedule.total_num_update)
    if 0 < end <= updates:
        raise InputError(
            f"The learning rate reached 0 at update {end}, so more training would change nothing. "
            "Raise --total-num-update too, or start a new schedule with --finetune-from-model "
            "and another --save-dir."
        )
    if 0 < end < (limits.max_update or float("inf")):
        logger.warning("Training will stop at update %d, where the learning rate reaches 0.", end)
        limits.max_update = end
