"""A trained model, and its file: a NumPy archive with a JSON header and no pickle."""

import json
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats, Tables, Vocabulary
from syntax_nmt.multitext.grammars.transduction import bracketing_tables
from syntax_nmt.multitext.texts import lowercased
from syntax_nmt.multitext.translation.features import DEFAULT_WEIGHTS, model_scoring
from syntax_nmt.multitext.translation.language_model import LanguageModel
from syntax_nmt.multitext.translation.translator import DEFAULT_BEAM, Scoring, Translator

FORMAT, VERSION = "syntax-nmt multitext model", 1


@dataclass(frozen=True)
class Direction:
    """What translating from one side needs beyond the grammar."""

    language_model: LanguageModel | None = None  # of the other side
    weights: dict[str, float] = field(default_factory=DEFAULT_WEIGHTS.copy)


@dataclass(frozen=True)
class Model:
    """A probabilistic bracketing grammar over two languages, or over paraphrases in one."""

    tables: Tables
    lexical: Floats
    directions: tuple[Direction, ...] = (Direction(), Direction())  # by the side that is read
    lowercase: bool = False
    paraphrases: bool = False

    def prepare(self, words: Sentence) -> Sentence:
        """A sentence as the training text was given to the model."""
        return lowercased(words) if self.lowercase else words

    def scoring(self, source: int) -> Scoring:
        language_model = self.directions[source].language_model
        return model_scoring(self.tables, self.lexical, source, language_model)

    def translator(
        self, source: int = 0, language_model: LanguageModel | None = None, beam: int = DEFAULT_BEAM
    ) -> Translator:
        """From one side into the other. It takes sentences that `prepare` has seen."""
        scoring = self.scoring(source)
        scoring = replace(scoring, language_model=language_model or scoring.language_model)
        return Translator(scoring, self.directions[source].weights, beam)

    def write(self, file: IO[bytes]) -> None:
        arrays: dict[str, Any] = {"log_weights": self.tables.log_weights, "lexical": self.lexical}
        sides = []
        for side, direction in enumerate(self.directions):
            model = direction.language_model
            arrays[f"phrases{side}"] = self.tables.phrases[side]
            if model:
                arrays[f"ngrams{side}"] = model.ngrams
            sides.append(
                {
                    "words": self.tables.vocabularies[side].words,
                    "weights": direction.weights,
                    "language_model_words": model and model.vocabulary.words,
                }
            )
        header = {
            "format": FORMAT,
            "version": VERSION,
            "lowercase": self.lowercase,
            "paraphrases": self.paraphrases,
            "sides": sides,
        }
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        np.savez(file, **arrays)


def load_model(path: str | Path) -> Model:
    try:
        with Path(path).open("rb") as file:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive["header"].tobytes())
            if (header["format"], header["version"]) != (FORMAT, VERSION):
                raise ValueError(f"its version is {header['version']}, not {VERSION}")
            return _model(header, archive)
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a model that this `syntax-nmt multitext train` wrote ({error}). "
            "Train it again, or use --grammar for a grammar file."
        ) from None


def _model(header: dict, archive: np.lib.npyio.NpzFile) -> Model:
    directions = []
    for number, side in enumerate(header["sides"]):
        words = side["language_model_words"]
        model = LanguageModel(Vocabulary(words), archive[f"ngrams{number}"]) if words else None
        directions.append(Direction(model, side["weights"]))
    tables = bracketing_tables(
        archive["log_weights"],
        [Vocabulary(side["words"]) for side in header["sides"]],
        [archive["phrases0"], archive["phrases1"]],
    )
    return Model(
        tables, archive["lexical"], tuple(directions), header["lowercase"], header["paraphrases"]
    )
