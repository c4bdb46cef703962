import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.errors import InputError
from syntax_nmt.trees.brackets import MAX_DEPTH, format_tree, parse_tree
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.formats import read_parses
from syntax_nmt.trees.parse import Parse
from syntax_nmt.trees.tree import Tree

tags = st.builds(
    Tree, st.sampled_from(["NN", "-LRB-", "."]), st.tuples(st.text("a()é[", min_size=1))
)
trees = st.recursive(
    tags,
    lambda smaller: st.builds(
        Tree, st.sampled_from(["NP", "S"]), st.lists(smaller, min_size=1, max_size=3).map(tuple)
    ),
    max_leaves=12,
)


@given(trees)
def test_writing_then_reading_gives_the_tree_back(tree):
    text = format_tree(tree)
    assert parse_tree(text) == tree
    assert parse_tree(text.replace("(", "\n( ").replace(")", " )")) == tree


@given(
    trees,
    st.sampled_from(
        ["(TOP {})", "(ROOT {0} {0})", "(TOP {0}) {0}", "(TOP a {})", "(TOP (X) {})", "{}"]
    ),
)
def test_the_quick_reader_gives_what_the_general_one_gives(tree, frame):
    text = frame.format(format_tree(tree))
    assert Parse.read(text) == Parse.of(parse_tree(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(TOP (NN a)", "never closed"),
        ("(TOP (NN a)))", "no opening one"),
        ("We left .", "outside any bracket"),
        ("(TOP " + "(X " * 5000 + "a" + ")" * 5001, f"over {MAX_DEPTH} levels"),
    ],
    ids=["open", "closed", "text", "deep"],
)
def test_a_malformed_tree_is_named_by_its_first_line(tmp_path, text, cause):
    (tmp_path / "trees").write_text(f"(S\n  (NN fine))\n{text}\n(S (NN fine))\n")
    with pytest.raises(InputError, match=f"trees:3: .*{cause}"):
        list(read_parses(tmp_path / "trees"))


def test_the_deepest_tree_allowed_can_be_cleaned_and_written():
    text = "(TOP " + "(X " * (MAX_DEPTH - 1) + "a" + ")" * MAX_DEPTH
    assert format_tree(clean(parse_tree(text))) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("( (S (NP-SBJ=2 (NN a)) (NP (-NONE- *T*-1))))", "(TOP (S (NP (NN a))))"),
        ("(ROOT (ADVP|PRT (RB up)) (CODE <TURN>) (SU /))", "(TOP (ADVP (RB up)))"),
        ("(NP (-LRB- -LRB-) (NN##case=nom## 1\\/2))", "(TOP (NP (-LRB- -LRB-) (NN 1/2)))"),
        ("(ROOT (X (A a))) (ROOT (X (B b)))", "(TOP (X (A a)) (X (B b)))"),
        ("(())", "(TOP)"),
    ],
)
def test_cleaning(text, cleaned):
    assert format_tree(clean(parse_tree(text))) == cleaned
