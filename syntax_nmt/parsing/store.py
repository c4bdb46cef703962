"""Finding a parser's folder by name, telling parsers apart and copying them. No torch."""

import hashlib
import re
import shutil
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.text.moses import base_language

WEIGHTS = "benepar_model.bin"
CONFIG = "config.json"

DEFAULT_PARSERS = {"en": "benepar_en3"} | {
    language: f"benepar_{language}2"
    for language in ("ar", "de", "eu", "fr", "he", "hu", "ko", "pl", "sv", "zh")
}
_BENEPAR_NAME = re.compile(r"benepar_([a-z]{2})\w*")
# What tokenizers keep beside the weights. A user's other files in the folder are not the parser's.
_TOKENIZER_FILES = (
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)


def default_parser(language: str) -> str:
    """The name of benepar's model for a language."""
    name = DEFAULT_PARSERS.get(base_language(language))
    if name is None:
        raise InputError(
            f'benepar has no model for the language "{language}", only for '
            f"{', '.join(sorted(DEFAULT_PARSERS))}. Train one with `syntax-nmt train-parser` "
            "and give its folder as --parser, or bring trees from another parser."
        )
    return name


def language_of_name(name: str) -> str | None:
    """The language that a name such as benepar_de2 stands for."""
    match = _BENEPAR_NAME.fullmatch(name)
    return match[1] if match and match[1] in DEFAULT_PARSERS else None


def locate(name_or_dir: str | Path) -> Path:
    """The folder itself, or that of benepar's model of this name, which is fetched if need be."""
    folder = Path(name_or_dir)
    if not folder.exists() and _BENEPAR_NAME.fullmatch(str(name_or_dir)):
        from syntax_nmt.parsing.download import installed_model  # imports NLTK

        folder = installed_model(str(name_or_dir))
    if not folder.exists():
        raise InputError(
            f"the parser {name_or_dir} is neither a folder nor a name such as benepar_en3."
        )
    for name in (CONFIG, WEIGHTS):
        if not (folder / name).is_file():
            raise InputError(
                f"{folder} is not a parser's folder: it has no {name}. Give the output of "
                "`syntax-nmt train-parser` or an unpacked benepar model."
            )
    return folder


def _files(folder: Path) -> list[Path]:
    patterns = (CONFIG, WEIGHTS, *_TOKENIZER_FILES)
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def fingerprint(folder: Path) -> str:
    """A digest of the parser's files, the same wherever they lie."""
    digest = hashlib.sha256()
    for path in _files(folder):
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]


def copy_parser(folder: Path, destination: Path) -> None:
    """Copy all that is needed to parse offline."""
    destination.mkdir(parents=True, exist_ok=True)
    for path in _files(folder):
        shutil.copyfile(path, destination / path.name)
