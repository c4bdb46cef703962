"""The recipes and the experiment runner, on the sample."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from examples.experiments.__main__ import main
from syntax_nmt import recipes
from tests.commands import fairseq, flags
from tests.forests import sizes


@pytest.mark.parametrize("path", sorted(Path(recipes.__file__).parent.glob("*.flags")), ids=str)
def test_a_recipe_trains_when_passed_as_the_shell_would(path, sample_data, tmp_path):
    words = path.read_text().split()
    assert not set("#()*?[]'\"") & set("".join(words))
    more = [
        "--max-update",
        1,
        "--train-subset",
        "valid",
        "--disable-validation",
        "--num-workers",
        0,
    ]
    more += flags(sizes(words[words.index("--arch") + 1], 16))
    fairseq("train", sample_data, *words, *more, "--save-dir", tmp_path)
    assert (tmp_path / "checkpoint_last.pt").exists()


def test_a_run_is_scored_is_not_repeated_and_reaches_the_table_and_the_figure(
    sample_text, sample_data, checkpoint, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copy(checkpoint(), tmp_path / "start.pt")
    monkeypatch.chdir(tmp_path)
    more = flags(sizes("syntax_lstm") | {"finetune_from_model": "start.pt", "max_update": 1})
    run = ["run", sample_data, "out", "--systems", "lstm-mean", "--seeds", 7]
    run += ["--valid", sample_text / "valid.vi", "--test", sample_text / "test.vi", "--", *more]
    run = [*map(str, run)]

    assert main(run) == 0
    system = json.loads(Path("out/results.json").read_bytes())["systems"]["lstm-mean"]
    (bleu,) = system["test"]["BLEU-lc"]
    assert bleu > 90 and system["runs"][0]["command"].endswith("--seed 7")

    Path("out/lstm-mean/seed7/log").unlink()
    assert main(run) == 0
    assert main([*run, "--lr", "0.1"]) == 1
    assert "other flags" in capsys.readouterr().err
    assert not Path("out/lstm-mean/seed7/log").exists()

    assert main(["report", "out/results.json", "--layers", "layers.svg", "--gains", "g.svg"]) == 0
    assert f"| {bleu:.2f} | {bleu:.2f} |" in capsys.readouterr().out
    assert "lstm, mean" in Path("layers.svg").read_text()
