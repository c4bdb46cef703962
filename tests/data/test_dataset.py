import random

import numpy as np
import torch
from fairseq.data import LanguagePairDataset
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.data.dataset import GraphPairDataset
from syntax_nmt.data.graph_file import PackedGraphs
from tests.forests import dictionary, graph_tensors, random_sentences


def dataset_of(sentences, max_nodes=10**6, cut=0):
    sources, graphs, _ = zip(*sentences, strict=True)
    pairs = LanguagePairDataset(sources, [len(source) for source in sources], dictionary())
    return GraphPairDataset(
        pairs,
        [PackedGraphs.from_graphs(graphs[:cut]), PackedGraphs.from_graphs(graphs[cut:])],
        max_nodes,
    )


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8), st.integers(0, 8))
def test_each_row_gets_its_own_graph_after_sorting_and_across_shards(lengths, cut):
    sentences = random_sentences(lengths)
    dataset = dataset_of(sentences, cut=cut)
    ids = random.Random(cut).sample(range(len(lengths)), len(lengths))
    batch = dataset.collater([dataset[i] for i in ids])
    expected = graph_tensors([sentences[i][1] for i in batch["id"]])
    torch.testing.assert_close(batch["net_input"]["graph"], expected)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(1, 300))
def test_batches_lose_no_sentence_and_keep_under_the_cap_on_nodes(lengths, max_nodes):
    sentences = random_sentences(lengths)
    dataset = dataset_of(sentences, max_nodes)
    batches = dataset.batch_by_size(dataset.ordered_indices(), 200, None, 8)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    for batch in batches:
        widest = max(len(sentences[i][1].labels) + lengths[i] for i in batch)
        assert len(batch) == 1 or len(batch) * widest <= max_nodes
