from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.parsing.spans import Bracketing, Phrase, read_treebank
from syntax_nmt.trees.brackets import format_tree, parse_tree
from syntax_nmt.trees.conllu import parse_conllu
from syntax_nmt.trees.parse import Parse
from syntax_nmt.trees.tree import Tree
from tests.dependencies import MARKET

tagged = st.builds(Tree, st.sampled_from(["NN", "VB"]), st.tuples(st.sampled_from("abc")))
subtrees = st.recursive(
    tagged,
    lambda below: st.builds(
        Tree, st.sampled_from(["S", "NP"]), st.lists(below, min_size=1, max_size=3).map(tuple)
    ),
    max_leaves=12,
)


@given(st.lists(subtrees, max_size=3))
def test_a_tree_survives_the_way_through_spans(children):
    tree = Tree("TOP", tuple(children))
    assert Bracketing.from_tree(tree).to_tree() == tree


def test_unary_chains_are_named_from_the_top_down():
    tree = parse_tree("(TOP (S (VP (VB Go) (NP (NN home)))))")
    assert Bracketing.from_tree(tree).chains() == {(0, 2): "S::VP", (1, 2): "NP"}


def test_words_that_share_a_tag_or_have_none():
    found = Bracketing.from_tree(parse_tree("(TOP (NP ở (Np Hà Nội)))"))
    assert (found.words, found.tags) == (["ở", "Hà", "Nội"], ["UNK", "Np", "Np"])


def test_the_deepest_tree_can_be_read_back():
    words = [f"w{index}" for index in range(500)]
    phrases = [Phrase(start, 500, label) for start in range(500) for label in ("S", "VP")]
    tree = Bracketing(words, ["NN"] * 500, phrases).to_tree()
    assert parse_tree(format_tree(tree)).leaves() == words


def test_a_dependency_treebank_gives_spans_that_make_its_graph_again(tmp_path):
    (tmp_path / "train.conllu").write_text(MARKET)
    (bracketing,) = read_treebank(tmp_path / "train.conllu")
    assert Parse.of(bracketing.to_tree()).graph == parse_conllu(MARKET).graph
