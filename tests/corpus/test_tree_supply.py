from pathlib import Path

import pytest

from syntax_nmt.cli import main
from syntax_nmt.corpus.binarized import SentenceWriter
from syntax_nmt.data.graph_file import GraphFile
from tests.corpus.test_preprocess import contents, preprocess, sentences, set_line


def graphs(prefix):
    file = GraphFile(prefix)
    return [file[index] for index in range(len(file))]


def reverse(options):
    """The sample from Vietnamese, so that its English trees are the target's."""
    splits = "--trainpref train --validpref valid"
    return main(f"preprocess -s vi -t en {splits} --destdir back --no-trees {options}".split())


def test_a_table_with_trees_gives_the_directory_of_its_prefix(text, caplog):
    assert preprocess(destdir="prefix") == 0
    sides = (Path(f"train.{language}").read_text().splitlines() for language in ("vi", "en"))
    rows = ["Vietnamese\tEnglish", *map("\t".join, zip(*sides, strict=True))]
    Path("train.tsv").write_text("\n\n".join(rows))
    caplog.clear()
    assert preprocess(splits="--trainpref train.tsv --validpref valid") == 0
    assert contents("data") == contents("prefix")
    assert "Its first pair:\n  en: The clever driver" in caplog.text


def test_held_out_pairs_take_their_trees_along(text):
    assert preprocess("--bpe-merges 0", "all", "--trainpref train") == 0
    assert preprocess("--like all --hold-out 20", splits="--trainpref train") == 0

    def rows(split, directory):
        sides = (map(tuple, sentences(split, language, directory)) for language in ("en", "vi"))
        return list(zip(*sides, graphs(f"{directory}/{split}.en-vi.en"), strict=True))

    train, valid = rows("train", "data"), rows("valid", "data")
    assert len(valid) == 20 and {*train, *valid} == set(rows("train", "all"))
    assert not {row[0] for row in train} & {row[0] for row in valid}


def test_target_trees_of_the_training_set(text):
    set_line("train.vi", 3, "")
    assert preprocess() == 0 and reverse("") == 0
    assert [path.name for path in Path("back").glob("*.graph")] == ["train.vi-en.en.graph"]
    assert graphs("back/train.vi-en.en") == graphs("data/train.en-vi.en")


def test_target_trees_can_be_added(text):
    assert reverse("") == 0
    before = contents("back")
    Path("back/train.vi-en.en.graph").unlink()
    assert main(["add-trees", "back", "--split", "train", "--target-trees", "train.en.trees"]) == 0
    assert contents("back") == before


@pytest.mark.parametrize("tree", ["(S (UH Oops))", "(S (unclosed"])
def test_target_trees_that_do_not_fit_are_left_out(text, caplog, tree):
    set_line("train.en.trees", 6, tree)
    assert reverse("") == 0
    assert "train.en.trees:7" in caplog.text and not list(Path("back").glob("*.graph"))


def test_a_treebank_serves_as_text_and_trees(text):
    for language, words in (("en", ("dogs", "bark")), ("vi", ("chó", "sủa"))):
        rows = ["1\t{}\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_", "2\t{}\t_\tVERB\t_\t_\t0\troot\t_\t_"]
        Path(f"ud.{language}.conllu").write_text("\n".join([*rows, "", ""]).format(*words))
    assert preprocess(splits="--trainpref ud") == 0
    assert sentences("train", "vi") == [["▁chó", "▁sủa"]]
    for language in ("en", "vi"):
        graph = GraphFile(f"data/train.en-vi.{language}")[0]
        assert [graph.labels[node] for node in graph.token_parents] == ["NOUN", "VERB"]


def test_a_failed_run_keeps_its_parse(text, tiny_parser, monkeypatch):
    from syntax_nmt.parsing.parser import Parser

    parsed, parse = [], Parser.parse
    monkeypatch.setattr(
        Parser, "parse", lambda self, group: parsed.extend(group) or parse(self, group)
    )
    for path in text.glob("*.trees"):
        path.unlink()
    with monkeypatch.context() as disk:
        disk.setattr(SentenceWriter, "write", lambda *_: Path("/dev/full").write_text("x"))
        assert preprocess(f"--parser {tiny_parser}") == 1
    assert len(parsed) > 150 and not Path("data").exists()

    parsed.clear()
    set_line("train.en", 0, "The word bó̩ò̩lu is new.")
    assert preprocess(f"--parser {tiny_parser}") == 0
    assert len(parsed) == 1 and not list(text.glob("data.*"))
    assert len(GraphFile("data/train.en-vi.en")[0].labels) > 6

    assert preprocess("--like data", "again") == 0
    assert contents("again") == contents("data")
    assert reverse(f"--target-parser {tiny_parser}") == 0
    assert graphs("back/train.vi-en.en") == graphs("data/train.en-vi.en")
