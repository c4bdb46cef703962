"""What weights belong to. With another dictionary of the same size they load, and give nonsense."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from fairseq.data import Dictionary

from syntax_nmt.errors import InputError
from syntax_nmt.text.dictionary import dictionary_path
from syntax_nmt.text.pipeline import Pipeline


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def dictionary_digest(directory: Path, language: str) -> str:
    """Of the symbols in the order of their ids. Counts mean nothing to a model."""
    symbols = Dictionary.load(str(dictionary_path(directory, language))).symbols
    return _digest("\n".join(symbols).encode())


@dataclass(frozen=True)
class Vocabulary:
    """Digests, each empty where it is not known."""

    source_dictionary: str = ""
    target_dictionary: str = ""
    subword_model: str = ""

    @classmethod
    def of(cls, directory: Path, pipeline: Pipeline) -> "Vocabulary":
        """That of a data directory or an exported model."""
        subwords = pipeline.subwords.to_bytes()
        return cls(
            dictionary_digest(directory, pipeline.source_lang),
            dictionary_digest(directory, pipeline.target_lang),
            _digest(subwords) if subwords else "",
        )

    def difference(self, other: "Vocabulary") -> str | None:
        """The name of a part that both know and that differs."""
        for name, own in vars(self).items():
            if own and getattr(other, name) not in ("", own):
                return name.replace("_", " ")
        return None


def check_shards(directories: Sequence[Path], pipeline: Pipeline) -> None:
    """fairseq reads every directory of DATA1:DATA2 with the dictionaries of the first."""
    first, *others = directories
    for other, language in product(others, (pipeline.source_lang, pipeline.target_lang)):
        path = dictionary_path(other, language)
        if path.exists() and dictionary_digest(other, language) != dictionary_digest(
            first, language
        ):
            raise InputError(
                f"{path} differs from {dictionary_path(first, language)}, with which it would be "
                f"read. Make {other} with `syntax-nmt preprocess --like {first}`."
            )


def mismatch(weights: str | Path, part: str, directory: Path) -> InputError:
    return InputError(
        f"{weights} was trained with another {part} than that of {directory}, and would give "
        "nonsense. Give the data directory that it was trained on, or prepare the new text with "
        "`syntax-nmt preprocess --like THAT_DIRECTORY`."
    )
