import json
from pathlib import Path

import pytest

from syntax_nmt.cli import main
from syntax_nmt.data.graph_file import GraphFile
from syntax_nmt.text.pipeline import Pipeline
from tests.corpus.test_preprocess import INPUTS, contents, preprocess, sentences, write_case
from tests.released.outlines import restore

CASES = (INPUTS / "round_trip.jsonl").read_bytes().splitlines()
LINES = [json.loads(case)["line"] for case in CASES]


@pytest.fixture
def world(text):
    """The corpus `world` has the lines of every language on both sides."""
    for language in ("en", "vi"):
        Path(f"world.{language}").write_text("".join(f"{line}\n" for line in LINES))


@pytest.mark.parametrize("options", ["", "--bpe-merges 1", "--joined-dictionary"])
@pytest.mark.parametrize("training", ["train", "world"])
def test_stored_text_comes_back_and_nothing_is_unknown(world, capsys, training, options):
    assert (
        preprocess(f"--no-trees {options}", splits=f"--trainpref {training} --testpref world") == 0
    )
    pipeline = Pipeline.load("data")
    assert pipeline.raw and not list(Path("data").glob("*.graph"))
    assert list(map(pipeline.decode_target, sentences("test", "vi"))) == LINES
    assert sentences("test", "en") == list(map(pipeline.encode_source, LINES))
    assert "come back" not in capsys.readouterr().out


def test_the_summary_counts_the_lines_that_moses_alters(text, capsys):
    Path("codes").write_text("#version: 0.2\na b\n")
    Path("case.tsv").write_text("a\tAt 10:30 sharp\nb\tFine, thanks.\nc\tAnkara'ya\n")
    assert preprocess("--no-trees --bpe-codes codes", splits="--trainpref case.tsv") == 0
    assert "2 target lines do not come back as written (line 1, 3)" in capsys.readouterr().out
    assert Pipeline.load("data").raw


@pytest.mark.parametrize("options", ["", "--tokenized", "--bpe-merges 0", "--no-trees"])
def test_like_stores_text_as_the_other_directory_did(text, options):
    assert preprocess(options, destdir="first") == 0
    if options == "--no-trees":
        Path("valid.en.trees").unlink()
    assert preprocess("--like first", splits="--validpref valid") == 0
    first = contents("first")
    assert contents("data") == {name: first[name] for name in first if "train" not in name}


def test_like_keeps_the_dictionaries_for_a_larger_corpus(world):
    assert preprocess(destdir="first") == 0
    assert preprocess("--like first --no-trees", splits="--trainpref world") == 0
    assert contents("data")["dict.vi.txt"] == contents("first")["dict.vi.txt"]
    assert list(map(Pipeline.load("data").decode_target, sentences("train", "vi"))) == LINES


def test_raw_text_can_follow_a_tokenised_directory(text):
    write_case("tokens", "we don &apos;t mind .", "(S we do n't mind .)")
    Path("tokens.vi").write_text("Xin chào\n")
    write_case("raw", "We don’t mind.", "(S we do n't mind .)")
    assert preprocess("--tokenized --joined-dictionary", "first", "--trainpref tokens") == 0
    assert preprocess("--like first", splits="--testpref raw") == 0
    assert sentences("test", "en") == sentences("train", "en", "first")


def test_the_learnt_model_can_be_named_like_a_users(text, capsys):
    assert preprocess(destdir="first") == 0
    given = "--srcdict first/dict.en.txt --tgtdict first/dict.vi.txt"
    assert preprocess(f"--bpe-codes first/bpe.codes {given}") == 1
    assert "give --like first" in capsys.readouterr().err
    assert preprocess(f"--spm-model first/sentencepiece.model {given}") == 0
    assert contents("data") == contents("first")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-t vi --like first --bpe-merges 5", "Leave out --bpe-merges"),
        ("-t vi --like first --tokenized", "made from raw text"),
        ("-t de --like first", "first/dict.de.txt does not exist"),
        ("-t vi --like first", "came with its corpus (train.en.trees)"),
        ("-t vi --trainpref test", "add --no-trees"),
    ],
)
def test_what_cannot_be_reused_is_refused(text, capsys, arguments, message):
    assert preprocess(destdir="first") == 0
    Path("test.en.trees").unlink()
    assert main(f"preprocess -s en --testpref test --destdir data {arguments}".split()) == 1
    assert message in capsys.readouterr().err


def test_one_line_that_looks_split_is_split_like_the_others(text):
    with Path("train.en").open("a") as source, Path("train.vi").open("a") as target:
        source.write("they typed a@@ here .\n")
        target.write("x\n")
    assert preprocess("--tokenized --no-trees --bpe-merges 30") == 0
    words = Pipeline.load("data").subwords.join(sentences("train", "en")[100])
    assert words == ["they", "typed", "a@@", "here", "."]


@pytest.mark.parametrize("training", ["train", "split.train"])
@pytest.mark.parametrize("validation", ["valid", "split.valid"])
def test_a_split_that_is_in_subwords_stays_so(split_text, training, validation):
    assert preprocess("--tokenized --no-trees --bpe-merges 60", "first") == 0
    split_text(Pipeline.load("first").subwords)
    splits = f"--trainpref {training} --validpref {validation}"
    assert preprocess("--tokenized --no-trees --bpe-codes first/bpe.codes", splits=splits) == 0
    assert contents("data") == contents("first")


def test_overwrite_lines_give_the_ids_of_fairseq(text, fairseq_preprocess):
    specials = "".join(f"{symbol} 9 #fairseq:overwrite\n" for symbol in ("<unk>", "<s>", "</s>"))
    Path("given").write_text(f"{specials}The 5\nthe 3\n. 2\nthe 1 #fairseq:overwrite\n")
    given = ["--srcdict", "given", "--tgtdict", "given"]
    assert preprocess(f"--tokenized {' '.join(given)}") == 0
    fairseq_preprocess("", "stock", *given)
    for name in ("train.en-vi.en.bin", "valid.en-vi.vi.bin"):
        assert contents("data")[name] == contents("stock")[name]


def test_like_a_model_folder_of_the_last_release(text, tmp_path):
    model = restore(tmp_path / "released") / "model"
    Path("test.en.trees").unlink()
    for language in ("en", "vi"):
        Path(f"test.{language}").write_text("The boy sang.\n")
    assert preprocess(f"--like {model}", splits="--testpref test") == 0
    assert contents("data")["dict.vi.txt"] == (model / "dict.vi.txt").read_bytes()
    assert GraphFile("data/test.en-vi.en").origin.name == str(model / "parser")
    assert Pipeline.load("data").moses
