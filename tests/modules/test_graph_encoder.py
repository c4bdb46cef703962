import random

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from syntax_nmt.errors import InputError
from syntax_nmt.modules.aggregators import AGGREGATORS, Aggregator, register_aggregator
from syntax_nmt.modules.graph_encoder import GraphEncoder, span_means
from syntax_nmt.modules.labels import MAX_LABELS
from syntax_nmt.trees.graph import ROOT, Graph
from tests.forests import LABELS, forest_of, random_graph


def aggregate(name, layer, vectors):
    vectors = torch.stack(vectors)
    if name == "mean":
        return vectors.mean(0)
    weight, bias = layer.linear.weight, layer.linear.bias
    if name == "gcn":
        return (weight @ vectors.mean(0) + bias).relu()
    return torch.stack([(weight @ vector + bias).relu() for vector in vectors]).amax(0)


def encode_by_the_equations(encoder, name, graph, tokens):
    one = forest_of([graph])
    start = encoder.embedding(one.labels, tokens[one.positions], one.is_token)
    parents = graph.parents + graph.token_parents
    nodes = range(len(parents))
    forward = backward = list(start)
    for down, up in zip(encoder.forward_layers, encoder.backward_layers, strict=True):
        forward = [
            aggregate(name, down, [forward[u] for u in nodes if v in (u, parents[u])])
            for v in nodes
        ]
        backward = [
            aggregate(name, up, [backward[u] for u in nodes if u in (v, parents[v])]) for v in nodes
        ]
    states = torch.cat([torch.stack(forward), torch.stack(backward)], dim=1)
    return states, states.amax(0) if name == "pool" else states.mean(0)


@pytest.mark.parametrize("name", ["mean", "gcn", "pool"])
@settings(max_examples=15)
@given(st.lists(st.integers(0, 6), min_size=1, max_size=4), st.integers(1, 3), st.integers(0, 999))
def test_a_batch_follows_equations_3_to_10(name, lengths, layers, seed):
    torch.manual_seed(seed)
    graphs = [random_graph(random.Random(seed + row), n) for row, n in enumerate(lengths)]
    tokens = torch.randint(20, (len(lengths), max(lengths) + 1))
    encoder = GraphEncoder(20, 6, layers, name)
    encoder.embedding.set_labels(LABELS)
    encoded = encoder(forest_of(graphs), tokens, torch.randn(*tokens.shape, 5))
    for row, graph in enumerate(graphs):
        states, summary = encode_by_the_equations(encoder, name, graph, tokens[row])
        torch.testing.assert_close(encoded.nodes[row][~encoded.padding[row]], states)
        torch.testing.assert_close(encoded.summary[row], summary)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=4), st.integers(0, 999))
def test_a_node_reads_the_states_from_its_first_token_to_its_last(lengths, seed):
    graphs = [random_graph(random.Random(seed + row), n) for row, n in enumerate(lengths)]
    states, expected = torch.randn(len(lengths), max(lengths) + 1, 3), []
    for graph, own in zip(graphs, states, strict=True):
        parents = graph.parents + graph.token_parents
        below = [[] for _ in parents]
        for place in range(len(graph.token_parents)):
            node = len(graph.parents) + place
            while node >= 0:
                below[node].append(place)
                node = parents[node]
        expected += [own[p[0] : p[-1] + 1].mean(0) if p else torch.zeros(3) for p in below]
    torch.testing.assert_close(span_means(forest_of(graphs), states), torch.stack(expected))


def test_labels_and_subwords_get_their_own_rows_and_unseen_labels_share_one():
    encoder = GraphEncoder(20, 6, 1, "mean")
    encoder.embedding.set_labels(LABELS)
    forest = forest_of([Graph((*LABELS, "NEW", "NEWER"), (-1, 0, 0, 0, 0, 0, 0), (0, 0))])
    vectors = encoder.embedding(forest.labels, torch.arange(9) % 2, forest.is_token)
    assert torch.equal(vectors[5], vectors[6])
    assert len(vectors.unique(dim=0)) == 8


def test_too_many_labels_are_refused():
    with pytest.raises(InputError, match="different labels"):
        GraphEncoder(20, 6, 1, "mean").embedding.set_labels([*map(str, range(MAX_LABELS + 1))])


def test_an_aggregator_of_ones_own_is_found_by_name(monkeypatch):
    monkeypatch.setattr(AGGREGATORS, "parts", dict(AGGREGATORS.parts))
    with pytest.raises(InputError, match="no aggregator 'sum'. Choose from mean, gcn, pool"):
        GraphEncoder(20, 6, 1, "sum")

    @register_aggregator("sum")
    class Sum(Aggregator):
        def forward(self, states, neighbours):
            return neighbours.reduce(states, "sum")

    encoder = GraphEncoder(20, 6, 1, "sum")
    torch.nn.init.ones_(encoder.embedding.table.weight)
    forest = forest_of([Graph((ROOT,), (-1,), (0, 0))])
    nodes = encoder(forest, torch.tensor([[4, 5, 2]]), torch.zeros(1, 3, 5)).nodes[0]
    assert nodes[:, 0].tolist() == [3, 1, 1]
    assert nodes[:, -1].tolist() == [1, 2, 2]
