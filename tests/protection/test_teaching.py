"""Training pairs get the stand-ins that translation gives the same sentences."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from fairseq.data import Dictionary, LanguagePairDataset

from syntax_nmt.data.graph_file import PackedGraphs
from syntax_nmt.data.sentences import Text
from syntax_nmt.data.state_file import TokenStates
from syntax_nmt.exchange.splicing import Pairs, Parts
from syntax_nmt.protection.stand_ins import TAUGHT
from syntax_nmt.protection.teaching import Teacher
from tests.protection.conftest import LOSSLESS, scripted

ROWS = [
    (
        "We saw 1,200 boats in Port Zog.",
        "In Port Zog sahen wir 1.200 Boote.",
        "(S (NP (PRP We)) (VP (VBD saw) (NP (CD 1,200) (NNS boats)) "
        "(PP (IN in) (NP (NNP Port) (NNP Zog)))) (. .))",
    ),
    ("we we we we we we we", "wir wir", "(S " + "(PRP we) " * 7 + ")"),
    ("sailor", "Matrose", "(NP (NN sailor))"),
]


@pytest.fixture(scope="module")
def epochs():
    """For each seed and row: the subwords of both sides, the graph and its states' rows."""
    dictionary = Dictionary()
    for piece in LOSSLESS.subwords.pieces:
        dictionary.add_symbol(piece)
    encoder = scripted()._reader.encoder
    sources = encoder.from_trees([row[2] for row in ROWS], [row[0] for row in ROWS])
    sides = [each.subwords for each in sources], [LOSSLESS.encode_target(row[1]) for row in ROWS]
    source, target = (
        Text.of([torch.tensor([*map(dictionary.index, row), dictionary.eos()]) for row in side])
        for side in sides
    )
    graphs = PackedGraphs.from_graphs([each.graph for each in sources])
    graphs = replace(graphs, states=TokenStates(None, graphs.token_parents))
    dataset = LanguagePairDataset(
        source, source.sizes, dictionary, target, target.sizes, dictionary
    )
    spans = (np.array([[side.starts[2], len(side.tokens) - 1]]) for side in (source, target))
    teacher = Teacher(
        dataset, Pairs(source, target, graphs), Parts(np.array([2]), *spans, np.zeros((1, 2)))
    )

    def epoch(seed, rate=1):
        new, (packed,) = teacher.apply(dataset, [graphs], rate, str(seed))
        return [
            (
                *([dictionary[token] for token in side[at][:-1]] for side in (new.src, new.tgt)),
                packed[at],
                packed.gather(np.array([at])).states.rows.tolist(),
            )
            for at in range(len(ROWS))
        ]

    assert [row[0] for row in epoch(0, rate=0)] == list(map(list, sides[0]))
    assert epoch(1) == epoch(1)
    return [epoch(seed) for seed in range(60)]


def blurred(subwords):
    return re.sub("<0x[01].>", "_", "".join(subwords))


def test_both_sides_get_the_same_stand_ins(epochs):
    seen = set()
    for source, target, graph, states in (row for epoch in epochs for row in epoch):
        stand_ins = [sorted(filter(TAUGHT.spellings.get, side)) for side in (source, target)]
        assert stand_ins[0] == stand_ins[1]
        assert len(source) == len(graph.token_parents) == len(states)
        seen.update(stand_ins[0])
    assert seen == set(TAUGHT.spellings)
    assert {blurred(epoch[0][1]) for epoch in epochs} == {
        blurred(epochs[0][0][1])
    } and "Zog" not in LOSSLESS.decode_target(epochs[0][0][1])


def test_a_pair_is_what_translation_would_read(epochs):
    (best,) = scripted().nbest(ROWS[0][0], 1, trees=ROWS[0][2])
    source, _, graph, _ = epochs[0][0]
    assert (blurred(source), graph) == (blurred(best.sentences[0].source), best.sentences[0].graph)


def test_a_linked_word_becomes_a_term_or_gets_tags(epochs):
    plain = [
        "".join(LOSSLESS.encode_source(ROWS[2][0])),
        "".join(LOSSLESS.encode_target(ROWS[2][1])),
    ]
    assert {tuple(map(blurred, epoch[2][:2])) for epoch in epochs} == {
        tuple(plain),
        ("▁_", "▁_"),
        tuple(f"_{side}_" for side in plain),
    }
