from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.data.source import Source
from syntax_nmt.inference.cutting import MAX_SUBWORDS, cut
from syntax_nmt.text.subwords import BPE
from syntax_nmt.trees.graph import Graph


def paths(source):
    """Each subword with the labels from it up to the root."""
    graph = source.graph

    def upwards(node):
        return [graph.labels[node], *upwards(graph.parents[node])] if node >= 0 else []

    return list(zip(source.subwords, map(upwards, graph.token_parents), strict=True))


@given(st.lists(st.integers(1, 60), min_size=1, max_size=20), st.sampled_from([",", "."]))
def test_parts_keep_every_subword_under_its_nodes_and_end_with_a_clause(sizes, mark):
    subwords, parents = [], []
    for clause, size in enumerate(sizes):
        subwords += ["a@@", "b"] * (size // 2) + [mark]
        parents += [clause + 1] * (len(subwords) - len(parents))
    labels = ("TOP", *(f"S{clause}" for clause in range(len(sizes))))
    whole = Source(tuple(subwords), Graph(labels, (-1, *[0] * len(sizes)), tuple(parents)))
    parts = cut(whole, BPE)
    assert [path for part in parts for path in paths(part)] == paths(whole)
    assert all(len(part.subwords) <= MAX_SUBWORDS and part.subwords[-1] == mark for part in parts)
