"""A trained model, and its file: a NumPy archive with a JSON header and no pickle."""

import io
import json
import zipfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import open_bytes
from syntax_nmt.multitext.casing import lowercased
from syntax_nmt.multitext.grammars.grammar import Grammar, Sentence
from syntax_nmt.multitext.grammars.notation import format_grammar, parse_grammar
from syntax_nmt.multitext.grammars.tables import Floats, Tables, Vocabulary, tabulate
from syntax_nmt.multitext.grammars.transduction import bracketing_tables
from syntax_nmt.multitext.lexicalized.grammar import LexicalizedGrammar
from syntax_nmt.multitext.lexicalized.translator import LexicalizedTranslator
from syntax_nmt.multitext.texts import Constituents
from syntax_nmt.multitext.translation.features import DEFAULT_WEIGHTS, model_scoring
from syntax_nmt.multitext.translation.grammar_translator import GrammarTranslator
from syntax_nmt.multitext.translation.language_model import LanguageModel
from syntax_nmt.multitext.translation.lines import Translation
from syntax_nmt.multitext.translation.translator import TableTranslator

FORMAT, VERSION = "syntax-nmt multitext model", 2


@dataclass(frozen=True)
class Direction:
    """What translating from one side needs beyond the joint grammar."""

    language_model: LanguageModel | None = None  # of the other side
    lexicalized: LexicalizedGrammar | None = None
    # For translating with the joint grammar, where there is no lexicalised one.
    weights: dict[str, float] = field(default_factory=DEFAULT_WEIGHTS.copy)


_NOT_LOADED = Direction()


@dataclass(frozen=True)
class ModelTranslator:
    """Takes words as they were in the training text, before any lower-casing."""

    model: "Model"
    source: int
    inner: TableTranslator | LexicalizedTranslator | GrammarTranslator

    def translate(
        self, words: Sentence, count: int = 1, tree: Constituents | None = None
    ) -> list[Translation]:
        """Up to `count` different translations, the best first; none for no words."""
        return self.inner.translate(self.model.prepare(words, self.source), count, tree)


@dataclass(frozen=True)
class Model:
    """A probabilistic grammar over two languages, or over paraphrases in one."""

    tables: Tables  # the joint grammar: `grammar`, or else a bracketing grammar
    lexical: Floats  # of a bracketing grammar's terminal productions
    directions: tuple[Direction, ...] = (Direction(), Direction())  # by the side that is read
    capitals: list[dict[str, str]] | None = None  # of each side, if the model lower-cases
    paraphrases: bool = False
    grammar: Grammar | None = None

    @classmethod
    def of(
        cls, grammar: Grammar, directions: tuple[Direction, ...] = (Direction(),) * 2
    ) -> "Model":
        """A model that holds a written grammar."""
        return cls(tabulate(grammar), np.zeros((0, 2)), directions, grammar=grammar)

    def prepare(self, words: Sentence, side: int = 0) -> Sentence:
        """A sentence as the training text was given to the model."""
        return lowercased(words, self.capitals[side]) if self.capitals else words

    def _direction(self, source: int) -> Direction:
        if self.directions[source] is _NOT_LOADED:
            raise ValueError(f"the model was loaded without source {source}")
        return self.directions[source]

    def translator(
        self, source: int = 0, language_model: LanguageModel | None = None, beam: int | None = None
    ) -> ModelTranslator:
        """From one side into the other."""
        direction, options = self._direction(source), {"beam": beam} if beam else {}
        language_model = language_model or direction.language_model
        inner: Any
        if self.grammar:
            inner = GrammarTranslator(self.grammar, source, 1 - source, language_model, **options)
        elif grammar := direction.lexicalized:
            vocabularies = self.tables.vocabularies
            inner = LexicalizedTranslator(grammar, vocabularies, source, language_model, **options)
        else:
            scoring = model_scoring(self.tables, self.lexical, source, language_model)
            inner = TableTranslator(scoring, direction.weights, **options)
        return ModelTranslator(self, source, inner)

    def write(self, file: IO[bytes]) -> None:
        arrays: dict[str, Any] = {}
        if not self.grammar:
            arrays = {f"phrases{side}": words for side, words in enumerate(self.tables.phrases)}
            arrays |= {"log_weights": self.tables.log_weights, "lexical": self.lexical}
        sides = []
        for side, direction in enumerate(map(self._direction, (0, 1))):
            model, grammar = direction.language_model, direction.lexicalized
            if model:
                arrays[f"ngrams{side}"] = model.ngrams
            described, own = grammar.stored() if grammar else (None, {})
            arrays |= {f"{side}.{name}": array for name, array in own.items()}
            sides.append(
                {
                    "words": None if self.grammar else self.tables.vocabularies[side].words,
                    "weights": direction.weights,
                    "language_model_words": model and model.vocabulary.words,
                    "lexicalized": described,
                }
            )
        header = {
            "format": FORMAT,
            "version": VERSION,
            "capitals": self.capitals,
            "paraphrases": self.paraphrases,
            "grammar": self.grammar and format_grammar(self.grammar),
            "sides": sides,
        }
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        np.savez(file, **arrays)


def load_model(path: str | Path, sources: Collection[int] = (0, 1)) -> Model:
    """To save time and memory, name only the `sources` from which it is to translate."""
    try:
        with open_bytes(path) as file:
            is_plain = isinstance(file, io.BufferedReader) and file.seekable()
            archive = np.lib.npyio.NpzFile(
                file if is_plain else io.BytesIO(file.read()), allow_pickle=False
            )
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT or not 1 <= header["version"] <= VERSION:
                raise ValueError(f"its version is {header['version']}, not {VERSION}")
            if header["version"] == 1:
                header |= {"capitals": [{}, {}] if header["lowercase"] else None, "grammar": None}
            return _model(header, archive, sources)
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a model that this `syntax-nmt multitext train` wrote ({error}). "
            "Train it again, or use --grammar for a grammar file."
        ) from None


def _direction(side: dict, archive: np.lib.npyio.NpzFile, number: int) -> Direction:
    words, described = side["language_model_words"], side.get("lexicalized")
    return Direction(
        LanguageModel(Vocabulary(words), archive[f"ngrams{number}"]) if words else None,
        LexicalizedGrammar.restore(described, archive, f"{number}.") if described else None,
        side["weights"],
    )


def _model(header: dict, archive: np.lib.npyio.NpzFile, sources: Collection[int]) -> Model:
    directions = tuple(
        _direction(side, archive, number) if number in sources else _NOT_LOADED
        for number, side in enumerate(header["sides"])
    )
    if header["grammar"]:
        return Model.of(parse_grammar(header["grammar"], "the model's grammar"), directions)
    tables = bracketing_tables(
        archive["log_weights"],
        [Vocabulary(side["words"]) for side in header["sides"]],
        [archive["phrases0"], archive["phrases1"]],
    )
    return Model(tables, archive["lexical"], directions, header["capitals"], header["paraphrases"])
