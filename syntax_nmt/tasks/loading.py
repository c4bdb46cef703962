"""Putting graphs beside the pairs that fairseq loaded, and varying the training set each epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq.data import ConcatDataset, LanguagePairDataset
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


@dataclass
class LoadingConfig(TranslationConfig):
    bpe_dropout: float = option(0.0, "split the training text anew each epoch, skipping merges")
    max_nodes: int = option(MAX_NODES, "split a batch whose padded graphs have more nodes")
    upsample_primary: int = option(1, "how often train repeats beside train1, train2, ...")


class Loader:
    """The splits of the data directories, with as much of the trees as the models read."""

    def __init__(
        self, cfg: LoadingConfig, directories: Sequence[Path], pipeline: Pipeline, seed: int
    ) -> None:
        self.cfg, self.directories, self.pipeline, self.seed = cfg, directories, pipeline, seed
        self.models: list[SyntaxModel] = []  # those built so far

    @property
    def reads_trees(self) -> bool:
        return any(model.reads_trees for model in self.models)

    @property
    def varies_each_epoch(self) -> bool:
        return bool(self.cfg.bpe_dropout)

    def training_labels(self) -> set[str]:
        labels = {ROOT}
        for directory in self.directories:
            for path in directory.glob(f"{self.cfg.train_subset}*.{self.cfg.source_lang}.graph"):
                labels.update(GraphFile(path.with_suffix("")).labels)
        return labels

    def load(self, pairs: LanguagePairDataset, split: str, epoch: int) -> GraphPairDataset:
        training = split == self.cfg.train_subset
        directory = self.directories[(epoch - 1) % len(self.directories) if training else 0]
        parts = [(pairs.src, 1)]
        if isinstance(pairs.src, ConcatDataset):
            parts = list(zip(pairs.src.datasets, pairs.src.sample_ratios, strict=True))
        shards: list[Graphs] = []
        for number, (part, repeats) in enumerate(parts):
            prefix = self._prefix(directory, f"{split}{number or ''}", self.cfg.source_lang)
            optional = bool(self.models) and not self.reads_trees
            flat = optional and not graph_path(prefix).exists()
            shards += [FlatGraphs(part.sizes) if flat else GraphFile(prefix)] * repeats
        if training and self.cfg.bpe_dropout:
            pairs, shards = self._bpe_dropout(epoch).apply(pairs, shards)
        return GraphPairDataset(pairs, shards, self.cfg.max_nodes)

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
