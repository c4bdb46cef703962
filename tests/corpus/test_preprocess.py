import gzip
import json
import lzma
import unicodedata
from pathlib import Path

import pytest

from syntax_nmt.cli import main
from syntax_nmt.corpus.binarized import read_sentences
from syntax_nmt.data.graph_file import GraphFile
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.text.dictionary import Dictionary
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.graph import Graph

INPUTS = Path(__file__).parents[1] / "inputs"
CASES = {
    case["case"]: case
    for case in map(json.loads, (INPUTS / "text_and_tree.jsonl").read_text().splitlines())
}
# For each case that matches, the tag of each token.
TAGS = {
    "Penn and Moses split a contraction differently": "PRP VBP RB VB .",
    "one token, two leaves": "PRP MD VB .",
    "a hyphenated token split by the parser": "DT VBN NN .",
    "brackets inside a token": "VB CD RB SYM",
    "Penn quotes against Moses quotes": "PRP VBD `` VB '' .",
    "square brackets and ampersand": "-LRB- NN CC NN -RRB-",
    "lower-cased corpus, cased tree": "DT NNP VBZ .",
    "unlabelled root, function tags, an empty element": "NN VBD VBN .",
    "two sentences on one line": "PRP VBP . NNS .",
    "decomposed accents in the tree": "NNP VBZ JJ .",
    "already split into subwords": "JJ JJ JJ .",
    "a parser's mark for a failed parse": "TOP TOP TOP",
}


def preprocess(options="", destdir="data", splits="--trainpref train --validpref valid"):
    return main(f"preprocess -s en -t vi {splits} --destdir {destdir} {options}".split())


def contents(directory, skip=()):
    paths = Path(directory).iterdir()
    return {path.name: path.read_bytes() for path in paths if path.suffix not in skip}


def sentences(split, language, directory="data"):
    dictionary = Dictionary.load(Path(directory, f"dict.{language}.txt"))
    return list(read_sentences(Path(directory, f"{split}.en-vi.{language}"), dictionary))


def set_line(name, index, line):
    lines = Path(name).read_text().splitlines()
    lines[index] = line
    Path(name).write_text("\n".join(lines) + "\n")


def write_case(prefix, source, tree):
    for suffix, line in (("en", source), ("vi", "xin chào"), ("en.trees", tree)):
        Path(f"{prefix}.{suffix}").write_text(f"{line}\n")


@pytest.mark.parametrize("merges", ["--bpe-merges 0", ""])
@pytest.mark.parametrize("name", CASES)
def test_awkward_text_and_trees(text, capsys, name, merges):
    case = CASES[name]
    write_case("case", case["text"], case["tree"])
    status = preprocess(f"--tokenized {merges}", splits="--trainpref case")
    output = capsys.readouterr()
    if "error" in case["right"]:
        assert status == 1 and "case.en.trees:1:" in output.err
        assert not list(text.glob("*data*"))
        return
    graph = GraphFile("data/train.en-vi.en")[0]
    tags = [graph.labels[node] for node in graph.token_parents]
    assert ("failed parses: 1" in output.out) == ("flat" in case["right"])
    assert graph.parents.count(-1) == 1
    if merges or "subwords" in name:
        assert tags == TAGS[name].split()
    else:
        assert set(tags) >= set(TAGS[name].split())


def test_annotations_leave_no_trace(text):
    case = CASES["unlabelled root, function tags, an empty element"]
    write_case("train", case["text"], case["tree"])
    write_case("valid", case["text"], "(S (NP (NN Rice)) (VP (VBD was) (VP (VBN sold))) (. .))")
    assert preprocess("--tokenized") == 0
    assert GraphFile("data/train.en-vi.en")[0] == GraphFile("data/valid.en-vi.en")[0]


@pytest.mark.parametrize("joined", ["", "--joined-dictionary"])
def test_the_text_files_are_those_of_fairseq_preprocess(split_text, fairseq_preprocess, joined):
    assert preprocess(f"--tokenized --bpe-merges 60 {joined}") == 0
    split_text(Pipeline.load("data").subwords)
    fairseq_preprocess("split.", "stock", *joined.split())
    assert contents("data", skip=(".graph", ".json", ".codes")) == contents("stock")


def test_files_as_users_save_them_give_the_same_directory(text):
    assert preprocess(destdir="clean") == 0
    for name, suffix, pack in (
        ("train.en", ".gz", gzip.compress),
        ("train.vi", ".xz", lzma.compress),
    ):
        untidy = "\ufeff" + unicodedata.normalize("NFD", Path(name).read_text()).strip()
        Path(name + suffix).write_bytes(pack(untidy.replace("\n", " \r\n").encode()))
        Path(name).unlink()
    Path("valid.vi").write_text(Path("valid.vi").read_text() + "\n \n")
    trees = Path("train.en.trees")
    trees.write_text(trees.read_text().replace("\n", "\n\n").replace(" (", "\r\n  ("))
    assert preprocess() == 0
    assert contents("data") == contents("clean")


def test_training_pairs_are_dropped_from_all_files_and_other_pairs_never(text, capsys):
    assert preprocess("--bpe-merges 0", destdir="all") == 0
    for split in ("train", "valid"):
        set_line(f"{split}.en", 0, " ")
        set_line(f"{split}.en.trees", 0, "")
        set_line(f"{split}.vi", 1, "")
        set_line(f"{split}.vi", 2, "và " * 60)
        set_line(f"{split}.vi", 3, "và")
    assert preprocess("--bpe-merges 0 --max-length 50 --max-ratio 4") == 0
    summary = capsys.readouterr().out
    for line in ("96 pairs kept, 4 dropped", "2: blank", "1: longer than 50", "1: one side over 4"):
        assert line in summary
    for language in ("en", "vi"):
        assert sentences("train", language) == sentences("train", language, "all")[4:]
    assert GraphFile("data/train.en-vi.en")[0] == GraphFile("all/train.en-vi.en")[4]
    valid = GraphFile("data/valid.en-vi.en")
    assert len(valid) == len(sentences("valid", "vi")) == 150 and valid[0] == Graph.flat(0)


def test_a_new_test_set_with_the_codes_and_dictionaries_of_a_directory(text):
    assert preprocess("--tokenized --bpe-merges 60", destdir="first") == 0
    Path("valid.vi").unlink()
    options = "--bpe-codes first/bpe.codes --srcdict first/dict.en.txt --tgtdict first/dict.vi.txt"
    assert preprocess(f"--tokenized {options}", splits="--testpref ambiguous,valid") == 0
    for suffix in ("bin", "graph"):
        assert (
            contents("data")[f"test1.en-vi.en.{suffix}"]
            == contents("first")[f"valid.en-vi.en.{suffix}"]
        )
    assert not Path("data/test1.en-vi.vi.bin").exists()
    assert GraphFile("data/test1.en-vi.en").origin == TreeOrigin("file", "valid.en.trees")


def test_a_given_dictionary_decides_case_and_subwords(text, capsys):
    Path("words").write_text("the 2\nboy 1\n")
    write_case("case", "The boy", "(NP The boy)")
    assert preprocess("--srcdict words", splits="--trainpref case") == 0
    assert sentences("train", "en") == [["the", "boy"]]
    Path("pieces").write_text("ch@@ 2\n")
    assert preprocess("--tgtdict pieces", destdir="other") == 1
    assert "pieces holds subwords" in capsys.readouterr().err


def test_sentencepiece(spm_model):
    assert preprocess(f"--spm-model {spm_model}") == 0
    Path(spm_model).unlink()
    pipeline = Pipeline.load("data")
    source, target = (Path(f"train.{side}").read_text().splitlines()[0] for side in ("en", "vi"))
    assert pipeline.post_process == "sentencepiece"
    assert pipeline.encode_source(source) == sentences("train", "en")[0]
    assert pipeline.decode_target(sentences("train", "vi")[0]) == target


@pytest.mark.parametrize("corpus", ["we don &apos;t re-do it .", "We don 't re @-@ do it ."])
def test_raw_text_follows_the_conventions_of_a_tokenised_corpus(text, corpus):
    write_case("case", corpus, "(S We do n't re-do it .)")
    assert preprocess("--tokenized --bpe-merges 0", splits="--trainpref case") == 0
    assert Pipeline.load("data").encode_source("We don’t re-do it.") == corpus.split()


def test_a_few_mismatched_trees_can_be_flat(text, capsys):
    set_line("train.en.trees", 6, "(S (UH Oops))")
    assert preprocess("--max-mismatches 1") == 0
    assert "mismatched trees: 1 (line 7)" in capsys.readouterr().out
    assert GraphFile("data/train.en-vi.en")[6].labels == ("TOP",)


@pytest.mark.parametrize(
    ("name", "line", "options", "message"),
    [
        ("valid.vi", "one\ntoo many", "", "valid.en has 150 lines but valid.vi has 151"),
        ("train.en", "We don &apos;t .", "", "Add --tokenized"),
        ("train.vi", "word " * 20_000, "", "train.vi:5: the line has 100,000 characters"),
        (
            "train.en.trees",
            "(X " * 5000 + "a" + ")" * 5000,
            "",
            "train.en.trees:5: the tree is over",
        ),
        ("train.vi", "và", "--testpref test.en", "without the language suffix"),
        ("train.vi", "và", "--srcdict train.en", "train.en:1:"),
    ],
    ids=["lengths", "tokenised", "long", "deep", "prefix", "dictionary"],
)
def test_an_error_names_its_cause_and_leaves_nothing(text, capsys, name, line, options, message):
    set_line(name, 4, line)
    assert preprocess(options) == 1
    assert message in capsys.readouterr().err
    assert not list(text.glob("*data*"))


def test_an_existing_directory_is_left_alone(text):
    assert preprocess() == 0
    before = contents("data")
    assert preprocess("--bpe-merges 5") == 1
    assert contents("data") == before


def test_lines_that_end_in_cr_alone_are_not_one_long_line(text, capsys):
    Path("train.vi").write_bytes(Path("train.vi").read_bytes().replace(b"\n", b"\r"))
    assert preprocess() == 1
    assert "train.vi: its lines end in CR alone" in capsys.readouterr().err
