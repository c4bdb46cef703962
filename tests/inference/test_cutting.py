import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.data.source import Source
from syntax_nmt.inference.cutting import MAX_SUBWORDS, cut
from syntax_nmt.text.subwords import BPE, SENTENCEPIECE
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


@pytest.mark.parametrize(
    "sentence",
    [
        "▁It ▁is ▁3 . 5 ▁a ▁b ▁c .",
        "<0xE4> <0xB8> <0xAD> <0xE3> <0x80> <0x82>",  # 中。
    ],
)
def test_raw_text_is_cut_only_where_sentences_end(sentence):
    subwords = tuple(sentence.split())
    parts = cut(Source(subwords * 40, Graph.flat(40 * len(subwords))), SENTENCEPIECE)
    assert [part.subwords for part in parts] == [subwords] * 40


def test_no_character_is_cut_between_its_bytes():
    parts = cut(Source(("<0xE4>", "<0xB8>", "<0xAD>") * 101, Graph.flat(303)), SENTENCEPIECE)
    assert [len(part.subwords) for part in parts] == [150, 153]
