"""The recipe and the experiment runner, with the sample in the place of IWSLT'15."""

import json
import os
import shutil
import sys
from pathlib import Path

from examples.iwslt15_en_vi.experiments import main
from tests.commands import flags
from tests.forests import sizes


def test_a_run_leaves_a_record_is_not_repeated_and_fills_its_cell(
    sample_text, sample_data, checkpoint, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    data = shutil.copytree(sample_data, tmp_path / "data", ignore=shutil.ignore_patterns("test1*"))
    for split, name in (("valid", "tst2012"), ("test", "tst2013")):
        shutil.copy(sample_text / f"{split}.vi", tmp_path / f"{name}.vi")
    shutil.copy(checkpoint(), tmp_path / "start.pt")
    monkeypatch.chdir(tmp_path)
    more = flags(sizes("syntax_lstm") | {"finetune_from_model": "start.pt", "max_update": 1})
    records = ["--records", str(tmp_path / "records")]
    run = ["run", ".", str(data), "out", *records, "--only", "lstm-mean-2", "--seeds", "7", "--"]

    assert main([*run, *map(str, more)]) == 0
    (record,) = [json.loads(path.read_bytes()) for path in (tmp_path / "records").iterdir()]
    bleu = record["scores"]["tst2013"]["BLEU-lc"]
    assert bleu > 90 and "--seed=7" in record["command"]

    shutil.rmtree(tmp_path / "out")
    assert main([*run, *map(str, more)]) == 0
    assert not (tmp_path / "out").exists()

    assert main(["report", *records, "--figure", "layers.svg"]) == 0
    report = capsys.readouterr().out
    assert f"| {bleu:.2f} (1 seed) | not run |" in report
    assert "| lstm | mean | not run | not run | not run |" in report  # the full recipe
    assert "not run: 1, 2, 3" in (tmp_path / "layers.svg").read_text()
