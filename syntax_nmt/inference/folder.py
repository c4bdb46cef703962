"""The one folder that is enough to translate: a network, a grammar or both. It has no pickle."""

import json
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from fairseq.data import Dictionary
from fairseq.models import MODEL_REGISTRY, build_model
from omegaconf import OmegaConf
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_model, save_model

from syntax_nmt.data.state_file import StateOrigin
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file
from syntax_nmt.inference.training_text import training_pairs
from syntax_nmt.models import architectures  # noqa: F401
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.modules.linear import fix_weights
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.protection import lexicon
from syntax_nmt.tasks.vocabulary import Vocabulary
from syntax_nmt.text.dictionary import dictionary_path
from syntax_nmt.text.pipeline import Pipeline

FORMAT_VERSION = 2  # a folder with only a network is of version 1
RECORD = "model.json"
WEIGHTS = "model.safetensors"
PARSER = "parser"
ENCODER = "encoder"  # of the word states, where that is not the parser
GRAMMAR = "grammar.npz"
WORDING = "grammar-words.json"
VOCABULARY = "vocabulary"  # in the metadata of the weights, so that it cannot be parted from them
BY_NETWORK, BY_GRAMMAR, BOTH = SYSTEMS = "network", "grammar", "both"


@dataclass(frozen=True)
class Choice:
    """How the folder translates."""

    system: str = BY_NETWORK
    length_penalty: float = 1.0
    weights: dict[str, float] = field(default_factory=dict)  # of the features, for BOTH


@dataclass(frozen=True)
class ModelFolder:
    model: SyntaxModel | None
    pipeline: Pipeline
    origin: TreeOrigin | None  # of the trees that the model should be given
    states: StateOrigin | None = None  # of its word states; saved with a subfolder as the name
    config: dict[str, Any] | None = None  # that builds the model
    grammar: Path | None = None  # the folder with GRAMMAR and WORDING
    choice: Choice = Choice()

    @property
    def reads_trees(self) -> bool:
        return self.model is not None and self.model.reads_trees


def build(config: dict[str, Any], directory: Path, pipeline: Pipeline) -> SyntaxModel:
    """An untrained model over the dictionaries in a directory."""
    if not issubclass(MODEL_REGISTRY.get(config["_name"], object), SyntaxModel):
        raise InputError(f"{config['_name']} is not an architecture of syntax_nmt.")
    source, target = (
        Dictionary.load(str(dictionary_path(directory, language)))
        for language in (pipeline.source_lang, pipeline.target_lang)
    )
    task = SimpleNamespace(source_dictionary=source, target_dictionary=target)
    return build_model(OmegaConf.create(config), task, from_checkpoint=True)


def save(directory: Path, content: ModelFolder, config: dict[str, Any], data: Path) -> None:
    """Write all but the parser, which belongs in the subfolder PARSER. `data` has dictionaries."""
    model, pipeline = content.model, content.pipeline
    assert model is not None
    _save_text_treatment(directory, pipeline, data)
    trees = asdict(content.origin) if content.origin else None
    states = asdict(content.states) if content.states else None
    _write_record(directory, {"version": 1, "model": config, "trees": trees, "states": states})
    vocabulary = json.dumps(asdict(Vocabulary.of(data, pipeline)))
    try:
        save_model(model, str(directory / WEIGHTS), {VOCABULARY: vocabulary})
    except SafetensorError as error:
        raise OSError(f"cannot write the weights in {directory.parent}: {error}") from None
    # safetensors makes its file private, whatever the umask.
    (directory / WEIGHTS).chmod((directory / RECORD).stat().st_mode)


def save_grammar(directory: Path, grammar: Path, pipeline: Pipeline, data: Path) -> None:
    """Write a folder that translates by parsing. `grammar` holds GRAMMAR and WORDING."""
    _save_text_treatment(directory, pipeline, data)
    for name in (GRAMMAR, WORDING):
        shutil.copyfile(grammar / name, directory / name)
    _write_record(directory, {"model": None, "trees": None}, Choice(BY_GRAMMAR))


def adopt_network(directory: Path, exported: Path, choice: Choice) -> None:
    """Move a network into a grammar's folder, or over an earlier one of the same run.

    The record comes last, so the folder works wherever this is cut short.
    """
    for name in (PARSER, ENCODER):
        if (exported / name).exists() and not (directory / name).exists():
            shutil.move(exported / name, directory / name)
    with (exported / WEIGHTS).open("rb") as source, atomic_file(directory / WEIGHTS, "wb") as copy:
        shutil.copyfileobj(source, copy)
    _write_record(directory, json.loads((exported / RECORD).read_bytes()), choice)


def choose(directory: Path, choice: Choice) -> None:
    _write_record(directory, json.loads((directory / RECORD).read_bytes()), choice)


def _save_text_treatment(directory: Path, pipeline: Pipeline, data: Path) -> None:
    pipeline.save(directory)
    for language in (pipeline.source_lang, pipeline.target_lang):
        shutil.copyfile(dictionary_path(data, language), dictionary_path(directory, language))
    if (data / lexicon.FILE_NAME).exists():  # `train` exports often, and learns it once
        shutil.copyfile(data / lexicon.FILE_NAME, directory / lexicon.FILE_NAME)
    else:
        lexicon.Lexicon.learn(training_pairs(data, pipeline)).save(directory)


def _write_record(directory: Path, record: dict[str, Any], choice: Choice | None = None) -> None:
    if choice:
        record = record | {"version": FORMAT_VERSION, "choice": asdict(choice)}
    with atomic_file(directory / RECORD) as stream:
        print(json.dumps(record, indent=2), file=stream)


def load(directory: Path, every_part: bool = False) -> ModelFolder:
    """The parts that translate. A folder may keep another, for `syntax-nmt train --from`."""
    if not (directory / RECORD).is_file():
        raise InputError(
            f"{directory} is not an exported model: it has no {RECORD}. Make one with "
            "`syntax-nmt train`, or `syntax-nmt export DATA --path CHECKPOINT -o MODEL`."
        )
    try:
        record = json.loads((directory / RECORD).read_bytes())
        if record["version"] > FORMAT_VERSION:
            raise InputError(f"{directory} was written by a later syntax-nmt. Upgrade to read it.")
        choice = Choice(**record.get("choice", {}))
        if choice.system not in SYSTEMS:
            raise ValueError(f"the system is {choice.system}, and not one of {SYSTEMS}")
        content = ModelFolder(None, Pipeline.load(directory), None, choice=choice)
        if choice.system != BY_GRAMMAR or (every_part and record["model"]):
            content = _with_network(content, directory, record)
    except InputError:
        raise
    except (OSError, KeyError, RuntimeError, SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"{directory} is damaged ({error!r:.300}). Copy it again.") from None
    if choice.system != BY_NETWORK or (every_part and (directory / GRAMMAR).exists()):
        content = replace(content, grammar=directory)
    return content


def _with_network(content: ModelFolder, directory: Path, record: dict[str, Any]) -> ModelFolder:
    origin = TreeOrigin(**record["trees"]) if record["trees"] else None
    states = StateOrigin(**record["states"]) if record.get("states") else None
    _check_vocabulary(directory, content.pipeline)
    model = build(record["model"], directory, content.pipeline)
    load_model(model, directory / WEIGHTS)
    if origin and origin.kind == "parser":
        origin = replace(origin, name=str(directory.resolve() / PARSER))
    if states:
        subfolder = PARSER if states.name == PARSER else ENCODER
        states = replace(states, name=str(directory.resolve() / subfolder))
    fix_weights(model)
    config = record["model"]
    return replace(content, model=model.eval(), origin=origin, states=states, config=config)


def _check_vocabulary(directory: Path, pipeline: Pipeline) -> None:
    with safe_open(directory / WEIGHTS, "pt") as weights:
        recorded = json.loads((weights.metadata() or {}).get(VOCABULARY, "{}"))
    if part := Vocabulary(**recorded).difference(Vocabulary.of(directory, pipeline)):
        raise InputError(
            f"The {part} in {directory} is not the one that its weights were trained with. "
            "Copy or export the model again. For new text with this model's dictionaries, use "
            "`syntax-nmt preprocess --like`."
        )
