"""MODEL.training, where a run keeps what it needs to go on, and the clock that it runs by."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, locked_directory

STATE = "state.json"
SUMMARY = "training.json"  # in the model folder: the state, for programs and to know it again


@dataclass(frozen=True)
class Point:
    """A system's development scores at one moment."""

    minutes: float
    system: str
    bleu: float
    chrf: float

    def beats(self, other: "Point | None", margin: float = 0.0) -> bool:
        """BLEU alone is noisy on a few hundred lines, so chrF must not take back its gain."""
        return other is None or self.bleu - other.bleu > max(other.chrf - self.chrf, margin)


@dataclass
class State:
    inputs: str  # a digest of all that is learnt from
    run: str = field(default_factory=lambda: uuid.uuid4().hex)
    asked: list[Any] = field(default_factory=list)  # what may change when a run is resumed
    seconds: float = 0.0  # spent on the work that has been kept
    points: list[Point] = field(default_factory=list)
    best: dict[str, Point] = field(default_factory=dict)  # for each system that the folder holds
    chosen: str | None = None  # the one that translates
    facts: dict[str, str] = field(default_factory=dict)  # for the model card
    parses: bool | None = None  # None until it is known whether parsing fits
    flags: list[str] = field(default_factory=list)  # of fairseq-train, but for its time
    test: Point | None = None
    trained: bool = False
    finished: bool = False

    @classmethod
    def load(cls, path: Path) -> "State | None":
        try:
            record = json.loads(path.read_bytes())
            record["points"] = [Point(**each) for each in record["points"]]
            record["best"] = {name: Point(**each) for name, each in record["best"].items()}
            record["test"] = record["test"] and Point(**record["test"])
            return cls(**record)
        except (OSError, KeyError, TypeError, ValueError):
            return None

    def save(self, path: Path) -> None:
        with atomic_file(path) as stream:
            print(json.dumps(asdict(self), indent=2, ensure_ascii=False), file=stream)


def folder_beside(model: Path) -> Path:
    model = model.resolve()
    return model.parent / f"{model.name}.training"


def as_typed(path: Path) -> str:
    return f"./{path.relative_to(Path.cwd())}" if path.is_relative_to(Path.cwd()) else str(path)


def earlier_state(output: Path) -> State | None:
    """That of the last run for this output, if any. Refuses what a new run would overwrite."""
    folder = folder_beside(output)
    if ":" in as_typed(folder):
        raise InputError(
            f"fairseq takes the colon in {output} for a separator. Choose another name."
        )
    state, summary = State.load(folder / STATE), State.load(output / SUMMARY)
    if not _is_free(output):
        if state and summary and state.run == summary.run:
            return state
        raise InputError(
            f"{output} already exists. Choose another name, or remove it. To train a model "
            "further, name it with --from and choose another -o."
        )
    # Without a state, only a kill in the first instant can have left something of ours.
    if state is None and not _is_free(folder, leftovers=f".{STATE}."):
        raise InputError(f"{folder} is in the way. Move it, or choose another name for -o.")
    if output.resolve() == Path.cwd():
        raise InputError(f"{output} is the current folder. Name a new folder inside it.")
    return None if state and state.chosen else state  # if it had chosen, the user removed the model


def _is_free(path: Path, leftovers: str = "/") -> bool:
    if not path.is_dir():
        return not path.exists()
    return all(each.name.startswith(leftovers) for each in path.iterdir())


class Workspace:
    def __init__(self, output: Path, state: State, minutes: float, started: float) -> None:
        """`started` is by `time.monotonic`."""
        self.output, self.state, self.budget = output, state, 60 * minutes
        self.folder = folder_beside(output)
        self._origin = started - state.seconds
        self.log = self.folder / "train.log"
        self.data = self.folder / "data"
        self.parsed_data = self.folder / "parsed-data"
        self.grammar = self.folder / "grammar"
        self.checkpoints = self.folder / "checkpoints"
        self.recent = self.folder / "recent"  # checkpoints to average
        self.tensorboard = self.folder / "tensorboard"
        self.has_tensorboard = find_spec("tensorboard") is not None
        self.scratch = self.folder / "scratch"

    @property
    def spent(self) -> float:
        return time.monotonic() - self._origin

    @property
    def left(self) -> float:
        return self.budget - self.spent

    @contextmanager
    def opened(self, afresh: bool) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked_directory(self.folder, f"Another `syntax-nmt train` is writing {self.output}."):
            if afresh:
                own = (self.data, self.parsed_data, self.grammar, self.checkpoints, self.recent)
                for path in (*own, self.tensorboard):
                    shutil.rmtree(path, ignore_errors=True)
                self.log.unlink(missing_ok=True)
            self.save()
            yield
            shutil.rmtree(self.scratch, ignore_errors=True)

    def empty_scratch(self) -> Path:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        return self.scratch

    def save(self) -> None:
        self.state.seconds = self.spent
        self.state.save(self.folder / STATE)

    def check_room(self, needed: float) -> None:
        """Refuse a disk with fewer free bytes."""
        place = next(each for each in self.folder.parents if each.exists())
        if (free := shutil.disk_usage(place).free) < needed:
            raise InputError(
                f"Training needs about {needed / 1e6:,.0f} MB in {place}, and {free / 1e6:,.0f} MB "
                "are free. Make room, or put -o on another disk."
            )
