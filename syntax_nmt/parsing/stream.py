"""Parsing a text of any size, a window of lines at a time, into one line of output for each."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from syntax_nmt.errors import InputError
from syntax_nmt.files import STDIN, display_name
from syntax_nmt.parsing.parser import Parser
from syntax_nmt.parsing.resume import partial_file, skip_done
from syntax_nmt.parsing.shards import Lines
from syntax_nmt.parsing.words import check_raw_text_can_be_split, line_words
from syntax_nmt.text.moses import looks_escaped
from syntax_nmt.trees.brackets import format_tree

logger = logging.getLogger(__name__)

# Enough sentences to find batches of nearly equal length, and a bound on memory for paragraphs.
WINDOW_LINES = 1000
WINDOW_WORDS = 50_000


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
        check_raw_text_can_be_split(parser.language)
    name = display_name(source)
    window = 1 if str(source) == STDIN and sys.stdin.isatty() else WINDOW_LINES
    refused: list[int] = []

    def sentences() -> Iterator[list[str]]:
        lines = text.lines if tokenized else _checked_raw(text.lines, name)
        lines = lines if window == 1 else _with_progress(lines, text.count)
        for number, line in enumerate(lines, start=text.first_number):
            try:
                yield line_words(line, parser.language, tokenized)
            except InputError as error:
                logger.error("%s:%d: %s", name, number, error)
                refused.append(number)
                yield []

    if output is None:
        _write_trees(parser, sentences(), sys.stdout.buffer, window)
    else:
        key = f"{parser.fingerprint[:8]}-{text.first_number}"
        with partial_file(output, key) as stream:
            _write_trees(parser, skip_done(stream, sentences()), stream, window)
    if refused:
        raise InputError(
            f"refused {len(refused)} of the lines, first {name}:{refused[0]}. Each has an empty "
            "line for its tree; all the others are parsed."
        )


def _checked_raw(lines: Iterator[str], name: str) -> Iterator[str]:
    """Stop early on in a tokenised text, whose escapes would be cut up as if they were words."""
    sample: list[str] = []
    for line in lines:
        if len(sample) < WINDOW_LINES:
            sample.append(line)
            if "&" in line and looks_escaped(sample):
                raise InputError(f"{name} is already tokenised and escaped. Add --tokenized.")
        yield line


def _with_progress(lines: Iterator[str], count: int | None) -> Iterator[str]:
    """A bar on a terminal, and an update a minute in a job's log."""
    pause = 0.1 if sys.stderr.isatty() else 60
    yield from tqdm(lines, total=count, unit=" lines", smoothing=0, mininterval=pause, delay=pause)


def _write_trees(
    parser: Parser, sentences: Iterator[list[str]], stream: BinaryIO, window: int
) -> None:
    for group in _windows(sentences, window):
        lines = [format_tree(tree) if tree.children else "" for tree in parser.parse(group)]
        stream.write("".join(f"{line}\n" for line in lines).encode())
        stream.flush()


def _windows(sentences: Iterator[list[str]], size: int) -> Iterator[list[list[str]]]:
    group: list[list[str]] = []
    words = 0
    for sentence in sentences:
        group.append(sentence)
        words += len(sentence)
        if len(group) >= size or words >= WINDOW_WORDS:
            yield group
            group, words = [], 0
    yield group
