"""From a model folder to the engine that translates with it."""

from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.data.graph_file import TreeOrigin
from syntax_nmt.data.state_file import StateOrigin
from syntax_nmt.inference import folder
from syntax_nmt.inference.engine import NeuralEngine
from syntax_nmt.inference.search import Engine
from syntax_nmt.parsing.device import choose_device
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
    content.model.set_precision(precision)
    engine = NeuralEngine(content.model, content.pipeline, place)
    return Loaded(
        engine, content.pipeline, content.model.reads_trees, content.origin, content.states
    )
