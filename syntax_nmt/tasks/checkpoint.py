"""Reading one of fairseq's checkpoints safely, and telling which data and run it belongs to."""

import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from syntax_nmt.errors import InputError
from syntax_nmt.tasks.fairseq_fixes import stock_checkpoints_allowed
from syntax_nmt.tasks.vocabulary import Vocabulary, dictionary_digest, mismatch
from syntax_nmt.text.dictionary import dictionary_path
from syntax_nmt.text.pipeline import Pipeline


@dataclass(frozen=True)
class Checkpoint:
    """Those of stock fairseq and of syntax-nmt 0.1 record neither a vocabulary nor a run."""

    path: Path
    state: dict[str, Any]  # all that fairseq saved, mapped from the file

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            mapped = zipfile.is_zipfile(path)
            with stock_checkpoints_allowed():
                state = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped)
        except pickle.UnpicklingError:
            raise InputError(
                f"{path} holds something other than weights and options, and loading it could run "
                "code. Give a checkpoint that fairseq-train wrote with this plugin."
            ) from None
        except (FileNotFoundError, PermissionError):
            raise
        except (EOFError, LookupError, OSError, RuntimeError, TypeError):
            state = None
        if not isinstance(state, dict) or "model" not in state:
            raise InputError(
                f"{path} is cut short or is not a fairseq checkpoint. Put another in its place, "
                "such as an earlier one of the same run."
            )
        # Stock models hold single numbers that were never initialised.
        if not all(each.numel() == 1 or each.isfinite().all() for each in state["model"].values()):
            raise InputError(
                f"{path} has weights that are not numbers, so its training had diverged. "
                "Take an earlier checkpoint."
            )
        return cls(path, state)

    @property
    def weights(self) -> dict[str, Tensor]:
        return self.state["model"]

    def options(self, group: str) -> dict[str, Any]:
        """Those of "model", "task", "common" or another of fairseq's groups."""
        options = (self.state.get("cfg") or {}).get(group) or self.state.get("args") or {}
        return options if isinstance(options, dict) else vars(options)

    @property
    def run(self) -> str | None:
        """A name that a run keeps when it is resumed."""
        return self.state.get("task_state", {}).get("run")

    def shares_run_with(self, other: "Checkpoint") -> bool:
        if self.run and other.run:
            return self.run == other.run
        pair = (self, other)
        places = [
            [Path(each.options(group).get(name) or "") for each in pair]
            for group, name in (("checkpoint", "save_dir"), ("task", "data"))
        ]
        seeds = {each.options("common").get("seed") for each in pair}
        return len(seeds) == 1 and all(_ends_with(a, b) or _ends_with(b, a) for a, b in places)

    def check_fits(self, directory: Path, pipeline: Pipeline) -> None:
        """Refuse a data directory with other dictionaries or subwords than the weights had."""
        part = self._vocabulary(pipeline).difference(Vocabulary.of(directory, pipeline))
        if part := part or self._misfit(directory, pipeline):
            raise mismatch(self.path, part, directory)

    def _vocabulary(self, pipeline: Pipeline) -> Vocabulary:
        if record := self.state.get("task_state", {}).get("vocabulary"):
            return Vocabulary(**record)
        # The training data can tell, if it is still there and has not been made again since.
        task, data = self.options("task"), self._training_data()
        digests = []
        for side in ("source_lang", "target_lang"):
            language = task.get(side) or getattr(pipeline, side)
            path = dictionary_path(data, language)
            found = data.is_absolute() and path.is_file()
            trusted = found and path.stat().st_mtime <= self.path.stat().st_mtime
            digests.append(dictionary_digest(data, language) if trusted else "")
        return Vocabulary(*digests)

    def _training_data(self) -> Path:
        """Absolute if it was given so, or if the checkpoint's place shows where the run started."""
        data = Path(self.options("task").get("data") or "")
        folder = self.path.resolve().parent
        save_dir = Path(self.options("checkpoint").get("save_dir") or "")
        if save_dir.parts and not save_dir.is_absolute() and _ends_with(folder, save_dir):
            return folder.parents[len(save_dir.parts) - 1] / data
        return data

    def _misfit(self, directory: Path, pipeline: Pipeline) -> str | None:
        """The dictionary whose size is not that of its embeddings."""
        for side, half, language in (
            ("source", "encoder", pipeline.source_lang),
            ("target", "decoder", pipeline.target_lang),
        ):
            size = len(Dictionary.load(str(dictionary_path(directory, language))))
            for name in (f"{half}.embedding.weight", f"{half}.embed_tokens.weight"):
                if name in self.weights and len(self.weights[name]) != size:
                    return f"{side} dictionary"
        return None


def _ends_with(path: Path, end: Path) -> bool:
    return path.parts[len(path.parts) - len(end.parts) :] == end.parts
