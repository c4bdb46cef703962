"""`syntax_translation`: fairseq's translation task, with a graph beside each source sentence."""

import argparse
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.data import Dictionary
from fairseq.dataclass import ChoiceEnum
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationTask
from torch import Tensor

from syntax_nmt.data.dataset import FlatGraphs, GraphPairDataset
from syntax_nmt.data.graph_file import training_origin
from syntax_nmt.data.source import SourceEncoder
from syntax_nmt.errors import InputError
from syntax_nmt.kernels.precision import translation_dtype
from syntax_nmt.kernels.process import tune_process
from syntax_nmt.models import architectures  # noqa: F401
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.models.config import option
from syntax_nmt.optimization import adam, clock  # noqa: F401
from syntax_nmt.optimization.criterion import FusedCrossEntropy
from syntax_nmt.optimization.muon import mark_hidden_matrices
from syntax_nmt.search.generator import AligningGenerator, FastGenerator, Translations
from syntax_nmt.tasks import console, fairseq_fixes, starting
from syntax_nmt.tasks.checkpoint import Checkpoint
from syntax_nmt.tasks.interactive import ConstraintSplitter, Conversation
from syntax_nmt.tasks.loading import Loader, LoadingConfig
from syntax_nmt.tasks.printing import Detokenizer, Printing
from syntax_nmt.tasks.vocabulary import Vocabulary, check_shards, mismatch
from syntax_nmt.text.pipeline import Pipeline

logger = logging.getLogger(__name__)

PRECISIONS: Any = ChoiceEnum(["auto", "fp32", "bf16", "int8"])
INPUT_FORMATS: Any = ChoiceEnum(["text", "trees"])
MAX_POSITIONS = 12_000  # fairseq-generate's default batch
UNSUPPORTED = ("truncate_source", "left_pad_target", "num_batch_buckets")

# On import, so that `--user-dir syntax_nmt` serves fairseq's own tasks too.
fairseq_fixes.allow_stock_checkpoints()
fairseq_fixes.copy_checkpoints_atomically()
fairseq_fixes.report_divergence()
clock.tell_the_time()
console.prepare()


@dataclass
class SyntaxTranslationConfig(LoadingConfig):
    precision: PRECISIONS = option("auto", "auto is the fastest native type; int8 decodes on a CPU")
    parser: str = option("", "fairseq-interactive: a benepar model's name or folder")
    input_format: INPUT_FORMATS = option("text", "fairseq-interactive: what each line holds")
    tokenized: bool = option(False, "fairseq-interactive: text comes and goes in Moses tokens")
    max_source_positions: int = option(MAX_POSITIONS, "most tokens in a source sentence")
    max_target_positions: int = option(MAX_POSITIONS, "most tokens in a target sentence")


def _computes_in_fp16(common: Any, precision: str) -> bool:
    on_gpu = torch.cuda.is_available() and not common.cpu
    return on_gpu and translation_dtype(precision, torch.device("cuda")) == torch.float16


@register_task("syntax_translation", dataclass=SyntaxTranslationConfig)
class SyntaxTranslationTask(TranslationTask):
    cfg: SyntaxTranslationConfig
    watchers: Sequence[Callable[[], None]] = ()  # of checkpoints, for a program that trains

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        console.refuse_flags(parser)

    def __init__(self, cfg: SyntaxTranslationConfig, src_dict: Dictionary, tgt_dict: Dictionary):
        super().__init__(cfg, src_dict, tgt_dict)
        for name in UNSUPPORTED:
            if getattr(cfg, name):
                raise InputError(f"syntax_translation has no --{name.replace('_', '-')}.")
        self.directories = [Path(path) for path in utils.split_paths(cfg.data)]
        self.pipeline = Pipeline.load(self.directories[0], cfg.source_lang, cfg.target_lang)
        self.vocabulary = Vocabulary.of(self.directories[0], self.pipeline)
        check_shards(self.directories, self.pipeline)
        self.printing = Printing(self.directories[0], self.pipeline)
        self.src_dict, self.tgt_dict = self.printing.dictionaries(src_dict, tgt_dict)
        self.run: str | None = None  # see Checkpoint.run
        self.precision = str(cfg.precision)
        self.conversation: Conversation | None = None
        if cfg.eval_bleu_remove_bpe is None:
            cfg.eval_bleu_remove_bpe = self.pipeline.post_process
        if console.fairseq_command():
            tune_process()
        self.command = fairseq_fixes.command_config(cfg)
        if self.command is not None:
            self._adjust(self.command)
        seed = 1 if self.command is None else self.command.common.seed
        self.loader = Loader(cfg, self.directories, self.pipeline, seed)

    def _adjust(self, command: Any) -> None:
        fairseq_fixes.load_checkpoints_on_every_rank(command)
        self.printing.adjust(command)
        for path in map(Path, utils.split_paths(command.common_eval.path or "")):
            if path.is_file():
                Checkpoint.load(path).check_fits(self.directories[0], self.pipeline)
        common, optimizer = command.common, command.optimizer
        # The fp16 wrappers step on half-precision weights or flat copies, and keep their Adam.
        plain = not (common.fp16 or common.amp or common.tpu)
        if plain and _computes_in_fp16(common, self.precision):
            fairseq_fixes.scale_the_loss(command)
        if common.amp:
            self.precision = "fp16"
        if plain and getattr(optimizer, "_name", None) == "adam" and not optimizer.use_old_adam:
            optimizer._name = "fused_adam"

    def state_dict(self) -> dict[str, Any]:
        return {"vocabulary": asdict(self.vocabulary), "run": self.run}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """For programs that load checkpoints themselves. The commands have checked theirs."""
        if part := self.vocabulary.difference(Vocabulary(**state_dict.get("vocabulary", {}))):
            raise mismatch("This checkpoint", part, self.directories[0])

    def post_save(self, path: str, updates: int) -> None:
        for watcher in self.watchers:
            watcher()

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **_: Any) -> None:
        super().load_dataset(split, epoch, combine)
        self.datasets[split] = self.loader.load(self.datasets[split], split, epoch)

    def has_sharded_data(self, split: str) -> bool:
        """If so, each epoch loads the data again, with new batches and new workers.

        fairseq-train asks about "train", whatever --train-subset is.
        """
        return bool(self.loader.varies_each_epoch or super().has_sharded_data(split))

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> SyntaxModel:
        if not from_checkpoint and getattr(cfg, "word_states", False):
            self.loader.describe_states(cfg)
        model = super().build_model(cfg, from_checkpoint)
        if not isinstance(model, SyntaxModel):
            raise InputError(
                f"{type(model).__name__} is not a syntax_nmt model. Use --task translation for it."
            )
        model.set_precision(self.precision)
        if not from_checkpoint:
            model.set_labels(self.loader.training_labels())
            mark_hidden_matrices(model)
            if model.encoder.word_table is not None:
                self.loader.word_tables.append(model.encoder.word_table)
            if self.command is not None:
                self.run = starting.begin(self.command, model, self.directories[0], self.pipeline)
        if self.cfg.eval_bleu and self.cfg.eval_bleu_detok == "space":
            self.tokenizer = None if self.cfg.eval_tokenized_bleu else self.printing.for_scores()
        self.loader.models.append(model)
        return model

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        if self.precision == "int8":
            raise InputError("--precision int8 is for translating. Train with auto, bf16 or fp32.")
        plain = getattr(cfg, "_name", None) in ("cross_entropy", "label_smoothed_cross_entropy")
        if not plain or cfg.get("report_accuracy", False) or cfg.get("ignore_prefix_size", 0):
            return super().build_criterion(cfg, *args, **kwargs)
        return FusedCrossEntropy(self, cfg.sentence_avg, cfg.get("label_smoothing", 0.0))

    def optimizer_step(self, optimizer: Any, model: SyntaxModel, update_num: int) -> None:
        fairseq_fixes.step_unscaled_once(optimizer)

    def build_generator(
        self,
        models: list[SyntaxModel],
        args: Any,
        seq_gen_cls: type | None = None,
        extra_gen_cls_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> Any:
        extra = dict(extra_gen_cls_kwargs or {})
        if seq_gen_cls is None and getattr(args, "print_alignment", None):
            seq_gen_cls, extra["print_alignment"] = AligningGenerator, args.print_alignment
        return super().build_generator(models, args, seq_gen_cls or FastGenerator, extra, **kwargs)

    def build_tokenizer(self, args: Any) -> Any:
        tokenizer = super().build_tokenizer(args)
        if self.datasets:  # fairseq-generate
            return tokenizer or self.printing.for_scores()
        self._converse()
        return tokenizer or (None if self.cfg.tokenized else Detokenizer(self.pipeline))

    def build_bpe(self, args: Any) -> Any:
        bpe = super().build_bpe(args)
        if bpe is not None or self.conversation is None or not self.pipeline.takes_raw_text:
            return bpe
        tokenized = self.cfg.tokenized or bool(self.command and self.command.tokenizer)
        return ConstraintSplitter(self.pipeline, self.tgt_dict, tokenized)

    def _converse(self) -> Conversation:
        if self.conversation is None:
            on_cpu = self.command is not None and self.command.common.cpu
            encoder = SourceEncoder(
                self.pipeline,
                training_origin(self.directories[0], self.cfg.source_lang),
                parser=self.cfg.parser,
                reads_trees=self.loader.reads_trees,
                states=self.loader.state_origin(),
                tokenized=self.cfg.tokenized,
                device="cpu" if on_cpu else "auto",
                precision=self.precision,
            )
            takes_trees = self.cfg.input_format == "trees"
            if encoder.reads_trees and not takes_trees:
                logger.info("Parsing with %s", encoder.parser.path)  # fail before the first line
            limit = self.cfg.max_source_positions
            self.conversation = Conversation(encoder, takes_trees, self.src_dict, limit)
        return self.conversation

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        if not self.pipeline.takes_raw_text and self.cfg.input_format == "text":
            lines = [encode_fn(line) for line in lines]  # fairseq's --tokenizer and --bpe
        tokens = self._converse().read(lines)
        return tokens, [len(each) for each in tokens]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], constraints: Any = None
    ) -> GraphPairDataset:
        if self.conversation is not None:
            return self.conversation.dataset(self.tgt_dict, constraints, self.cfg.max_nodes)
        if self.loader.reads_trees:
            raise InputError("This model needs trees, not only tokens. Use syntax_nmt.Translator.")
        pairs = super().build_dataset_for_inference(src_tokens, src_lengths, constraints)
        return GraphPairDataset(pairs, [FlatGraphs(pairs.src_sizes)], self.cfg.max_nodes)

    def inference_step(
        self, generator: Any, models: list[SyntaxModel], sample: Any, *args: Any, **kwargs: Any
    ) -> Translations:
        net_input = sample["net_input"]
        if "graph" not in net_input and self.conversation is not None:
            graph, device = self.conversation.buffer.last_graph, net_input["src_tokens"].device
            net_input["graph"] = {name: tensor.to(device) for name, tensor in graph.items()}
        return super().inference_step(generator, models, sample, *args, **kwargs)

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        fairseq_fixes.keep_bleu_meters_loadable()
