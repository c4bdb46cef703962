"""--subtree-exchange through fairseq-train."""

import re
import shutil

import pytest
import torch
from fairseq.data import Dictionary

from tests.commands import CommandFailed
from tests.forests import GUIDED
from tests.tasks.test_training import QUICK, logged, weights

# Two updates an epoch.
OPTIONS = [*QUICK, "--subtree-exchange", 0.7, "--train-subset", "valid", "--batch-size", 100]


def test_each_epoch_has_other_pairs_and_resuming_is_exact(train, tmp_path):
    def run(name, updates):
        more = ["--tree-input", "phrases", "--bpe-dropout", 0.1, "--max-update", updates]
        return train(tmp_path / name, *OPTIONS, *more, arch="syntax_stacked_lstm")

    log = run("whole", 6)
    run("parts", 3)
    run("parts", 6)
    torch.testing.assert_close(weights(tmp_path / "parts"), weights(tmp_path / "whole"))
    assert len(set(logged(log, "train", "train_wpb"))) == 3


def test_the_targets_trees_give_the_same_sites_as_the_sources_would(train, sample_data, tmp_path):
    def sites(name, *more, data=sample_data):
        log = train(tmp_path / name, *OPTIONS, "--max-update", 1, *more, data=data)
        return int(re.search(r"([\d,]+) linked spans", log)[1].replace(",", ""))

    data = shutil.copytree(sample_data, tmp_path / "data")
    (data / "pipeline.json").unlink()
    backwards = sites("back", "-s", "vi", "-t", "en", "--graph-mode", "none", data=data)
    assert backwards == sites("forth") != sites("control", "--graph-mode", "flat")


def test_exchanges_that_would_break_the_models_trees_are_refused(train, tmp_path):
    with pytest.raises(CommandFailed, match="would break the source trees"):
        train(tmp_path, *OPTIONS, "--exchange-trees", "none")


def test_a_word_table_knows_the_corpus_and_stays_as_it_is_on_resuming(train, sample_data, tmp_path):
    def run(name, updates, arch=GUIDED):
        more = ["--subtree-exchange", 0, "--max-update", updates]
        train(tmp_path / name, *OPTIONS, *more, arch=arch)
        return weights(tmp_path / name)

    whole = run("whole", 3)
    run("parts", 1)
    torch.testing.assert_close(run("parts", 3), whole)
    source, target = (Dictionary.load(str(sample_data / f"dict.{x}.txt")) for x in ("en", "vi"))
    entry = whole["encoder.word_table.keys"].tolist().index(source.index("boy"))
    assert target[whole["encoder.word_table.subwords"][entry, 0]] in ("Cậu", "cậu", "bé")
    with pytest.raises(CommandFailed, match="was trained with --word-table"):
        run("parts", 4, "syntax_stacked_lstm")
