"""Reading a file of trees in the notation that its name stands for."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_batches
from syntax_nmt.trees import brackets
from syntax_nmt.trees.conllu import Sentence, is_conllu, sentence_batches
from syntax_nmt.trees.parse import Parse
from syntax_nmt.trees.tree import Tree

Result = TypeVar("Result")

_LINES_AT_ONCE = 10_000


class Placed(NamedTuple):
    """One tree of a file, and the line on which it starts."""

    line: int
    parse: Parse | None  # None for a blank line among bracketed trees


def read_parses(path: str | Path, as_conllu: bool = False) -> Iterator[Placed]:
    """Stream the cleaned trees of a file. `as_conllu` serves a file or pipe of another name."""
    if as_conllu or is_conllu(path):
        return map(Placed._make, _read_sentences(path, Sentence.to_parse))
    return map(Placed._make, brackets.read_entries(path, Parse.read))


def read_trees(path: str | Path) -> Iterator[Tree]:
    """Stream a treebank as brackets, for what cannot take crossing edges."""
    if is_conllu(path):
        return (tree for _, tree in _read_sentences(path, Sentence.to_tree))
    return brackets.read_trees(path)


def _read_sentences(
    path: str | Path, convert: Callable[[Sentence], Result]
) -> Iterator[tuple[int, Result]]:
    for line, block in chain.from_iterable(sentence_batches(read_batches(path, _LINES_AT_ONCE))):
        try:
            yield line, convert(Sentence.read(block))
        except InputError as error:
            raise InputError(f"{display_name(path)}:{line}: {error}") from None
