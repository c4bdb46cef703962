import pytest
import torch

from syntax_nmt.cli import main
from syntax_nmt.parsing import folder, store
from syntax_nmt.parsing.evalb import bracket_score
from syntax_nmt.parsing.optimizer import Optimizer
from syntax_nmt.parsing.parser import Parser
from syntax_nmt.parsing.spans import Bracketing, read_treebank

TREEBANK = """( (S (NP-SBJ (-NONE- *))
     (VP (VB Go) (NP (NN café)))))

(ROOT (NP (DT the) (NN boat)) (. .))
(())
"""


def score(parser, trees):
    gold = read_treebank(trees)
    found = parser.parse([tree.words for tree in gold])
    return bracket_score(gold, map(Bracketing.from_tree, found))


@pytest.fixture
def train(tiny_parser, tmp_path):
    def run(output, *more, treebank=TREEBANK, encoder=None):
        encoder = encoder or tiny_parser.with_name("encoder")
        trees = tmp_path / "trees"
        trees.write_bytes(treebank.encode())
        options = ["--train", trees, "--dev", trees, "--encoder", encoder, "-o", tmp_path / output]
        return main(["train-parser", *map(str, options), "--epochs", "3", *more])

    return run


def test_the_parser_learns_the_sample(parser, sample_text):
    assert score(parser, sample_text / "test.en.trees").f1 > 90


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_reported_score_is_that_of_the_saved_parser(train, tmp_path, capsys, precision):
    assert train("parser", "-l", "de", "--precision", precision) == 0
    parser = Parser.load(tmp_path / "parser", precision=precision)
    assert str(score(parser, tmp_path / "trees")) in capsys.readouterr().out
    assert parser.language == "de"
    weights = torch.load(tmp_path / "parser" / store.WEIGHTS)
    assert {weight.dtype for weight in weights.values()} == {torch.float32}


def test_the_way_a_treebank_was_saved_changes_nothing(train, tmp_path):
    train("plain")
    train("saved", treebank="\ufeff" + TREEBANK.replace("\n", "\r\n").replace("é", "e\u0301"))
    assert store.fingerprint(tmp_path / "plain") == store.fingerprint(tmp_path / "saved")


def test_mistakes_are_named_and_leave_no_folder(train, tmp_path, capsys):
    assert train("out", treebank="(TOP (NN word))") == 1
    assert train("out", encoder=tmp_path) == 1
    assert train("out", "--epochs", "0") == 1
    assert train("trees") == 1
    errors = capsys.readouterr().err
    for cause in ("holds no phrases", "as the encoder", "above zero", "already exists"):
        assert cause in errors
    assert [path.name for path in tmp_path.iterdir()] == ["trees"]


def test_updates_too_small_for_bf16_add_up(tiny_parser):
    model = folder.load(tiny_parser)[0]
    name = "pretrained_model.encoder.layer.0.output.dense.weight"
    optimizer = Optimizer(model, learning_rate=1e-4, steps=10, dtype=torch.bfloat16)
    before = optimizer.masters[name].clone()
    for _ in range(10):
        optimizer.step(model.get_parameter(name).sum())
    assert (optimizer.masters[name] < before).all()
    assert torch.equal(model.get_parameter(name), optimizer.masters[name].bfloat16())
