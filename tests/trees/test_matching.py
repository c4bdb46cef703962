from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.text.subwords import BPE, SENTENCEPIECE
from syntax_nmt.trees.brackets import parse_tree
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.matching import build_graph, match_leaves


@st.composite
def two_splits(draw):
    text = draw(st.text("abc", min_size=2, max_size=12))

    def split():
        cuts = sorted(draw(st.sets(st.integers(1, len(text) - 1))))
        return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    return split(), split()


@given(two_splits())
def test_each_token_goes_to_the_leaf_with_most_of_its_characters(splits):
    leaves, tokens = splits
    leaf_of_character = iter([index for index, leaf in enumerate(leaves) for _ in leaf])
    votes = [Counter(next(leaf_of_character) for _ in token) for token in tokens]
    assert list(match_leaves(leaves, tokens)) == [vote.most_common(1)[0][0] for vote in votes]


@pytest.mark.parametrize(
    ("leaves", "tokens", "marks", "owners"),
    [
        ("do n't go", "don &apos;t go", None, [0, 1, 2]),
        ("[ a ] b", "&@@ #@@ 9@@ 1@@ ; a &#@@ 93; b", BPE, [0, 0, 0, 0, 0, 1, 2, 2, 3]),
        ("a ( b", "a -@@ LR@@ B- b", BPE, [0, 1, 1, 1, 2]),
        ("well - known", "well @@@ -@@ @ known", BPE, [0, 1, 1, 1, 2]),
        ("`` ` a ' ''", "&quot; &apos; a &apos; &quot;", None, [0, 1, 2, 3, 4]),
        ("`` a '' ...", "« a » …", None, [0, 1, 2, 3]),
        ("a / b", "a \\ / b", None, [0, 1, 1, 2]),
        ("a -- b", "a — b", None, [0, 1, 2]),
        ("the U.S. .", "the U.S.", None, [0, 1]),
        ("say &quot; a", "say &amp; quot ; a", None, [0, 1, 1, 1, 2]),
        ("a cat .", "▁a ▁ c at .", SENTENCEPIECE, [0, 1, 1, 1, 2]),
        ("a ♫ b", "▁a ▁ <0xE2> <0x99> <0xAB> ▁b", SENTENCEPIECE, [0, 1, 1, 1, 1, 2]),
        ("中 文", "▁ <0xE4> <0xB8> <0xAD> <0xE6> <0x96> <0x87>", SENTENCEPIECE, [0] * 4 + [1] * 3),
        ("b\xf3\u0329 a", "▁b \xf3 <0xCC> <0xA9> ▁a", SENTENCEPIECE, [0, 0, 0, 0, 1]),
        ("b\xf3\u0329\xf2\u0329lu .", "b\xf3 \u0329 \xf2 \u0329 lu .", None, [0] * 5 + [1]),
        ("a big red cat", "a <unk> <unk> cat", None, [0, 1, 2, 3]),
        ("a banana a b", "a <unk> a <unk>", None, [0, 1, 2, 3]),
        ("a well - known song", "a <unk> song", None, [0, 3, 4]),
        ("we do n't", "we <unk> &apos;t", None, [0, 1, 2]),
        ("in Huế now", "in Hu@@ <unk> now", BPE, [0, 1, 1, 2]),
        ("it 's [ a", "it &apos;s &@@ <unk> 9@@ 1@@ ; a", BPE, [0, 1, 2, 2, 2, 2, 2, 3]),
    ],
)
def test_other_escapes_splits_and_unknown_words(leaves, tokens, marks, owners):
    assert list(match_leaves(leaves.split(), tokens.split(), marks)) == owners


@pytest.mark.parametrize("tokens", ["We left", "We left !", "We <unk> left .", "They <unk> .", ""])
def test_other_text_does_not_match(tokens):
    assert match_leaves(["We", "left", "."], tokens.split()) is None


@given(two_splits(), two_splits())
def test_a_trusted_tree_always_fits_and_exactly_around_the_difference(ours, theirs):
    leaves = "".join(f"(X {leaf})" for leaf in ours[0])
    tree, tokens = (
        parse_tree(f"(S (A x) {leaves} (Z z))"),
        ["x", *("7" * len(token) for token in theirs[0]), "z"],
    )
    graph = build_graph(tree, tokens, trusted=True)
    tags = [graph.labels[node] for node in graph.token_parents]
    assert (len(tags), tags[0], tags[-1]) == (len(tokens), "A", "Z")


def test_a_tag_without_a_token_stays():
    graph = build_graph(parse_tree("(VP (MD can) (RB not) (VB go))"), ["cannot", "go"])
    assert graph == Graph(("TOP", "VP", "MD", "RB", "VB"), (-1, 0, 1, 1, 1), (2, 4))


@pytest.mark.parametrize(
    "text", ["(ROOT (S (NN a)))", "(S-1 (NN a))", "(S (NN a) (NP))", "((S (NN a) (-NONE- 0)))"]
)
def test_trees_are_cleaned(text):
    assert build_graph(parse_tree(text), ["a"]) == Graph(("TOP", "S", "NN"), (-1, 0, 1), (2,))


def near(leaves, tokens, marks=None):
    """The leaf of each token, or None."""
    tags = "".join(f"(T{at} {leaf})" for at, leaf in enumerate(leaves.split()))
    graph = build_graph(parse_tree(f"(S {tags})"), tokens.split(), marks)
    return graph and [node - 2 for node in graph.token_parents]


@pytest.mark.parametrize(
    ("leaves", "tokens", "marks", "owners"),
    [
        ("Wir gehen zu dem Markt .", "Wir gehen zum Markt .", None, [0, 1, 2, 4, 5]),
        ("à le revoir", "Au revoir", None, [0, 2]),
        ("Il parle à les enfants", "▁Il ▁par le ▁aux ▁enfants", SENTENCEPIECE, [0, 1, 1, 3, 4]),
        ("Học_sinh ở Hoà_Bình", "Học sinh ở Hòa Bình", None, [0, 0, 1, 2, 2]),
        ("They said *pro* they would leave", "They said they would leave", None, [0, 1, 3, 4, 5]),
        ("Sie geht zu dem alten Markt", "Sie <unk> zum alten Markt", None, [0, 1, 2, 4, 5]),
    ],
)
def test_a_tree_that_spells_its_line_a_little_otherwise(leaves, tokens, marks, owners):
    assert near(leaves, tokens, marks) == owners


@pytest.mark.parametrize(
    ("leaves", "tokens"),
    [
        ("Wir gehen zu dem Hafen .", "Wir gehen zum Markt ."),
        ("show me all flights from dallas to boston", "show me all flights from dallas to denver"),
        ("show all the fares from atlanta to dallas", "show all the fares from boston to dallas"),
        (
            "show me all flights to newark by way of houston",
            "show me all flights to newark by way of",
        ),
        ("We will leave in the morning .", "We will not leave in the morning ."),
        ("We left the old town at dawn .", "We left ."),
    ],
)
def test_a_like_sentence_does_not_fit(leaves, tokens):
    assert near(leaves, tokens) is None
