from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.reports.drawing.layout import lay_out
from syntax_nmt.trees.brackets import parse_tree
from syntax_nmt.trees.conllu import parse_conllu
from syntax_nmt.trees.matching import build_graph
from syntax_nmt.trees.tree import Tree
from tests.dependencies import heads, with_heads

tagged = st.builds(Tree, st.sampled_from(["X", "PRP$"]), st.tuples(st.sampled_from(["i", "boats"])))
trees = st.recursive(
    tagged,
    lambda below: st.builds(
        Tree, st.sampled_from(["S", "WHADVP"]), st.lists(below, min_size=1, max_size=3).map(tuple)
    ),
    max_leaves=15,
)


@given(trees, st.integers(1, 4))
def test_boxes_keep_apart_and_stand_over_their_words(tree, letters):
    # Tokens that ignore the words' bounds leave some tags with several and some with none.
    text = "".join(tree.leaves())
    tokens = [text[start : start + letters] for start in range(0, len(text), letters)]
    layout = lay_out(build_graph(tree, tokens), tokens)
    check_boxes(layout, tokens)
    assert not any(box.crosses for box in layout.boxes)


@given(heads())
def test_relations_stand_over_their_words_and_crossing_arcs_are_marked(heads):
    parse = parse_conllu(with_heads(heads))
    layout = lay_out(parse.graph, parse.words)
    check_boxes(layout, parse.words)
    relations = [layout.boxes[layout.boxes[word.parent].parent] for word in layout.words]
    for at, (head, relation) in enumerate(zip(heads, relations, strict=True)):
        assert relation.x == layout.words[at].x
        between = range(min(at, head - 1), max(at, head - 1)) if head else ()
        assert relation.crosses == any(word not in relations[head - 1].words for word in between)


def check_boxes(layout, tokens):
    assert all(left.x < right.x for left, right in pairwise(layout.words))
    for one, other in combinations(layout.boxes, 2):
        assert one.level != other.level or abs(one.x - other.x) >= (one.width + other.width) / 2
    under = [[] for _ in layout.boxes]
    for position in range(len(tokens)):
        node = layout.first_word + position
        while node >= 0:
            under[node].append(position)
            node = layout.boxes[node].parent
    for box, words in zip(layout.boxes, under, strict=True):
        assert list(box.words) == words
        assert 0 <= box.x - box.width / 2 <= layout.width - box.width
        assert box.parent < 0 or layout.boxes[box.parent].level > box.level


def test_a_node_is_described_by_its_words():
    tree = parse_tree("(S (NP (A a) (B b)) (C c) (D d) (E e) (F f))")
    layout = lay_out(build_graph(tree, tree.leaves()), tree.leaves())
    described = [layout.describe(index) for index in (1, 2, layout.first_word)]
    assert described == ["S “a b … e f”", "NP “a b”", "“a”"]
