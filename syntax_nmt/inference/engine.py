"""Running a model over sentences that are ready for it: batching, search and attention."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data.data_utils import batch_by_size
from fairseq.utils import move_to_cuda
from torch.nn.utils.rnn import pad_sequence

from syntax_nmt.data.batching import MAX_NODES, cap_nodes, collate_graphs
from syntax_nmt.data.source import Source, pack
from syntax_nmt.inference.search import Attention, Hypothesis
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.modules.forest import Forest, label_key
from syntax_nmt.protection.stand_ins import TAUGHT, StandIns
from syntax_nmt.search.generator import FastGenerator
from syntax_nmt.search.guard import Guard, longest_repeat
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.graph import Graph

# Source subwords in a batch, times the beam. A CPU gains nothing from more than its cache holds.
BATCH_SIZES = {"cpu": 15_000, "cuda": 60_000}


class NeuralEngine:
    def __init__(self, model: SyntaxModel, pipeline: Pipeline, device: torch.device) -> None:
        self._model = model.to(device)
        self._device = device
        self._source_dictionary = model.encoder.dictionary
        self._target_dictionary = model.decoder.dictionary
        self.stand_ins = TAUGHT
        if not (model.cfg.stand_ins and pipeline.lossless):
            vocabularies = self._source_dictionary.indices, self._target_dictionary.indices
            self.stand_ins = StandIns.borrowed(*vocabularies, pipeline.post_process)

    @torch.no_grad()
    def search(
        self, sources: Sequence[Source], beam: int, best: int, length_penalty: float, guarded: bool
    ) -> list[list[Hypothesis]]:
        """The `best` hypotheses of each source, in the order given."""
        generator = FastGenerator(
            [self._model], self._target_dictionary, beam_size=beam, len_penalty=length_penalty
        )
        found: list[list[Hypothesis]] = [[] for _ in sources]
        for batch in self.batches(sources, BATCH_SIZES[self._device.type] // beam):
            chosen = [sources[index] for index in batch]
            sample: dict[str, Any] = {"net_input": self.net_input(chosen)}
            if guarded:
                sample["guard"] = self._guard(chosen)
            for index, ranked in zip(batch, generator.generate([self._model], sample), strict=True):
                found[index] = [self._hypothesis(each) for each in ranked[:best]]
        return found

    @torch.no_grad()
    def attention(self, source: Source, target: Sequence[str]) -> Attention:
        """Read a translation again, this time keeping the weights."""
        net_input = self.net_input([source])
        dictionary = self._target_dictionary
        previous = [[dictionary.eos(), *map(dictionary.index, target)]]
        _, extra = self._model(
            **net_input, prev_output_tokens=torch.tensor(previous, device=self._device)
        )
        over_source = extra["attn"][0][0].cpu().numpy()
        encoder = self._model.encoder.graph_encoder
        if encoder is None:
            return Attention(over_source, source.graph if self._model.reads_trees else None, None)
        seen = _as_graph(encoder.transform(Forest.of(net_input["graph"])), source.graph.labels)
        return Attention(over_source, seen, extra["graph_attn"][0][0].cpu().numpy())

    def batches(self, sources: Sequence[Source], budget: int) -> Iterator[list[int]]:
        lengths = np.array([len(source.subwords) + 1 for source in sources], dtype=np.int64)
        nodes = np.array([len(source.graph.labels) + len(source.subwords) for source in sources])
        order = lengths.argsort(kind="stable")
        budget = max(budget, int(lengths.max(initial=0)))
        for batch in batch_by_size(order, lengths.__getitem__, max_tokens=budget):
            yield from (part.tolist() for part in cap_nodes(np.array(batch), nodes, MAX_NODES))

    def net_input(self, sources: Sequence[Source]) -> dict[str, Any]:
        dictionary = self._source_dictionary
        rows = [
            torch.tensor([*map(dictionary.index, source.subwords), dictionary.eos()])
            for source in sources
        ]
        net_input = {
            "src_tokens": pad_sequence(rows, batch_first=True, padding_value=dictionary.pad()),
            "src_lengths": torch.tensor([len(row) for row in rows]),
            "graph": collate_graphs([pack(sources)]),
        }
        return move_to_cuda(net_input, self._device) if self._device.type == "cuda" else net_input

    def _guard(self, sources: Sequence[Source]) -> Guard:
        counts = [Counter(source.subwords) for source in sources]
        # A borrowed stand-in is an ordinary number wherever the source does not have it.
        taught = self.stand_ins.taught
        symbols = [
            symbol
            for symbol in self.stand_ins.spellings
            if taught or any(symbol in each for each in counts)
        ]
        owed = np.array([[each[symbol] for symbol in symbols] for each in counts], np.int64)
        return Guard.of(
            np.array([self._target_dictionary.index(symbol) for symbol in symbols], np.int64),
            owed,
            (owed > 0) | taught,
            np.array([longest_repeat(source.subwords) for source in sources]),
        )

    def _hypothesis(self, found: dict[str, Any]) -> Hypothesis:
        symbols = self._target_dictionary.symbols
        ids = found["tokens"][:-1].tolist()
        start = self._target_dictionary.bos()  # fairseq does not print it either
        return Hypothesis(
            tuple(symbols[each] for each in ids if each != start), float(found["score"])
        )


def _as_graph(forest: Forest, labels: Sequence[str]) -> Graph:
    """One sentence's forest, whose labelled nodes precede its tokens."""
    names = {label_key(label): label for label in labels}
    keys = forest.labels[~forest.is_token].tolist()
    parents = forest.parents.tolist()
    return Graph(
        tuple(names.get(key, "?") for key in keys),  # a transform may bring labels of its own
        (-1, *parents[1 : len(keys)]),
        tuple(parents[len(keys) :]),
    )
