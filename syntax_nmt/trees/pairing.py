"""Walking a tree file in step with the lines of its text."""

import textwrap
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name
from syntax_nmt.text.dictionary import UNKNOWN
from syntax_nmt.text.subwords import join_subwords
from syntax_nmt.trees.brackets import Entry, read_entries
from syntax_nmt.trees.cleaning import clean, rooted
from syntax_nmt.trees.graph import ROOT, Graph
from syntax_nmt.trees.matching import build_graph
from syntax_nmt.trees.tree import Tree

_LONGEST_UNKNOWN_WORD = 100


class TreeReader:
    """Gives each line of a text its graph. A parser may have split a line into several trees."""

    def __init__(
        self, path: str | Path, text_name: str, marks: str | None = None, max_mismatches: int = 0
    ) -> None:
        self.failed_parses: list[int] = []  # lines of the text that got a flat graph, by cause
        self.mismatches: list[int] = []
        self._name = display_name(path)
        self._text_name = text_name
        self._marks = marks
        self._max_mismatches = max_mismatches
        self._entries = read_entries(path)
        self._ahead: deque[Entry] = deque()

    def take(self, line: int, tokens: Sequence[str]) -> Graph:
        """The graph of the next line. Call this for every line, blank ones too, then `finish`."""
        entry = self._peek(0)
        if not tokens:
            # Parsers answer a blank line with a blank line, an empty tree or nothing.
            if entry and (entry.tree is None or not _words(entry.tree)):
                self._ahead.popleft()
            return Graph.flat(0)

        blanks = 0
        while entry and entry.tree is None:
            blanks += 1
            entry = self._peek(blanks)
        if entry and entry.tree:
            if graph := self._match_from(blanks, tokens):
                return graph
            if not _words(entry.tree):
                return self._flat(self.failed_parses, line, tokens, blanks + 1)
        if blanks and self._ahead[0].line == line:  # some parsers fail with a blank line
            return self._flat(self.failed_parses, line, tokens, 1)
        if entry is None:
            raise InputError(
                f"{self._name} ends before the tree for {self._text_name}:{line}. "
                "Give one tree for each line of the text."
            )
        if len(self.mismatches) >= self._max_mismatches:
            raise self._mismatch(entry, line, tokens)
        return self._flat(self.mismatches, line, tokens, blanks + 1)

    def finish(self) -> None:
        """Check that no tree is left over."""
        while entry := self._peek(0):
            if entry.tree and _words(entry.tree):
                raise InputError(
                    f"{self._name}:{entry.line}: there are more trees than lines in "
                    f"{self._text_name}. Give the trees of this text and no others."
                )
            self._ahead.popleft()

    def _peek(self, offset: int) -> Entry | None:
        while len(self._ahead) <= offset:
            entry = next(self._entries, None)
            if entry is None:
                return None
            self._ahead.append(entry)
        return self._ahead[offset]

    def _drop(self, count: int) -> None:
        for _ in range(count):
            self._ahead.popleft()

    def _flat(self, record: list[int], line: int, tokens: Sequence[str], entries: int) -> Graph:
        record.append(line)
        self._drop(entries)
        return Graph.flat(len(tokens))

    def _match_from(self, offset: int, tokens: Sequence[str]) -> Graph | None:
        """Join trees until they spell the tokens, or are plainly too long to."""
        children: list[Tree | str] = []
        room = None
        while entry := self._peek(offset):
            offset += 1
            if entry.tree is None:
                continue
            children += rooted(entry.tree).children
            if graph := build_graph(Tree(ROOT, tuple(children)), tokens, self._marks):
                self._drop(offset)
                return graph
            if room is None:
                room = 2 * len(" ".join(tokens)) + _LONGEST_UNKNOWN_WORD * tokens.count(UNKNOWN)
            words = _words(entry.tree)
            room -= len("".join(words))
            if not words or room < 0:
                break
        return None

    def _mismatch(self, entry: Entry, line: int, tokens: Sequence[str]) -> InputError:
        leaves = _excerpt(_words(entry.tree) if entry.tree else [])
        text = _excerpt(join_subwords(tokens, self._marks))
        advice = "If only a few trees are wrong, --max-mismatches N gives those lines flat graphs."
        if self.mismatches:
            listed = textwrap.shorten(", ".join(map(str, self.mismatches)), 80)
            advice = f"That is one more than --max-mismatches allows, after lines {listed}."
        return InputError(
            f'{self._name}:{entry.line}: the leaves "{leaves}" do not match '
            f'{self._text_name}:{line} "{text}". The files may be out of step from this line on. '
            f"{advice}"
        )


def _words(tree: Tree) -> list[str]:
    return clean(tree).leaves()


def _excerpt(words: Sequence[str]) -> str:
    text = " ".join(words)
    return text if len(text) <= 200 else f"{text[:200]}..."
