"""What goes wrong in fairseq's commands works after all, or names its cause."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from fairseq import checkpoint_utils
from omegaconf import OmegaConf

from syntax_nmt.errors import InputError
from syntax_nmt.tasks import fairseq_fixes, starting
from tests.commands import PLUGIN, CommandFailed, fairseq, records, translations
from tests.forests import net_input, random_model, random_sentences

DECAY = ["--lr-scheduler", "polynomial_decay", "--total-num-update", 450]


def updates(directory):
    return torch.load(directory / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"]


def test_a_finished_schedule_is_not_trained_on(train, checkpoint, tmp_path):
    run = shutil.copytree(checkpoint().parent, tmp_path / "run")
    assert "has done its 450 updates" in train(run, *DECAY, "--max-update", 450)
    with pytest.raises(CommandFailed, match="reached 0 at update 450.*--total-num-update"):
        train(run, *DECAY, "--max-update", 460)
    assert updates(run) == 450
    train(run, *DECAY, "--max-update", 460, "--total-num-update", 452, "--disable-validation")
    assert updates(run) == 452


@pytest.mark.parametrize(
    ("optimizer", "rate", "refused"),
    [("adam", 0.25, True), ("muon", 0.25, True), ("muon", 0.004, False), ("nag", 0.25, False)],
)
def test_the_default_rate_is_only_for_sgd(optimizer, rate, refused):
    command = {"optimizer": {"_name": optimizer}, "optimization": {"lr": [rate]}}
    try:
        starting.refuse_default_rate(OmegaConf.create(command | {"lr_scheduler": None}))
    except InputError as error:
        assert refused and "--lr" in str(error)
    else:
        assert not refused


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--lr", 0.25], "fairseq's default"),
        (["--bf16"], "--precision bf16"),
        (["--lr", 1e30, "--precision", "fp32"], "has diverged"),
    ],
)
def test_training_that_cannot_work(train, tmp_path, options, cause):
    with pytest.raises(CommandFailed, match=cause) as failure:
        train(tmp_path, "--max-update", 20, *options)
    assert "Traceback" not in str(failure.value)


def test_replace_unk_is_refused(sample_data, checkpoint):
    with pytest.raises(CommandFailed, match="--replace-unk needs a word-level model"):
        fairseq("generate", sample_data, "--path", checkpoint(), "--replace-unk")


def test_a_diverged_model_says_so_in_search():
    from syntax_nmt.search.generator import FastGenerator

    model = random_model("syntax_lstm")
    model.decoder.vocabulary.bias.data.fill_(torch.nan)
    generator = FastGenerator([model], model.decoder.dictionary, beam_size=2, max_len_b=5)
    with pytest.raises(InputError, match="diverged"):
        generator.generate([model], {"net_input": net_input(random_sentences([3]))})


def test_a_validation_line_over_max_tokens_is_scored(train, tmp_path):
    log = train(tmp_path, "--max-update", 1, "--max-tokens", 19, "--valid-subset", "test1")
    assert '"test1_loss"' in log


def test_a_kill_during_the_copy_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    new, last = tmp_path / "checkpoint2.pt", tmp_path / "checkpoint_last.pt"
    new.write_text("new")
    last.write_text("old")

    def killed(_, destination):
        Path(destination).write_text("")
        raise KeyboardInterrupt

    fairseq_fixes.copy_checkpoints_atomically()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfile", killed)
        checkpoint_utils.PathManager.copy(str(new), str(last), overwrite=True)
    assert last.read_text() == "old"
    assert checkpoint_utils.PathManager.copy(str(new), str(last), overwrite=True)
    assert last.read_text() == "new" and sorted(tmp_path.iterdir()) == [new, last]


def test_an_empty_last_checkpoint_is_named(tmp_path):
    (tmp_path / "checkpoint_last.pt").touch()
    options = {"save_dir": str(tmp_path), "restore_file": starting.LAST, "checkpoint_suffix": ""}
    with pytest.raises(InputError, match="checkpoint_last.pt is cut short.*earlier one"):
        starting.Start.find(OmegaConf.create(options))


def test_constraints_are_split_into_subwords(sample_data, checkpoint):
    dictionary = (sample_data / "dict.vi.txt").read_text(encoding="utf-8").split()
    assert "vườn" not in dictionary
    source = "The boy slept in the park."
    lines = f"{source}\ttrong vườn\n{source}\t☃\n{source}\t\tvườn\n{source}\n"
    search = [sample_data, "--path", checkpoint(mode="none"), "--constraints", "--max-len-b", 40]
    output = fairseq("interactive", *search, "--buffer-size", 2, "--batch-size", 2, stdin=lines)
    forced, refused, again, free = translations(output, "D")
    assert records(output, "C")[0] == ["trong vườn"]
    assert "trong vườn" in forced and "vườn" in again and "vườn" not in free
    assert refused == "" and "Line 2 is not translated: the target dictionary" in output


def test_an_ascii_locale_changes_nothing(sample_data, checkpoint):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [Path(sys.executable).with_name("fairseq-interactive"), sample_data, *PLUGIN]
    output = subprocess.check_output(
        [*command, "--path", checkpoint(mode="none"), "--beam", "1"],
        input="The boy\u00a0slept in the park.\n".encode(),
        env=os.environ | ascii_only,
    )
    assert translations(output.decode(), "D") == ["Cậu bé đã ngủ trong công viên."]
