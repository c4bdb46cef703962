"""A fairseq language-pair dataset whose batches carry the source's graphs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from fairseq.data import BaseWrapperDataset, LanguagePairDataset

from syntax_nmt.data.batching import cap_nodes, collate_graphs
from syntax_nmt.data.graph_file import PackedGraphs, ranges, starts_of
from syntax_nmt.data.state_file import STATES, TokenStates, map_states


class Graphs(Protocol):
    """The graphs of a set of sentences, on disk or in memory."""

    @property
    def node_counts(self) -> np.ndarray: ...

    def gather(self, ids: np.ndarray) -> PackedGraphs: ...


class FlatGraphs:
    """Stands in for a missing graph file where no model reads trees."""

    def __init__(self, sizes: np.ndarray) -> None:
        self.sizes = sizes  # with the end-of-sentence symbol
        self.node_counts = np.ones(len(sizes), dtype=np.int64)

    def gather(self, ids: np.ndarray) -> PackedGraphs:
        return PackedGraphs.flat(self.sizes[ids] - 1)


class WithStates:
    """Graphs whose leaves carry the word states that are stored for their text."""

    def __init__(self, graphs: Graphs, sizes: np.ndarray, prefix: Path) -> None:
        STATES.check_text(prefix)
        self.graphs, self.node_counts, self.prefix = graphs, graphs.node_counts, prefix
        self.starts = starts_of(sizes - 1)

    def gather(self, ids: np.ndarray) -> PackedGraphs:
        graphs = self.graphs.gather(ids)
        tokens = ranges(self.starts[ids], graphs.token_counts)
        return replace(graphs, states=self._states[tokens])

    @cached_property
    def _states(self) -> TokenStates:
        return map_states(self.prefix)

    def __getstate__(self) -> dict[str, Any]:
        """A data worker maps the file itself."""
        return {name: value for name, value in vars(self).items() if name != "_states"}


class GraphPairDataset(BaseWrapperDataset):
    """`shards` follow the source's own parts (train, train1, ...), repeats included."""

    dataset: LanguagePairDataset

    def __init__(self, pairs: LanguagePairDataset, shards: Sequence[Graphs], max_nodes: int):
        super().__init__(pairs)
        self.shards = shards
        self.starts = np.cumsum([0, *(len(shard.node_counts) for shard in shards)])
        self.max_nodes = max_nodes

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = self.dataset.collater(samples)
        if samples:
            ids = batch["id"].numpy()  # fairseq has sorted the rows
            shards = np.searchsorted(self.starts, ids, side="right") - 1
            runs = np.split(np.arange(len(ids)), np.flatnonzero(np.diff(shards)) + 1)
            local = ids - self.starts[shards]
            parts = [self.shards[shards[run[0]]].gather(local[run]) for run in runs]
            batch["net_input"]["graph"] = collate_graphs(parts)
        return batch

    def batch_by_size(
        self,
        indices: np.ndarray,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[np.ndarray]:
        """Batches by text tokens alone, so that every graph mode sees the same ones.

        The multiple is always 1: with any other, fairseq-fixed drops the last sentences.
        """
        # fairseq fails on a sentence over --max-tokens. It gets a batch to itself.
        long = self.dataset.num_tokens_vec(indices) > (max_tokens or np.inf)
        batches = self.dataset.batch_by_size(indices[~long], max_tokens, max_sentences, 1)
        batches = [*batches, *indices[long, None]]
        labelled = np.concatenate([shard.node_counts for shard in self.shards])
        nodes = labelled + self.dataset.src_sizes - 1
        return [part for batch in batches for part in cap_nodes(batch, nodes, self.max_nodes)]

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> Any:
        return self.dataset.filter_indices_by_size(indices, max_sizes)
