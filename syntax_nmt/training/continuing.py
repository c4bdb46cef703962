"""`--from OLD_MODEL`: what a new run takes over from a model folder, which it only reads."""

from dataclasses import MISSING, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq.models import MODEL_DATACLASS_REGISTRY

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file
from syntax_nmt.inference import folder
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training.grammar import PAIRS, read_pairs
from syntax_nmt.training.material import MIN_DEVELOPMENT, Material
from syntax_nmt.training.request import Request
from syntax_nmt.training.workspace import STATE, SUMMARY, State, folder_beside

_OUR_OWN = ("_name", "dropout", "word_dropout", "state_dim", "state_fingerprint")


@dataclass(frozen=True)
class OldModel:
    path: Path
    content: folder.ModelFolder  # with all its parts, whichever of them translates

    @classmethod
    def open(cls, path: Path, request: Request) -> "OldModel":
        places = (request.output.resolve(), folder_beside(request.output))
        if any(
            each.is_relative_to(path.resolve()) or path.resolve().is_relative_to(each)
            for each in places
        ):
            raise InputError(f"--from never changes {path}. Give -o a name outside it.")
        old = cls(path, folder.load(path, every_part=True))
        languages = old.pipeline.source_lang, old.pipeline.target_lang
        if languages != request.languages:
            raise InputError(
                f"{path} translates {languages[0]} to {languages[1]}. Give those as -s and -t."
            )
        if old.content.reads_trees and request.no_syntax:
            raise InputError(f"{path} reads trees, so it cannot go on with --no-syntax.")
        if old.content.reads_trees and not (old.parser or request.parser):
            raise InputError(f"{path} reads trees and holds no parser. Name one with --parser.")
        return old

    @property
    def pipeline(self) -> Pipeline:
        return self.content.pipeline

    @property
    def parser(self) -> str | None:
        origin = self.content.origin
        return origin.name if origin and origin.kind == "parser" else None

    @cached_property
    def pairs(self) -> list[Pair]:
        """Those of its grammar, if they still lie beside it."""
        beside = folder_beside(self.path)
        state, summary = State.load(beside / STATE), State.load(self.path / SUMMARY)
        path = beside / "grammar" / PAIRS
        is_there = state and summary and state.run == summary.run and path.exists()
        return read_pairs(path) if is_there else []

    def pairs_beside(self, material: Material) -> list[Pair]:
        new = [*material.training, *material.tuning, *material.judging, *material.test]
        return _without(self.pairs, new)

    def fair(self, material: Material) -> Material:
        """Development pairs that it has learnt by heart would make it unbeatable."""
        unseen = _without(material.judging, self.pairs)
        return replace(material, judging=unseen) if len(unseen) >= MIN_DEVELOPMENT else material

    def architecture(self) -> list[str]:
        """The flags that build its network."""
        config, flags = self.content.config, []
        assert config is not None
        for option in fields(MODEL_DATACLASS_REGISTRY[config["_name"]]):
            value = config.get(option.name, option.default)
            if option.name not in _OUR_OWN and value not in (option.default, None, MISSING):
                flags += [f"--{option.name.replace('_', '-')}", *[str(value)] * (value is not True)]
        return ["--arch", config["_name"], *flags]

    def write_checkpoint(self, path: Path) -> None:
        """With the least that fairseq's --finetune-from-model reads."""
        assert self.content.model is not None
        history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}}
        state: dict[str, Any] = {
            "cfg": {"model": self.content.config},
            "model": self.content.model.state_dict(),
            "optimizer_history": [history | {"num_updates": 0}],
            "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
        }
        with atomic_file(path, "wb") as stream:
            torch.save(state, stream)


def _without(pairs: list[Pair], others: list[Pair]) -> list[Pair]:
    sources = {normalize(pair.source) for pair in others}
    return [pair for pair in pairs if normalize(pair.source) not in sources]
