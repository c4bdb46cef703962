import random

import torch
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.modules.forest import label_key
from syntax_nmt.modules.labels import LabelEmbedding
from syntax_nmt.modules.tree_input import surrounding_labels
from tests.forests import forest_of, random_graph


def labels_by_walking(graph, token):
    def path(place):
        nodes = [graph.token_parents[place]]
        while nodes[-1]:
            nodes.append(graph.parents[nodes[-1]])
        return nodes

    length = len(graph.token_parents)
    nodes = (path(token) + [0, 0])[:3]
    for edge in (min, max):
        highest = [None, None]
        for node in path(token):
            below = [place for place in range(length) if node in path(place)]
            if edge(below) == token and max(below) - min(below) + 1 < length:
                highest = [node, graph.parents[node]]
        nodes += highest
    return [0 if node is None else label_key(graph.labels[node]) for node in nodes]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=4), st.integers())
def test_the_labels_are_those_found_by_walking_up_from_each_token(lengths, seed):
    rng = random.Random(seed)
    graphs = [random_graph(rng, length) for length in lengths]
    found = surrounding_labels(forest_of(graphs), len(graphs), 10)
    for graph, length, rows in zip(graphs, lengths, found, strict=True):
        assert rows[:length].tolist() == [labels_by_walking(graph, n) for n in range(length)]
        assert not rows[length:].any()


def test_fine_tuning_gives_new_labels_their_own_rows_and_keeps_the_old_ones():
    trained, tuned, loaded = (LabelEmbedding(4) for _ in range(3))
    trained.set_labels(["NP", "VP"])
    tuned.set_labels(["NP", "nsubj", "obj"])
    tuned.load_state_dict(trained.state_dict())
    loaded.load_state_dict(tuned.state_dict())
    keys = torch.tensor([label_key(name) for name in ("NP", "VP", "nsubj", "obj", "unseen")])
    before, after = trained.rows(keys).tolist(), loaded.rows(keys).tolist()
    assert before[2:] == [0, 0, 0] and after[:2] == before[:2]
    assert len(set(after)) == 5 and after[4] == 0
    assert torch.equal(loaded.table.weight, trained.table.weight)
