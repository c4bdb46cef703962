"""Training in fp16 with a scaled loss, as `--precision auto` does on a card without bf16."""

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
    import sys

    torch.set_num_threads(1)
    syntax_nmt.register()
    torch.cuda.amp.GradScaler = partial(torch.amp.GradScaler, "cpu")
    syntax_translation._computes_in_fp16 = lambda _, precision: precision == "auto"
    sys.argv = ["fairseq-train", *map(str, arguments)]
    cli_main()


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_the_optimizer_gets_the_gradient_that_fp32_gives(sample_data, tmp_path, optimizer):
    options = {"task": "syntax_translation", "arch": "syntax_stacked_lstm", "dropout": 0}
    options |= sizes(options["arch"], 16) | {"optimizer": optimizer, "lr": 0.001, "batch_size": 8}
    options |= {"max_update": 1, "num_workers": 0, "fp16_init_scale": 8}
    moments = []
    for precision in ("auto", "fp32"):
        more = ["--precision", precision, "--save-dir", tmp_path / precision]
        arguments = [sample_data, *flags(options), *more, "--disable-validation"]
        process = PROCESSES.Process(target=_train, args=(arguments,))
        process.start()
        process.join()
        saved = Checkpoint.load(tmp_path / precision / "checkpoint_last.pt")
        assert saved.options("common")["amp"] == (precision == "auto")
        states = saved.state["last_optimizer_state"]["state"].values()
        moments.append(
            torch.cat([x.get("exp_avg", x.get("momentum_buffer")).flatten() for x in states])
        )
    assert 0 < (moments[0] - moments[1]).norm() < 0.05 * moments[1].norm()
