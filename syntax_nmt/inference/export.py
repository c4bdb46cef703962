"""`syntax-nmt export`: from a data directory and checkpoints to one folder."""

import logging
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from syntax_nmt.data.graph_file import TreeOrigin
from syntax_nmt.data.source import locate_parser, training_origin
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_directory
from syntax_nmt.inference import folder
from syntax_nmt.parsing import store
from syntax_nmt.tasks.fairseq_fixes import allow_stock_checkpoints
from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.pipeline import Pipeline

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    config: dict[str, Any]  # the model's options
    task: dict[str, Any]
    weights: dict[str, Tensor]

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        allow_stock_checkpoints()
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            config, task, weights = state["cfg"]["model"], state["cfg"]["task"], state["model"]
        except pickle.UnpicklingError:
            raise InputError(
                f"{path} holds something other than weights and options, and loading it could run "
                "code. Give a checkpoint that fairseq-train wrote with this plugin."
            ) from None
        except FileNotFoundError:
            raise
        except (EOFError, LookupError, OSError, RuntimeError, TypeError):
            raise InputError(f"{path} is cut short or is not a fairseq checkpoint.") from None
        if not isinstance(config, dict) or "graph_mode" not in config:
            raise InputError(f"{path} was not trained with one of syntax_nmt's architectures.")
        return cls(path, config, task, weights)


def export(data: Path, paths: Sequence[Path], destination: Path, parser: str | None = None) -> None:
    """Write the folder, whole or not at all."""
    with atomic_directory(destination) as staging:
        first = Checkpoint.load(paths[0])
        pipeline = Pipeline.load(data, first.task.get("source_lang"), first.task.get("target_lang"))
        if not pipeline.takes_raw_text:
            raise InputError(
                f"{data} does not have the subword model that split its text. Record it with "
                f"`syntax-nmt add-trees {data} --split valid --trees FILE`, "
                "adding --bpe-codes or --spm-model."
            )
        _check_dictionaries(first, data, pipeline)
        model = folder.build(first.config, data, pipeline)
        weights = _average(first, paths[1:])
        try:
            model.load_state_dict(weights)
        except RuntimeError:
            raise InputError(
                f"{first.path} does not fit the dictionaries in {data}. "
                "Give the data directory that it was trained on."
            ) from None
        origin = None
        if model.reads_trees:
            origin = _pack_parser(training_origin(data, pipeline.source_lang), parser, staging)
        folder.save(staging, folder.ModelFolder(model, pipeline, origin), first.config, data)


def _check_dictionaries(checkpoint: Checkpoint, data: Path, pipeline: Pipeline) -> None:
    """Other dictionaries of the same size would load, and translate into nonsense."""
    trained_on = Path(checkpoint.task.get("data") or data)
    if not trained_on.is_absolute():  # relative to a working directory that we do not know
        return
    for language in (pipeline.source_lang, pipeline.target_lang):
        given, used = (dictionary_path(directory, language) for directory in (data, trained_on))
        if used.exists() and Dictionary.load(given).symbols != Dictionary.load(used).symbols:
            raise InputError(
                f"{checkpoint.path} was trained with {used}, which differs from {given}. "
                "Give the data directory that it was trained on."
            )


def _average(first: Checkpoint, others: Sequence[Path]) -> dict[str, Tensor]:
    """The mean of the weights. Whole numbers, such as the table of labels, must be equal."""
    sums = {
        name: weight.to(torch.float32, copy=True)
        for name, weight in first.weights.items()
        if weight.is_floating_point()
    }
    for other in map(Checkpoint.load, others):
        if not _same_model(first, other):
            raise InputError(
                f"{other.path} and {first.path} are not checkpoints of one model, "
                "so their weights cannot be averaged."
            )
        for name, total in sums.items():
            total += other.weights[name]
    return first.weights | {name: total / (1 + len(others)) for name, total in sums.items()}


def _same_model(first: Checkpoint, other: Checkpoint) -> bool:
    def options(checkpoint: Checkpoint) -> dict[str, Any]:
        return {name: value for name, value in checkpoint.config.items() if "dropout" not in name}

    def layout(checkpoint: Checkpoint) -> dict[str, Any]:
        return {
            name: weight.shape if weight.is_floating_point() else weight.tolist()
            for name, weight in checkpoint.weights.items()
        }

    return options(first) == options(other) and layout(first) == layout(other)


def _pack_parser(origin: TreeOrigin | None, named: str | None, staging: Path) -> TreeOrigin | None:
    """Copy the parser that new text should go through, if there is one, and describe it."""
    if not named and (origin is None or origin.kind == "file"):
        logger.warning(
            "This model learnt from trees that came with its corpus, so it is exported without a "
            "parser. It translates trees; for plain text, name a --parser here or in translate."
        )
        return origin
    source = locate_parser(origin, named)
    store.copy_parser(source, staging / folder.PARSER)
    tokenized = bool(origin and origin.tokenized)
    return TreeOrigin("parser", source.name, store.fingerprint(source), tokenized)
