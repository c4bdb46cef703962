"""`--lr-scheduler clock`: a learning rate that reaches zero when the time is up."""

import math
from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from fairseq.trainer import Trainer
from omegaconf import II

from syntax_nmt.errors import InputError
from syntax_nmt.models.config import option

_LONGEST_WARMUP = 0.2  # of the run, for one that turns out to have few updates


@dataclass
class ClockConfig(FairseqDataclass):
    warmup_updates: int = option(0, "raise the learning rate linearly over the first N updates")
    save_interval_minutes: float = option(0.0, "validate and save a checkpoint this often")
    lr: list[float] = II("optimization.lr")
    max_update: int = II("optimization.max_update")
    stop_time_hours: float = II("optimization.stop_time_hours")


@register_lr_scheduler("clock", dataclass=ClockConfig)
class ClockSchedule(FairseqLRScheduler):
    """Falls linearly until --stop-time-hours or --max-update, whichever comes first.

    The time is fairseq's own count, which a checkpoint carries on.
    """

    def __init__(self, cfg: ClockConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        if cfg.stop_time_hours <= 0:
            raise InputError("--lr-scheduler clock needs --stop-time-hours.")
        self.seconds = 0.0
        self._began = 0.0  # at the first update, since loading and aligning come before it
        self._since: float | None = None

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"began": self._began}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._began = state_dict.get("began", 0.0)

    def step_update(self, num_updates: int) -> float:
        cfg = self.cfg
        if num_updates == 0:
            self._began = self.seconds
        span = 3600 * cfg.stop_time_hours - self._began
        by_time = (self.seconds - self._began) / span if span > 0 else 1.0
        done = min(max(by_time, num_updates / (cfg.max_update or math.inf)), 1.0)
        warm = max((num_updates + 1) / (cfg.warmup_updates + 1), done / _LONGEST_WARMUP)
        self.optimizer.set_lr(cfg.lr[0] * min(warm, 1.0) * (1 - done))
        return self.optimizer.get_lr()

    def claim_saving(self) -> bool:
        """Whether a checkpoint is due. The time that it takes is no part of the next interval."""
        since = self.seconds if self._since is None else self._since
        due = self.seconds - since >= 60 * self.cfg.save_interval_minutes
        self._since = None if due else since
        return due


def tell_the_time() -> None:
    """fairseq's schedules know only updates and epochs, and so does its saving."""
    set_rate, train_step = Trainer.lr_step_update, Trainer.train_step

    def set_rate_by_the_clock(trainer: Trainer) -> Any:
        if isinstance(trainer.lr_scheduler, ClockSchedule):
            trainer.lr_scheduler.seconds = trainer.cumulative_training_time()
        return set_rate(trainer)

    def step_and_save_by_the_clock(trainer: Trainer, *args: Any, **kwargs: Any) -> Any:
        log = train_step(trainer, *args, **kwargs)
        schedule = trainer.lr_scheduler
        if isinstance(schedule, ClockSchedule) and schedule.cfg.save_interval_minutes:
            trainer.cfg.checkpoint.save_interval_updates = int(schedule.claim_saving())
        return log

    Trainer.lr_step_update, Trainer.train_step = set_rate_by_the_clock, step_and_save_by_the_clock
