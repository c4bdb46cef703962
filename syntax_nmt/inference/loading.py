"""From a model folder to the engine that translates with it."""

from dataclasses import dataclass
from pathlib import Path

import torch

from syntax_nmt.data.state_file import StateOrigin
from syntax_nmt.inference import folder
from syntax_nmt.inference.engine import NeuralEngine
from syntax_nmt.inference.search import Engine
from syntax_nmt.parsing.device import choose_device
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.text.pipeline import Pipeline


@dataclass(frozen=True)
class Loaded:
    engine: Engine
    pipeline: Pipeline
    reads_trees: bool
    origin: TreeOrigin | None  # of the trees that it should be given
    states: StateOrigin | None  # of its word states
    length_penalty: float = 1.0  # unless the user gives one


def load_engine(directory: Path, device: str, precision: str) -> Loaded:
    place = choose_device(device)
    content = folder.load(directory)
    if content.model is not None:
        content.model.set_precision(precision)
    return Loaded(
        _engine(content, place),
        content.pipeline,
        content.reads_trees,
        content.origin,
        content.states,
        content.choice.length_penalty,
    )


def _engine(content: folder.ModelFolder, device: torch.device) -> Engine:
    if content.grammar is None:
        assert content.model is not None
        return NeuralEngine(content.model, content.pipeline, device)
    # A network alone does without numba.
    from syntax_nmt.inference.combined import CombinedEngine
    from syntax_nmt.inference.grammar_engine import GrammarEngine

    if content.model is None:
        return GrammarEngine(content.grammar, content.pipeline)
    return CombinedEngine(content, device)
