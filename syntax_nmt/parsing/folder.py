"""Reading and writing a model in the folder format of benepar's own."""

import json
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import torch
from benepar.integrations.nltk_plugin import guess_language
from benepar.parse_chart import ChartParser

from syntax_nmt.errors import InputError
from syntax_nmt.parsing import benepar_fixes
from syntax_nmt.parsing.store import CONFIG, WEIGHTS, language_of_name

FORMAT_VERSION = 1  # of the "syntax_nmt" entry that we add to the configuration


class Loaded(NamedTuple):
    model: ChartParser
    language: str | None  # if it is known
    from_benepar: bool  # trained by benepar's own code, not by `train-parser`


def save(model: ChartParser, folder: Path, language: str | None) -> None:
    """Write a model that benepar itself can load."""
    config = model.pretrained_model.config
    config.benepar = model.config
    config.syntax_nmt = {"version": FORMAT_VERSION, "language": language}
    config.save_pretrained(folder)
    model.retokenizer.tokenizer.save_pretrained(folder)
    torch.save(model.state_dict(), folder / WEIGHTS)


def load(folder: Path) -> Loaded:
    """Nothing in the folder is executed."""
    try:
        config = _read_config(folder)
        weights = torch.load(folder / WEIGHTS, map_location="cpu", weights_only=True)
        model = benepar_fixes.build_model(config["benepar"], str(folder))
        benepar_fixes.load_weights(model, weights)
    except InputError:
        raise
    except pickle.UnpicklingError:
        raise InputError(
            f"{folder / WEIGHTS} holds something other than weights, and loading it could run "
            "code. Get the parser from a source that you trust."
        ) from None
    except (OSError, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder} is damaged or is not a benepar model ({error!r:.300}). Copy it again."
        ) from None
    # Without its files a tokenizer still loads, and knows only its special symbols.
    if 2 * len(model.retokenizer.tokenizer) < model.pretrained_model.config.vocab_size:
        raise InputError(f"{folder} lacks the files of its tokenizer. Copy it again.")
    if "syntax_nmt" in config:
        return Loaded(model.eval(), config["syntax_nmt"]["language"], from_benepar=False)
    language = language_of_name(folder.name) or guess_language(model.label_vocab)
    return Loaded(model.eval(), language, from_benepar=True)


def _read_config(folder: Path) -> dict[str, Any]:
    for path in folder.glob("*config.json"):
        # transformers would ask whether to run the code, and take the answer from the user's text.
        if "auto_map" in json.loads(path.read_bytes()):
            raise InputError(f"{path} asks to run code of its own. Use a standard encoder.")
    config = json.loads((folder / CONFIG).read_bytes())
    if config.get("syntax_nmt", {}).get("version", 0) > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a later syntax-nmt. Upgrade to read it.")
    return config
