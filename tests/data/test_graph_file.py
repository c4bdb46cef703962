import pickle
from dataclasses import asdict

import numpy as np
import pytest

from syntax_nmt.data.graph_file import GraphFile, GraphWriter, PackedGraphs, graph_path
from syntax_nmt.errors import InputError
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.trees.graph import Graph

GRAPHS = [
    Graph(("TOP", "NP", "NN"), (-1, 0, 1), (2, 2)),
    Graph.flat(0),
    Graph(("TOP", *(f"L{index}" for index in range(300))), tuple(range(-1, 300)), (300, 7)),
]
ORIGIN = TreeOrigin("parser", "benepar_en3", "abc")


@pytest.fixture
def prefix(tmp_path):
    for suffix in ("bin", "idx"):
        (tmp_path / f"train.{suffix}").write_text(suffix)
    writer = GraphWriter()
    for graph in GRAPHS:
        writer.add(graph)
    writer.write(tmp_path / "train", ORIGIN)
    return tmp_path / "train"


def test_graphs_come_back_also_in_a_worker(prefix):
    pickled = pickle.dumps(GraphFile(prefix))
    graphs = pickle.loads(pickled)
    assert [graphs[index] for index in range(len(graphs))] == GRAPHS
    assert graphs.origin == ORIGIN
    assert len(pickled) < 500


def test_gathering_equals_packing(prefix):
    ids = np.array([0, 2, 1, 0])
    packed = PackedGraphs.from_graphs([GRAPHS[index] for index in ids])
    np.testing.assert_equal(asdict(GraphFile(prefix).gather(ids)), asdict(packed))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-1], "cut short"),
        (lambda content: content[:40], "cut short"),
        (lambda content: b"", "cut short"),
        (lambda content: content.replace(b'"version": 1', b'"version": 2'), "Upgrade"),
    ],
)
def test_a_damaged_or_later_file(prefix, damage, message):
    graph_path(prefix).write_bytes(damage(graph_path(prefix).read_bytes()))
    with pytest.raises(InputError, match=message):
        GraphFile(prefix)


def test_graphs_of_other_text_and_no_graphs(prefix):
    prefix.with_suffix(".bin").write_text("nib")
    with pytest.raises(InputError, match="made for other text"):
        GraphFile(prefix)
    graph_path(prefix).unlink()
    with pytest.raises(InputError, match="missing.*add-trees"):
        GraphFile(prefix)
