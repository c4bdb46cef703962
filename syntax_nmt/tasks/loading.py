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
from syntax_nmt.data.dataset import FlatGraphs, GraphPairDataset, Graphs, WithStates
from syntax_nmt.data.graph_file import GraphFile, graph_path
from syntax_nmt.data.state_file import STATES, StateOrigin, read_state_origin
from syntax_nmt.data.states import training_states
from syntax_nmt.errors import InputError
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.models.config import SyntaxModelConfig, option
from syntax_nmt.modules.word_table import WordTable
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.graph import ROOT

if TYPE_CHECKING:
    from syntax_nmt.exchange.exchange import SubtreeExchange
    from syntax_nmt.protection.teaching import Teacher

EXCHANGE_TREES: Any = ChoiceEnum(["auto", "source", "target", "none"])


@dataclass
class LoadingConfig(TranslationConfig):
    bpe_dropout: float = option(0.0, "split the training text anew each epoch, skipping merges")
    subtree_exchange: float = option(0.0, "the share of an epoch's pairs that get other subtrees")
    exchange_trees: EXCHANGE_TREES = option("auto", "whose subtrees; none takes any linked spans")
    max_nodes: int = option(MAX_NODES, "split a batch whose padded graphs have more nodes")
    upsample_primary: int = option(1, "how often train repeats beside train1, train2, ...")


@dataclass(frozen=True)
class _Part:
    """One binarized file of a split."""

    prefix: Path
    sizes: np.ndarray

    @property
    def has_trees(self) -> bool:
        return graph_path(self.prefix).exists()


class Loader:
    """The splits of the data directories, with as much of the trees as the models read."""

    def __init__(
        self, cfg: LoadingConfig, directories: Sequence[Path], pipeline: Pipeline, seed: int
    ) -> None:
        for name in ("bpe_dropout", "subtree_exchange"):
            if not 0 <= getattr(cfg, name) <= 1:
                raise InputError(f"--{name.replace('_', '-')} is a rate between 0 and 1.")
        self.cfg, self.directories, self.pipeline, self.seed = cfg, directories, pipeline, seed
        self.models: list[SyntaxModel] = []  # those built so far
        self.word_tables: list[WordTable] = []  # those that learn from the training set
        self._exchanges: dict[Path, SubtreeExchange] = {}
        self._teachers: dict[Path, Teacher] = {}

    @property
    def reads_trees(self) -> bool:
        return any(model.reads_trees for model in self.models)

    @property
    def stand_ins(self) -> float:
        """The share of pairs that teach stand-ins. Only a lossless vocabulary has their symbols."""
        rate = max((getattr(model.cfg, "stand_ins", 0.0) for model in self.models), default=0.0)
        if not 0 <= rate <= 1:
            raise InputError("--stand-ins is a rate between 0 and 1.")
        return rate if self.pipeline.lossless else 0.0

    @property
    def varies_each_epoch(self) -> bool:
        return bool(self.cfg.bpe_dropout or self.cfg.subtree_exchange or self.stand_ins)

    def training_labels(self) -> set[str]:
        labels = {ROOT}
        for directory in self.directories:
            for path in directory.glob(f"{self.cfg.train_subset}*.{self.cfg.source_lang}.graph"):
                labels.update(GraphFile(path.with_suffix("")).labels)
        return labels

    def describe_states(self, model: SyntaxModelConfig) -> None:
        """Tell a new model, and through it its checkpoints, which word states it learns from."""
        prefix = self._prefix(self.directories[0], self.cfg.train_subset, self.cfg.source_lang)
        origin = read_state_origin(prefix)
        model.state_dim, model.state_fingerprint = origin.dim, origin.fingerprint

    def state_origin(self) -> StateOrigin | None:
        """The encoder of the word states that the models read, if they do."""
        wanted = {model.cfg.state_fingerprint for model in self.models if model.cfg.word_states}
        if len(wanted) > 1:
            raise InputError("The models of an ensemble must read the states of one encoder.")
        return (
            training_states(self.directories[0], self.cfg.source_lang, *wanted) if wanted else None
        )

    def load(self, pairs: LanguagePairDataset, split: str, epoch: int) -> GraphPairDataset:
        training = split == self.cfg.train_subset
        directory = self.directories[(epoch - 1) % len(self.directories) if training else 0]
        parts = self._parts(pairs.src, directory, split, self.cfg.source_lang)
        shards = [self._graphs(part) for part in parts]
        if training and (self.cfg.subtree_exchange or self.stand_ins or self.word_tables):
            self._link(pairs, directory, shards)
        if training and self.cfg.subtree_exchange:
            # The last number keeps these draws apart from BPE-dropout's.
            rng = np.random.default_rng([self.seed, epoch, 1])
            pairs, shards = self._exchanges[directory].apply(pairs, self.cfg.subtree_exchange, rng)
        if training and self.stand_ins:
            seed = f"{self.seed} {epoch}"
            pairs, shards = self._teachers[directory].apply(pairs, shards, self.stand_ins, seed)
        if training and self.cfg.bpe_dropout:
            dropout = BpeDropout(self.pipeline.subwords, self.cfg.bpe_dropout, self.seed, epoch)
            pairs, shards = dropout.apply(pairs, shards)
        return GraphPairDataset(pairs, shards, self.cfg.max_nodes)

    def _parts(self, text: Any, directory: Path, split: str, language: str) -> list[_Part]:
        """The files that fairseq joined into this text (train, train1, ...), repeats included."""
        parts = [(text, 1)]
        if isinstance(text, ConcatDataset):
            parts = list(zip(text.datasets, text.sample_ratios, strict=True))
        return [
            _Part(self._prefix(directory, f"{split}{number or ''}", language), part.sizes)
            for number, (part, repeats) in enumerate(parts)
            for _ in range(repeats)
        ]

    def _graphs(self, part: _Part) -> Graphs:
        needed = self.reads_trees or not self.models
        graphs: Graphs = (
            GraphFile(part.prefix) if needed or part.has_trees else FlatGraphs(part.sizes)
        )
        if (wanted := self.state_origin()) is None:
            return graphs
        origin = read_state_origin(part.prefix)
        if origin.fingerprint != wanted.fingerprint:
            raise InputError(
                f"{STATES.path(part.prefix)} holds the states of {origin.name}, and the model "
                "learnt from another encoder's. Run `syntax-nmt add-states` with that one."
            )
        return WithStates(graphs, part.sizes, part.prefix)

    def _link(self, pairs: LanguagePairDataset, directory: Path, shards: list[Graphs]) -> None:
        """Align a directory's training set, once."""
        if directory in self._exchanges:
            return
        exchange = self._exchanges[directory] = self._exchange(pairs, directory, shards)
        if self.stand_ins:
            from syntax_nmt.protection.teaching import Teacher

            self._teachers[directory] = Teacher(pairs, exchange.pairs, exchange.sites.parts)

    def _exchange(
        self, pairs: LanguagePairDataset, directory: Path, shards: list[Graphs]
    ) -> "SubtreeExchange":
        from syntax_nmt.exchange.exchange import SubtreeExchange  # the aligner imports numba

        cfg = self.cfg
        parts = {
            "source": self._parts(pairs.src, directory, cfg.train_subset, cfg.source_lang),
            "target": self._parts(pairs.tgt, directory, cfg.train_subset, cfg.target_lang),
        }
        possible = [side for side in parts if all(part.has_trees for part in parts[side])]
        possible.append("none")
        side = str(cfg.exchange_trees)
        if side == "auto":
            side = "none" if any(model.encoder.flat for model in self.models) else possible[0]
        if self.reads_trees and side != "source":
            raise InputError(
                f"--exchange-trees {side} would break the source trees that this model reads. "
                "Leave it out, or add --graph-mode none."
            )
        if side not in possible:
            raise InputError(
                f"--exchange-trees {side} needs trees of the {side} side of the training set, and "
                f"{directory} has none. Add them with `syntax-nmt add-trees`."
            )
        target = [GraphFile(part.prefix) for part in parts["target"] if side == "target"]
        marks = self.pipeline.post_process
        return SubtreeExchange(pairs, marks, side, shards, target, self.word_tables)

    def _prefix(self, directory: Path, split: str, language: str) -> Path:
        source, target = self.cfg.source_lang, self.cfg.target_lang
        reverse = directory / f"{split}.{target}-{source}.{language}"
        if Path(f"{reverse}.idx").exists():
            return reverse
        return directory / f"{split}.{source}-{target}.{language}"
