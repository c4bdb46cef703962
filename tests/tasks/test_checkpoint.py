"""Weights belong to their dictionaries and their run, wherever they are loaded."""

import os
import shutil
from pathlib import Path

import pytest
import torch

from syntax_nmt import Translator
from syntax_nmt.cli import main
from syntax_nmt.errors import InputError
from syntax_nmt.inference.checkpoints import average
from syntax_nmt.inference.export import export
from syntax_nmt.tasks.checkpoint import Checkpoint
from syntax_nmt.tasks.starting import check_options
from syntax_nmt.text.pipeline import Pipeline
from tests.commands import CommandFailed, fairseq
from tests.forests import random_model

PARTS = {
    "dict.en.txt": "source dictionary",
    "dict.vi.txt": "target dictionary",
    "bpe.codes": "subword model",
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def swap_last_lines(path):
    """The same symbols or merges, and as many, in another order."""
    *rest, one, other = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*rest, other, one]))


def changed(directory, name="dict.vi.txt"):
    copy = shutil.copytree(directory, Path("changed"))
    swap_last_lines(copy / name)
    return copy


def check(path, data):
    Checkpoint.load(Path(path)).check_fits(Path(data), Pipeline.load(data))


def save_as_older(path, destination, **options):
    """Without the record, and with other options, each given as group={name: value}."""
    state = torch.load(path) | {"task_state": {}}
    for group, values in options.items():
        state["cfg"][group] |= values
    Path(destination).parent.mkdir(exist_ok=True)
    torch.save(state, destination)
    return Path(destination)


@pytest.mark.parametrize("name", PARTS)
def test_each_part_is_checked_in_export_and_in_the_folder(sample_data, checkpoint, name):
    with pytest.raises(InputError, match=f"another {PARTS[name]}.*--like"):
        export(changed(sample_data, name), [checkpoint()], Path("model"))
    export(sample_data, [checkpoint()], Path("model"))
    swap_last_lines(Path("model", name))
    with pytest.raises(InputError, match=PARTS[name]):
        Translator.load("model")


@pytest.mark.parametrize("use", ["generate", "interactive", "resume", "fine-tune"])
def test_fairseqs_commands_refuse_another_dictionary(sample_data, checkpoint, train, use):
    data = changed(sample_data)
    with pytest.raises(CommandFailed, match="another target dictionary.*--like") as failure:
        if use == "resume":
            train(shutil.copytree(checkpoint().parent, "run"), data=data)
        elif use == "fine-tune":
            train("run", "--finetune-from-model", checkpoint(), data=data)
        else:
            fairseq(use, data, "--path", checkpoint())
    assert "Traceback" not in str(failure.value)


def test_a_program_that_loads_a_checkpoint_is_told_too(sample_data, checkpoint):
    from fairseq.checkpoint_utils import load_model_ensemble

    from syntax_nmt import register

    register()
    paths = [str(checkpoint())]
    assert load_model_ensemble(paths)[0][0].reads_trees
    with pytest.raises(InputError, match="another target dictionary"):
        load_model_ensemble(paths, {"data": str(changed(sample_data))})
    with pytest.raises(InputError, match="changed/dict.vi.txt differs"):
        load_model_ensemble(paths, {"data": f"{sample_data}:changed"})


def test_like_is_the_way_out_and_counts_do_not_matter(sample_text, sample_data, checkpoint):
    options = f"preprocess -s en -t vi --trainpref {sample_text / 'valid'} --destdir"
    assert main(f"{options} own --tokenized".split()) == 0
    with pytest.raises(InputError, match="--like"):
        check(checkpoint(), "own")
    assert main(f"{options} alike --like {sample_data}".split()) == 0
    dictionary = Path("alike/dict.en.txt")
    dictionary.write_bytes(dictionary.read_bytes().replace(b"\n", b"0\n"))
    check(checkpoint(), "alike")


def test_an_older_checkpoint_is_judged_by_its_training_data_while_that_lasts(
    sample_data, checkpoint
):
    data, other = shutil.copytree(sample_data, Path("data")), changed(sample_data)
    places = {"task": {"data": "data"}, "checkpoint": {"save_dir": "run"}}
    older = save_as_older(checkpoint(), "run/last.pt", **places)
    check(older, data)
    with pytest.raises(InputError, match="another target dictionary"):
        check(older, other)

    swap_last_lines(data / "dict.vi.txt")
    os.utime(data / "dict.vi.txt", (older.stat().st_mtime + 1,) * 2)
    check(older, sample_data)
    shutil.rmtree(data)
    with (other / "dict.en.txt").open("a") as stream:
        stream.write("zebra 1\n")
    with pytest.raises(InputError, match="another source dictionary"):
        check(older, other)


def test_only_checkpoints_of_one_run_are_averaged(sample_data, checkpoint, train):
    quick = ["--disable-validation", "--max-update"]
    shutil.copytree(checkpoint().parent, "resumed")
    train("resumed", *quick, 451)
    average([checkpoint(), Path("resumed/checkpoint_last.pt")], Path("mean.pt"))
    assert Checkpoint.load(Path("mean.pt")).run == Checkpoint.load(checkpoint()).run

    train("tuned", *quick, 1, "--finetune-from-model", "mean.pt")
    two_runs = [checkpoint(), Path("tuned/checkpoint_last.pt")]
    with pytest.raises(InputError, match="different runs"):
        average(two_runs, Path("refused.pt"))
    with pytest.raises(InputError, match="different runs"):
        export(sample_data, two_runs, Path("model"))


@pytest.mark.parametrize(
    ("options", "same"),
    [
        ({"optimization": {"max_update": 9}}, True),
        ({"checkpoint": {"save_dir": "syntax_lstm-syntax"}}, True),  # spelt from another folder
        ({"checkpoint": {"save_dir": "second"}}, False),
        ({"common": {"seed": 2}}, False),
    ],
)
def test_older_checkpoints_are_told_apart_by_their_options(checkpoint, options, same):
    older = Checkpoint.load(save_as_older(checkpoint(), "older.pt", **options))
    assert older.shares_run_with(Checkpoint.load(checkpoint())) == same


@pytest.mark.parametrize(
    ("other", "cause"),
    [({"state_fingerprint": "b"}, "add-states"), ({"decoder_attention_heads": 4}, "heads 4")],
)
def test_options_that_change_the_meaning_of_weights_must_stay(other, cause):
    model = random_model(
        "syntax_stacked_lstm", word_states=True, state_dim=4, state_fingerprint="a"
    )
    check_options(Checkpoint(Path("same"), {"cfg": {"model": vars(model.cfg)}}), model)
    with pytest.raises(InputError, match=cause):
        check_options(Checkpoint(Path("other"), {"cfg": {"model": vars(model.cfg) | other}}), model)
