"""Finding out which trees can be had, and what they would cost."""

import time
from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.corpus.splits import SOURCE, TARGET
from syntax_nmt.errors import InputError
from syntax_nmt.parsing import store
from syntax_nmt.text.moses import base_language
from syntax_nmt.training.material import Material, count_words, shuffled
from syntax_nmt.training.request import Request

_WORDS_TIMED = 800


@dataclass(frozen=True)
class Parsing:
    """A parser that has been seen to work."""

    name: str  # or folder
    folder: Path
    side: int
    words_a_second: float


def find_parser(request: Request, material: Material) -> Parsing | None:
    """The user's, or else, where no trees came with the corpus, benepar's for either language."""
    trees, codes = material.corpus.trees, list(map(base_language, request.languages))
    if request.parser:
        return try_parser(request.parser, request, material)
    known = [code for code in codes if code in store.DEFAULT_PARSERS]
    if request.no_syntax or trees[SOURCE] or not known:
        return None
    if trees[TARGET] and known[0] == codes[TARGET]:
        return None
    try:
        return try_parser(store.default_parser(known[0]), request, material)
    except InputError as error:
        if trees[TARGET]:
            return None
        raise InputError(f"{error}\n  - add --no-syntax, to train without trees") from None


def try_parser(name: str, request: Request, material: Material) -> Parsing:
    """It serves the side whose language it was trained on."""
    folder = store.locate(name)
    from syntax_nmt.parsing.parser import Parser  # benepar takes seconds to import

    parser, codes = Parser.load(folder), list(map(base_language, request.languages))
    side = TARGET if parser.language == codes[TARGET] != codes[SOURCE] else SOURCE
    parser.language = codes[side]
    lines = [pair.sides[side] for pair in shuffled(material.training)]
    count = max(_WORDS_TIMED * len(lines) // material.words[side], 2)
    parser.parse_lines(lines[:1], request.tokenized)  # the first call loads the tokeniser
    start = time.monotonic()
    parser.parse_lines(lines[:count], request.tokenized)
    return Parsing(name, folder, side, count_words(lines[:count]) / (time.monotonic() - start))
