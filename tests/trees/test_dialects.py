import json
from pathlib import Path

import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.trees.brackets import format_tree, parse_tree
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.pairing import TreeReader
from syntax_nmt.trees.parse import Parse

CASES = (Path(__file__).parents[1] / "inputs/other_treebanks.jsonl").read_bytes().splitlines()


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["case"])
def test_other_treebanks(case, tmp_path):
    (tmp_path / "trees").write_text(case["tree"], encoding="utf-8")
    reader, tokens = TreeReader(tmp_path / "trees", "text"), case["text"].split()
    if "error" in case["right"]:
        with pytest.raises(InputError, match="trees:1: .* do not match text:1"):
            reader.take(1, tokens)
        return
    graph = reader.take(1, tokens)
    assert "ID" not in graph.labels and 0 not in graph.token_parents
    assert not reader.failed_parses
    if "given alone" in case["right"]:
        assert Parse.of(parse_tree(case["tree"])).words == tuple(tokens)


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("( (IP (NP *pro*) (C 0) (NUM 0) (VB a)) (ID x,1))", "(IP (NUM 0) (VB a))"),
        ("( (S (N a)) (ID 1)) ( (S (N b)) (ID 2))", "(S (N a)) (S (N b))"),
        ("( (INTJ Oh) (ID 1))", "(INTJ Oh)"),
        ("(S (NP-SBJ *pro*) (JJ *wow*) (NFP *))", "(S (JJ *wow*) (NFP *))"),
        ("(TOP (N a) (ID b))", "(N a) (ID b)"),
        (
            "( (IP (N hest$-hestur) (D $inn-hinn) (N A-b-a-b) (, ---)) (ID 1))",
            "(IP (N hest) (D inn) (N A-b) (, -))",
        ),
        ("(NP (JJ well-known) (NN by-law))", "(NP (JJ well-known) (NN by-law))"),
        (
            "(S (NP (*-1)) (SBAR (0) (CD (0)) (NNP (PBB))) (NN (wet sand)) (Z (-LRB-)))",
            "(S (SBAR (CD 0) (NNP PBB)) (NN wet sand) (Z -LRB-))",
        ),
        (
            "(S (PRP We) (VP (VBD (left))) (NP (NN it)))",
            "(S (PRP We) (VP (VBD left)) (NP (NN it)))",
        ),
        ("(S (PRP We) (NP (NN )) (, ) (VBD left))", "(S (PRP We) (VBD left))"),
    ],
)
def test_only_what_is_not_spoken_is_dropped(text, cleaned):
    tree = parse_tree(text)
    assert format_tree(clean(tree)) == f"(TOP {cleaned})"
    assert Parse.of(tree) == Parse.of(parse_tree(f"(TOP {cleaned})"))
