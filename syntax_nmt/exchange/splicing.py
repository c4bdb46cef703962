"""Replacing parts of sentence pairs, trees included, in a whole corpus at once."""

from dataclasses import dataclass, fields

import numpy as np

from syntax_nmt.data.graph_file import PackedGraphs, ranges, starts_of
from syntax_nmt.data.sentences import Text


@dataclass(frozen=True)
class Pairs:
    source: Text
    target: Text
    graphs: PackedGraphs  # of the source


@dataclass(frozen=True)
class Parts:
    """Parts of pairs. A span is [parts, 2]: its first place in the corpus, and that after its last.

    Where the graphs are flat, a part has no nodes: an empty span just after the root.
    """

    sentences: np.ndarray  # [parts]
    source: np.ndarray  # spans of Text.tokens
    target: np.ndarray
    nodes: np.ndarray  # spans of PackedGraphs.labels: the subtree over the source span

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, which: np.ndarray) -> "Parts":
        return Parts(*(getattr(self, field.name)[which] for field in fields(self)))


@dataclass(frozen=True)
class _Splice:
    """One array of the corpus with its holes filled."""

    origins: np.ndarray  # for each new place, the old one that it copies
    fillers: np.ndarray  # for each new place, the number of its filler; -1 if it was kept
    counts: np.ndarray  # for each sentence, its new size

    @classmethod
    def of(
        cls, counts: np.ndarray, sentences: np.ndarray, holes: np.ndarray, fillers: np.ndarray
    ) -> "_Splice":
        order = np.argsort(holes[:, 0], kind="stable")
        # Kept runs and fillers take turns, and a kept run comes first and last.
        runs = np.empty((2 * len(order) + 1, 2), np.int64)
        runs[0::2] = np.concatenate([[0], holes[order].ravel(), [counts.sum()]]).reshape(-1, 2)
        runs[1::2] = fillers[order]
        numbers = np.full(len(runs), -1)
        numbers[1::2] = order
        lengths = runs[:, 1] - runs[:, 0]
        growth = np.bincount(sentences, (np.diff(fillers) - np.diff(holes))[:, 0], len(counts))
        return cls(
            ranges(runs[:, 0], lengths), numbers.repeat(lengths), counts + growth.astype(int)
        )


def splice(pairs: Pairs, holes: Parts, fillers: Parts) -> Pairs:
    """The pairs with each hole replaced by its filler. No two holes may overlap."""
    graphs = pairs.graphs
    source = _Splice.of(pairs.source.sizes, holes.sentences, holes.source, fillers.source)
    target = _Splice.of(pairs.target.sizes, holes.sentences, holes.target, fillers.target)
    nodes = _Splice.of(graphs.node_counts, holes.sentences, holes.nodes, fillers.nodes)

    # A graph has no token for the end of a sentence.
    is_token = np.ones(len(source.origins), bool)
    is_token[source.counts.cumsum() - 1] = False
    ends_before = np.arange(len(pairs.source)).repeat(pairs.source.sizes)
    tokens = (source.origins - ends_before[source.origins])[is_token]

    old_roots, roots = starts_of(graphs.node_counts), starts_of(nodes.counts)
    old_parents = graphs.parents + old_roots.repeat(graphs.node_counts)
    old_token_parents = graphs.token_parents + old_roots.repeat(graphs.token_counts)
    moved = np.zeros(len(graphs.labels), np.int64)
    moved[nodes.origins[nodes.fillers < 0]] = np.flatnonzero(nodes.fillers < 0)
    shifts = np.zeros(len(holes), np.int64)
    filled = np.flatnonzero(nodes.fillers >= 0)
    shifts[nodes.fillers[filled]] = filled - nodes.origins[filled]
    hooks = old_roots[holes.sentences]
    has_nodes = holes.nodes[:, 0] < holes.nodes[:, 1]
    hooks[has_nodes] = old_parents[holes.nodes[has_nodes, 0]]

    def new_parents(old: np.ndarray, numbers: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """A filler's parents move with it, and its top hangs where the hole's top hung."""
        new, places = moved[old], np.flatnonzero(numbers >= 0)
        old, numbers = old[places], numbers[places]
        inside = old >= fillers.nodes[numbers, 0]
        new[places] = np.where(inside, old + shifts[numbers], moved[hooks[numbers]])
        return new - roots.repeat(counts)

    parents = new_parents(old_parents[nodes.origins], nodes.fillers, nodes.counts)
    parents[roots] = -1
    token_counts = source.counts - 1
    return Pairs(
        Text(pairs.source.tokens[source.origins], source.counts),
        Text(pairs.target.tokens[target.origins], target.counts),
        PackedGraphs(
            graphs.label_names,
            nodes.counts,
            token_counts,
            graphs.labels[nodes.origins],
            parents,
            new_parents(old_token_parents[tokens], source.fillers[is_token], token_counts),
            graphs.states and graphs.states[tokens],
        ),
    )
