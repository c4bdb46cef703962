"""Parsing a text of any size, a window of lines at a time, into one line of output for each."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name
from syntax_nmt.parsing.parser import Parser
from syntax_nmt.parsing.resume import Sentences, partial_file, skip_done
from syntax_nmt.parsing.shards import Lines
from syntax_nmt.parsing.words import line_words
from syntax_nmt.text.moses import looks_escaped
from syntax_nmt.trees.brackets import format_tree

logger = logging.getLogger(__name__)

WORDS_AT_ONCE = 50_000  # bounds the memory where lines are paragraphs


def parse_text(
    parser: Parser,
    text: Lines,
    source: str | Path,
    output: Path | None = None,
    tokenized: bool = False,
) -> None:
    """Write the trees to `output`, resuming where an earlier run stopped, or to standard output.

    A line that is refused gets an empty line, and an InputError once all others are written.
    """
    if not tokenized:
        parser.check_takes_raw_text()
    reader = _Reader(display_name(source), parser.language, tokenized)
    if output is None:
        _write_trees(parser, reader.groups(text, not sys.stdout.isatty()), sys.stdout.buffer)
    else:
        with partial_file(output, f"{parser.fingerprint[:8]}-{text.first_number}") as stream:
            _write_trees(parser, skip_done(stream, reader.groups(text, True)), stream)
    if reader.refused:
        raise InputError(
            f"refused {len(reader.refused)} of the lines, first {reader.name}:{reader.refused[0]}. "
            "Each has an empty line for its tree; all the others are parsed."
        )


def _write_trees(parser: Parser, groups: Iterator[Sentences], stream: BinaryIO) -> None:
    for group in groups:
        lines = [format_tree(tree) if tree.children else "" for tree in parser.parse(group)]
        stream.write("".join(f"{line}\n" for line in lines).encode())
        stream.flush()


class _Reader:
    """Turns lines into words, and remembers those that it refused."""

    def __init__(self, name: str, language: str, tokenized: bool) -> None:
        self.name = name
        self.refused: list[int] = []
        self._language = language
        self._tokenized = tokenized

    def groups(self, text: Lines, show_progress: bool) -> Iterator[Sentences]:
        """The sentences in groups to be parsed together."""
        number = text.first_number
        with _progress(text.count, show_progress) as progress:
            for window in text.windows:
                if number == text.first_number and not self._tokenized and looks_escaped(window):
                    raise InputError(f"{self.name} is already tokenised. Add --tokenized.")
                group: Sentences = []
                size = 0
                for line in window:
                    if size >= WORDS_AT_ONCE:
                        yield group
                        group, size = [], 0
                    group.append(self._words(line, number))
                    size += len(group[-1])
                    number += 1
                yield group
                progress.update(len(window))

    def _words(self, line: str, number: int) -> list[str]:
        try:
            return line_words(line, self._language, self._tokenized)
        except InputError as error:
            logger.error("%s:%d: %s", self.name, number, error)
            self.refused.append(number)
            return []


def _progress(total: int | None, show: bool) -> tqdm:
    """A bar on a terminal, and an update a minute in a job's log."""
    pause = 0 if sys.stderr.isatty() else 60
    return tqdm(total=total, unit=" lines", mininterval=pause, delay=pause, disable=not show)
