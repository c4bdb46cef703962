"""The one folder that is enough to translate. It holds no pickle of ours."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from fairseq.data import Dictionary
from fairseq.models import MODEL_REGISTRY, build_model
from omegaconf import OmegaConf
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_model, save_model

from syntax_nmt import register
from syntax_nmt.data.graph_file import TreeOrigin
from syntax_nmt.data.state_file import StateOrigin
from syntax_nmt.errors import InputError
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.modules.linear import fix_weights
from syntax_nmt.tasks.vocabulary import Vocabulary
from syntax_nmt.text.dictionary import dictionary_path
from syntax_nmt.text.pipeline import Pipeline

FORMAT_VERSION = 1
RECORD = "model.json"
WEIGHTS = "model.safetensors"
PARSER = "parser"
ENCODER = "encoder"  # of the word states, where that is not the parser
VOCABULARY = "vocabulary"  # in the metadata of the weights, so that it cannot be parted from them


@dataclass(frozen=True)
class ModelFolder:
    model: SyntaxModel
    pipeline: Pipeline
    origin: TreeOrigin | None  # of the trees that the model should be given
    states: StateOrigin | None = None  # of its word states; saved with a subfolder as the name


def build(config: dict[str, Any], directory: Path, pipeline: Pipeline) -> SyntaxModel:
    """An untrained model over the dictionaries in a directory."""
    register()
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
    pipeline.save(directory)
    for language in (pipeline.source_lang, pipeline.target_lang):
        shutil.copyfile(dictionary_path(data, language), dictionary_path(directory, language))
    trees = asdict(content.origin) if content.origin else None
    states = asdict(content.states) if content.states else None
    record = {"version": FORMAT_VERSION, "model": config, "trees": trees, "states": states}
    (directory / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    vocabulary = json.dumps(asdict(Vocabulary.of(data, pipeline)))
    try:
        save_model(model, str(directory / WEIGHTS), {VOCABULARY: vocabulary})
    except SafetensorError as error:
        raise OSError(f"cannot write the weights in {directory.parent}: {error}") from None
    # safetensors makes its file private, whatever the umask.
    (directory / WEIGHTS).chmod((directory / RECORD).stat().st_mode)


def load(directory: Path) -> ModelFolder:
    if not (directory / RECORD).is_file():
        raise InputError(
            f"{directory} is not an exported model: it has no {RECORD}. "
            "Make one with `syntax-nmt export DATA --path CHECKPOINT -o MODEL`."
        )
    try:
        record = json.loads((directory / RECORD).read_bytes())
        if record["version"] > FORMAT_VERSION:
            raise InputError(f"{directory} was written by a later syntax-nmt. Upgrade to read it.")
        origin = TreeOrigin(**record["trees"]) if record["trees"] else None
        states = StateOrigin(**record["states"]) if record.get("states") else None
        pipeline = Pipeline.load(directory)
        _check_vocabulary(directory, pipeline)
        model = build(record["model"], directory, pipeline)
        load_model(model, directory / WEIGHTS)
    except InputError:
        raise
    except (OSError, KeyError, RuntimeError, SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"{directory} is damaged ({error!r:.300}). Copy it again.") from None
    if origin and origin.kind == "parser":
        origin = replace(origin, name=str(directory.resolve() / PARSER))
    if states:
        subfolder = PARSER if states.name == PARSER else ENCODER
        states = replace(states, name=str(directory.resolve() / subfolder))
    fix_weights(model)
    return ModelFolder(model.eval(), pipeline, origin, states)


def _check_vocabulary(directory: Path, pipeline: Pipeline) -> None:
    with safe_open(directory / WEIGHTS, "pt") as weights:
        recorded = json.loads((weights.metadata() or {}).get(VOCABULARY, "{}"))
    if part := Vocabulary(**recorded).difference(Vocabulary.of(directory, pipeline)):
        raise InputError(
            f"The {part} in {directory} is not the one that its weights were trained with. "
            "Copy or export the model again. For new text with this model's dictionaries, use "
            "`syntax-nmt preprocess --like`."
        )
