import json
from types import SimpleNamespace

import pytest
import torch
from fairseq.optim.sgd import SGD

from syntax_nmt.optimization.clock import ClockConfig, ClockSchedule


def _schedule(**settings):
    options = SimpleNamespace(lr=[1.0], momentum=0, weight_decay=0)
    optimizer = SGD(options, [torch.nn.Parameter(torch.zeros(1))])
    settings = {"lr": [1.0], "max_update": 0, "stop_time_hours": 110 / 3600} | settings
    return ClockSchedule(ClockConfig(**settings), optimizer)


def _rate(schedule, updates, seconds):
    schedule.seconds = seconds
    return schedule.step_update(updates)


def test_the_rate_follows_the_time_from_the_first_update_on():
    schedule = _schedule(warmup_updates=9)
    assert _rate(schedule, 0, 10) == pytest.approx(0.1)
    resumed = _schedule(warmup_updates=9)
    resumed.load_state_dict(schedule.state_dict())
    rates = [_rate(resumed, 50, seconds) for seconds in (35, 85, 110, 200)]
    assert rates == pytest.approx([0.75, 0.25, 0, 0])


def test_the_nearer_limit_counts():
    assert _rate(_schedule(max_update=100), 90, 11) == pytest.approx(0.1)


def test_a_slow_run_still_leaves_its_warmup():
    assert _rate(_schedule(warmup_updates=1000), 5, 55) == pytest.approx(0.5)


def test_fairseq_train_saves_by_the_clock_and_ends_at_zero(train, tmp_path):
    options = ["--lr-scheduler", "clock", "--stop-time-hours", 1.5 / 3600, "--log-interval", 1]
    log = train(
        tmp_path,
        *options,
        "--save-interval-minutes",
        1e-9,
        "--disable-validation",
        "--keep-interval-updates",
        1,
    )
    steps = [json.loads(x[x.index("{") :]) for x in log.splitlines() if '"num_updates"' in x]
    assert float(steps[-1]["lr"]) < 0.1 * 0.005 or len(steps) < 20
    assert log.count("Saved checkpoint") >= len(steps) // 2 - 1
    assert "stop_time_hours" in log.split("Stopping training")[1]
