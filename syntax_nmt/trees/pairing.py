"""Walking a tree file in step with the lines of its text."""

import logging
import textwrap
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name
from syntax_nmt.text.dictionary import UNKNOWN
from syntax_nmt.text.subwords import join_subwords
from syntax_nmt.trees.formats import Placed, read_parses
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.matching import build_graph, match_exactly, match_nearly
from syntax_nmt.trees.parse import Parse

logger = logging.getLogger(__name__)

_LONGEST_UNKNOWN_WORD = 100


class TreeReader:
    """Gives each line of a text its graph, from bracketed trees or, by the file's name, CoNLL-U.

    A parser may have split a line into several trees.
    """

    def __init__(
        self,
        path: str | Path,
        text_name: str,
        marks: str | None = None,
        max_mismatches: int = 0,
        trusted: bool = False,
    ) -> None:
        """A `trusted` file was parsed from this very text, a line for a line, so all of it fits."""
        self.failed_parses: list[int] = []  # lines of the text that got a flat graph, by cause
        self.mismatches: list[int] = []
        self.near_matches: list[int] = []  # lines whose tree spells them a little otherwise
        self._trusted = trusted
        self._name = display_name(path)
        self._text_name = text_name
        self._marks = marks
        self._max_mismatches = max_mismatches
        self._entries = read_parses(path)
        self._ahead: deque[Placed] = deque()

    def take(self, line: int, tokens: Sequence[str]) -> Graph:
        """The graph of the next line. Call this for every line, blank ones too, then `finish`."""
        entry = self._peek(0)
        if not tokens:
            # Parsers answer a blank line with a blank line, an empty tree or nothing.
            if entry and (self._trusted or entry.parse is None or not entry.parse.words):
                self._ahead.popleft()
            return Graph.flat(0)

        if self._trusted and entry:
            return self._take_trusted(line, tokens)
        blanks = 0
        while entry and entry.parse is None:
            blanks += 1
            entry = self._peek(blanks)
        if entry and entry.parse:
            if graph := self._match_from(blanks, line, tokens):
                return graph
            if not entry.parse.words:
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
            if entry.parse and entry.parse.words:
                raise InputError(
                    f"{self._name}:{entry.line}: there are more trees than lines in "
                    f"{self._text_name}. Give the trees of this text and no others."
                )
            self._ahead.popleft()
        if self.near_matches:
            logger.info(
                "%s: %s of the trees spell their line a little otherwise, first that of %s:%d",
                self._name,
                f"{len(self.near_matches):,}",
                self._text_name,
                self.near_matches[0],
            )

    def _peek(self, offset: int) -> Placed | None:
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

    def _take_trusted(self, line: int, tokens: Sequence[str]) -> Graph:
        parse = self._ahead[0].parse
        if graph := parse and build_graph(parse, tokens, self._marks, trusted=True):
            self._drop(1)
            return graph
        return self._flat(self.failed_parses, line, tokens, 1)

    def _match_from(self, offset: int, line: int, tokens: Sequence[str]) -> Graph | None:
        """The fewest trees that spell the tokens, or else those that come nearest."""
        tried = []
        for end, parse in self._joins(offset, tokens):
            if graph := match_exactly(parse, tokens, self._marks):
                self._drop(end)
                return graph
            tried.append((end, parse))
        matches = ((end, match_nearly(parse, tokens, self._marks)) for end, parse in tried)
        fitting = [(end, match) for end, match in matches if match and match.fits]
        if not fitting:
            return None
        end, nearest = max(fitting, key=lambda pair: pair[1].similarity)
        self.near_matches.append(line)
        self._drop(end)
        return nearest.graph

    def _joins(self, offset: int, tokens: Sequence[str]) -> Iterator[tuple[int, Parse]]:
        """One tree, then two and so on, until they are plainly too long for the tokens."""
        parses: list[Parse] = []
        room = None
        while entry := self._peek(offset):
            offset += 1
            if entry.parse is None:
                continue
            if not entry.parse.words:
                return
            parses.append(entry.parse)
            yield offset, Parse.joined(parses)
            if room is None:
                room = 2 * len(" ".join(tokens)) + _LONGEST_UNKNOWN_WORD * tokens.count(UNKNOWN)
            room -= len("".join(entry.parse.words))
            if room < 0:
                return

    def _mismatch(self, entry: Placed, line: int, tokens: Sequence[str]) -> InputError:
        leaves = _excerpt(entry.parse.words if entry.parse else [])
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


def _excerpt(words: Sequence[str]) -> str:
    text = " ".join(words)
    return text if len(text) <= 200 else f"{text[:200]}..."
