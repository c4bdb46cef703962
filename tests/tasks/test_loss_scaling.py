"""Training in fp16 with a scaled loss, as `--precision auto` does on a card without bf16."""

import sys
from functools import partial

import pytest
import torch
from fairseq_cli.train import cli_main

import syntax_nmt
from syntax_nmt.tasks import syntax_translation
from syntax_nmt.tasks.checkpoint import Checkpoint
from tests.commands import PROCESSES, flags
from tests.forests import sizes


def _train(arguments):
    torch.set_num_threads(1)
    syntax_nmt.register()
    torch.cuda.amp.GradScaler = partial(torch.amp.GradScaler, "cpu")
    syntax_translation._computes_in_fp16 = lambda _, precision: precision == "auto"
    sys.argv = ["fairseq-train", *map(str, arguments)]
    cli_main()


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_the_gradient_is_that_of_fp32_and_either_resumes_the_other(
    sample_data, tmp_path, optimizer
):
    options = {"task": "syntax_translation", "arch": "syntax_stacked_lstm", "dropout": 0}
    options |= sizes(options["arch"], 16) | {"optimizer": optimizer, "lr": 1e-4, "batch_size": 8}
    options |= {"num_workers": 0, "fp16_init_scale": 8}

    def moments(folder, precision, updates):
        more = {"precision": precision, "save_dir": tmp_path / folder, "max_update": updates}
        arguments = [sample_data, *flags(options | more), "--disable-validation"]
        process = PROCESSES.Process(target=_train, args=(arguments,))
        process.start()
        process.join()
        assert process.exitcode == 0
        saved = Checkpoint.load(tmp_path / folder / "checkpoint_last.pt")
        assert saved.options("common")["amp"] == (precision == "auto")
        states = saved.state["last_optimizer_state"]["state"].values()
        return torch.cat([x.get("exp_avg", x.get("momentum_buffer")).flatten() for x in states])

    for updates, precisions in enumerate([("auto", "fp32"), ("fp32", "auto")], start=1):
        first, second = (moments(*each, updates) for each in zip("ab", precisions, strict=True))
        assert 0 < (first - second).norm() < 0.05 * second.norm()
