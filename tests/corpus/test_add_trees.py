from pathlib import Path

import pytest

from syntax_nmt.cli import main
from syntax_nmt.data.graph_file import GraphFile
from syntax_nmt.text.pipeline import Pipeline


def run(command):
    return main(command.split())


def preprocess(options, destdir="ours"):
    splits = "--trainpref train --validpref valid"
    assert run(f"preprocess -s en -t vi --tokenized {splits} --destdir {destdir} {options}") == 0
    return Pipeline.load(destdir)


def graphs(directory):
    file = GraphFile(f"{directory}/valid.en-vi.en")
    return [file[index] for index in range(len(file))]


@pytest.mark.parametrize("threshold", ["0", "10"])
@pytest.mark.parametrize("subwords", ["--bpe-merges 0", "--bpe-merges 60", "--spm-model spm.model"])
def test_same_graphs_as_preprocess_and_no_other_change(
    spm_model, split_text, fairseq_preprocess, subwords, threshold
):
    pipeline = preprocess(subwords)
    split_text(pipeline.subwords)
    fairseq_preprocess("split.", "stock", "--thresholdsrc", threshold)
    before = {path: path.read_bytes() for path in Path("stock").iterdir()}
    assert run("add-trees stock --split valid --trees valid.en.trees") == 0
    assert {path: path.read_bytes() for path in before} == before
    assert Pipeline.load("stock").post_process == pipeline.post_process
    same = [ours == added for ours, added in zip(graphs("ours"), graphs("stock"), strict=True)]
    # Where several unknown subwords in a row span two words, their split cannot be known.
    assert all(same) if threshold == "0" or not pipeline.post_process else sum(same) > 75


def test_the_subword_model_is_checked_and_recorded(split_text, fairseq_preprocess, capsys):
    pipeline = preprocess("--bpe-merges 60")
    preprocess("--bpe-merges 150", "other")
    split_text(pipeline.subwords)
    fairseq_preprocess("split.", "stock")
    command = "add-trees stock --split train --trees train.en.trees --bpe-codes {}/bpe.codes"
    assert run(command.format("other")) == 1
    assert "does not split the text" in capsys.readouterr().err
    assert not Pipeline.load("stock").takes_raw_text
    assert run(command.format("ours")) == 0
    line = "The tourist didn't sing."
    assert Pipeline.load("stock").encode_source(line) == pipeline.encode_source(line)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ours --split valid --trees test.en.trees", "test.en.trees:1: the leaves"),
        ("ours --split dev --trees valid.en.trees", "The splits here: train, valid"),
        (". --split valid --trees valid.en.trees", "not a data directory"),
    ],
)
def test_a_failure_keeps_the_graphs_that_were_there(text, capsys, arguments, message):
    preprocess("")
    before = graphs("ours")
    assert run(f"add-trees {arguments}") == 1
    assert message in capsys.readouterr().err
    assert graphs("ours") == before
