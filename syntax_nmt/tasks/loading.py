"""Putting graphs beside the pairs that fairseq loaded, and varying the training set each epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from fairseq.data import ConcatDataset, LanguagePairDataset
from fairseq.dataclass import ChoiceEnum
from fairseq.tasks.translation import TranslationConfig

from syntax_nmt.data.batching import MAX_NODES
from syntax_nmt.data.bpe_dropout import BpeDropout
from syntax_nmt.data.dataset import FlatGraphs, GraphPairDataset, Graphs
from syntax_nmt.data.graph_file import GraphFile, graph_path
from syntax_nmt.errors import InputError
from syntax_nmt.models.base import SyntaxModel, option
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import Bpe
from syntax_nmt.trees.graph import ROOT

if TYPE_CHECKING:
    from syntax_nmt.exchange.exchange import SubtreeExchange

EXCHANGE_TREES: Any = ChoiceEnum(["auto", "source", "target", "none"])


@dataclass
class LoadingConfig(TranslationConfig):
    bpe_dropout: float = option(0.0, "split the training text anew each epoch, skipping merges")
    subtree_exchange: float = option(0.0, "the share of an epoch's pairs that get other subtrees")
    exchange_trees: EXCHANGE_TREES = option("auto", "whose subtrees; none takes any linked spans")
    max_nodes: int = option(MAX_NODES, "split a batch whose padded graphs have more nodes")
    upsample_primary: int = option(1, "how often train repeats beside train1, train2, ...")


class Loader:
    """The splits of the data directories, with as much of the trees as the models read."""

    def __init__(
        self, cfg: LoadingConfig, directories: Sequence[Path], pipeline: Pipeline, seed: int
    ) -> None:
        self.cfg, self.directories, self.pipeline, self.seed = cfg, directories, pipeline, seed
        self.models: list[SyntaxModel] = []  # those built so far
        self._exchanges: dict[Path, SubtreeExchange] = {}

    @property
    def reads_trees(self) -> bool:
        return any(model.reads_trees for model in self.models)

    @property
    def varies_each_epoch(self) -> bool:
        return bool(self.cfg.bpe_dropout or self.cfg.subtree_exchange)

    def training_labels(self) -> set[str]:
        labels = {ROOT}
        for directory in self.directories:
            for path in directory.glob(f"{self.cfg.train_subset}*.{self.cfg.source_lang}.graph"):
                labels.update(GraphFile(path.with_suffix("")).labels)
        return labels

    def load(self, pairs: LanguagePairDataset, split: str, epoch: int) -> GraphPairDataset:
        training = split == self.cfg.train_subset
        directory = self.directories[(epoch - 1) % len(self.directories) if training else 0]
        shards = self._trees(pairs.src, directory, split, self.cfg.source_lang)
        if training and self.cfg.subtree_exchange:
            if directory not in self._exchanges:
                self._exchanges[directory] = self._exchange(pairs, directory, shards)
            # The last number keeps these draws apart from BPE-dropout's.
            rng = np.random.default_rng([self.seed, epoch, 1])
            pairs, shards = self._exchanges[directory].apply(pairs, self.cfg.subtree_exchange, rng)
        shards = shards or [FlatGraphs(pairs.src_sizes)]
        if training and self.cfg.bpe_dropout:
            pairs, shards = self._bpe_dropout(epoch).apply(pairs, shards)
        return GraphPairDataset(pairs, shards, self.cfg.max_nodes)

    def _trees(self, text: Any, directory: Path, split: str, language: str) -> list[Graphs]:
        """The graphs of a side's parts (train, train1, ...), or none if they are not all there."""
        repeats = text.sample_ratios if isinstance(text, ConcatDataset) else [1]
        prefixes = [
            self._prefix(directory, f"{split}{number or ''}", language)
            for number, count in enumerate(repeats)
            for _ in range(count)
        ]
        needed = language == self.cfg.source_lang and (self.reads_trees or not self.models)
        if needed or all(graph_path(prefix).exists() for prefix in prefixes):
            return [GraphFile(prefix) for prefix in prefixes]
        return []

    def _exchange(
        self, pairs: LanguagePairDataset, directory: Path, source_trees: list[Graphs]
    ) -> "SubtreeExchange":
        from syntax_nmt.exchange.exchange import SubtreeExchange  # the aligner imports numba

        if not 0 < self.cfg.subtree_exchange <= 1:
            raise InputError("--subtree-exchange is a share between 0 and 1, such as 0.7.")
        target_trees = self._trees(
            pairs.tgt, directory, self.cfg.train_subset, self.cfg.target_lang
        )
        available = {"source": source_trees, "target": target_trees}
        side = str(self.cfg.exchange_trees)
        if side == "auto":
            flat = any(model.encoder.flat for model in self.models)
            side = next((name for name in available if available[name] and not flat), "none")
        if self.reads_trees and side != "source":
            raise InputError(
                f"--exchange-trees {side} would break the source trees that this model reads. "
                "Leave it out, or add --graph-mode none."
            )
        if side != "none" and not available[side]:
            raise InputError(
                f"--exchange-trees {side} needs trees of the {side} side of the training set, and "
                f"{directory} has none. Add them with `syntax-nmt add-trees`."
            )
        return SubtreeExchange(
            pairs,
            self.pipeline.post_process,
            source_trees if side == "source" else [],
            target_trees if side == "target" else [],
        )

    def _prefix(self, directory: Path, split: str, language: str) -> Path:
        source, target = self.cfg.source_lang, self.cfg.target_lang
        reverse = directory / f"{split}.{target}-{source}.{language}"
        if Path(f"{reverse}.idx").exists():
            return reverse
        return directory / f"{split}.{source}-{target}.{language}"

    def _bpe_dropout(self, epoch: int) -> BpeDropout:
        if not 0 < self.cfg.bpe_dropout <= 1:
            raise InputError("--bpe-dropout is a rate between 0 and 1, such as 0.1.")
        if not isinstance(self.pipeline.subwords, Bpe):
            raise InputError(
                f"--bpe-dropout needs BPE codes, and {self.directories[0]} has none. If BPE split "
                "its text, record them with `syntax-nmt add-trees --bpe-codes FILE`."
            )
        return BpeDropout(self.pipeline.subwords, self.cfg.bpe_dropout, self.seed, epoch)
