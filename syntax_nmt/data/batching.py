"""From the graphs of some sentences to the tensors that a model takes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from syntax_nmt.data.graph_file import PackedGraphs, starts_of
from syntax_nmt.modules.forest import label_key

MAX_NODES = 200_000  # in a batch's padded graphs


def collate_graphs(parts: Sequence[PackedGraphs]) -> dict[str, Tensor]:
    """The fields of a Forest, as a plain dict because fairseq moves no dataclass to the GPU.

    The sentences are those of the parts, in order. In each, the labelled nodes precede the tokens.
    Where the leaves have word states, those are under "states", token after token.
    """
    graphs = PackedGraphs.joined(parts)
    node_counts, token_counts = graphs.node_counts, graphs.token_counts
    sizes = node_counts + token_counts
    sentences = np.repeat(np.arange(len(sizes)), sizes)
    roots = starts_of(sizes)[sentences]
    positions = np.maximum(np.arange(len(sentences)) - roots - node_counts[sentences], -1)
    is_token = positions >= 0

    labels = np.zeros_like(sentences)
    labels[~is_token] = np.array([label_key(name) for name in graphs.label_names])[graphs.labels]
    parents = np.empty_like(sentences)
    parents[~is_token] = np.maximum(graphs.parents, 0)
    parents[is_token] = graphs.token_parents
    tensors = {
        "labels": torch.from_numpy(labels),
        "positions": torch.from_numpy(positions),
        "parents": torch.from_numpy(parents + roots),
        "sentences": torch.from_numpy(sentences),
    }
    if graphs.states:
        tensors["states"] = torch.from_numpy(graphs.states.vectors())
    return tensors


def cap_nodes(batch: np.ndarray, node_counts: np.ndarray, max_nodes: int) -> list[np.ndarray]:
    """Halve a batch of sentence ids until its padded graphs have at most `max_nodes` nodes."""
    if len(batch) == 1 or len(batch) * node_counts[batch].max() <= max_nodes:
        return [batch]
    halves = np.array_split(batch, 2)
    return [part for half in halves for part in cap_nodes(half, node_counts, max_nodes)]
