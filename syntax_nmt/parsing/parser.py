"""The parser as the rest of the project, and its users, call it."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from syntax_nmt.parsing import folder, store
from syntax_nmt.parsing.chart import analyse, empty_states
from syntax_nmt.parsing.encoder import WordEncoder
from syntax_nmt.parsing.words import check_raw_text_can_be_split, line_words
from syntax_nmt.text.moses import base_language
from syntax_nmt.trees.tree import Tree

logger = logging.getLogger(__name__)

ANY_LANGUAGE = "xx"  # spaCy's code for its general rules


class Parser(WordEncoder):
    """A benepar model, ready to give any sentence exactly one tree. Threads take turns."""

    def __init__(self, path: Path, language: str | None, device: str, precision: str) -> None:
        self.path = path
        model, own, from_benepar = folder.load(path)
        spoken = base_language(language or own or ANY_LANGUAGE)
        if own and base_language(own) != spoken:
            logger.warning("The parser %s was trained on %s, not on %s", path, own, language)
        super().__init__(model, spoken, from_benepar, device, precision)

    @classmethod
    def load(
        cls,
        name_or_dir: str | Path | None = None,
        *,
        language: str | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> "Parser":
        """Load a folder, or a benepar model by name, which is fetched on first use.

        With no name it is benepar's model for `language`, and with neither, that for English.
        """
        path = store.locate(name_or_dir or store.default_parser(language or "en"))
        return cls(path, language, device, precision)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for copies of one parser, and for no others."""
        return store.fingerprint(self.path)

    def check_takes_raw_text(self) -> None:
        """Raise InputError if its text must come split into words."""
        check_raw_text_can_be_split(self.language, self._from_benepar)

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        """One tree for each list of plain words, with exactly those words as its leaves.

        Pass many sentences at once: they are batched by length. No words give a bare root.
        """
        return self._parse(sentences, None)

    def parse_with_states(
        self, sentences: Sequence[Sequence[str]]
    ) -> tuple[list[Tree], list[np.ndarray]]:
        """`parse` and `states` in one pass."""
        states = empty_states(self._model, sentences)
        return self._parse(sentences, states), states

    def _parse(
        self, sentences: Sequence[Sequence[str]], states: list[np.ndarray] | None
    ) -> list[Tree]:
        if any(isinstance(words, str) for words in sentences):
            raise TypeError("parse takes lists of words; parse_lines takes strings")
        with self._lock:
            found = analyse(
                self._model, sentences, self.language, self.dtype, self._from_benepar, states
            )
        return [bracketing.to_tree() for bracketing in found]

    def parse_lines(self, lines: Sequence[str], tokenized: bool = False) -> list[Tree]:
        """One tree for each line of raw or Moses-tokenised text."""
        if isinstance(lines, str):
            raise TypeError("parse_lines takes a list of strings")
        if not tokenized:
            self.check_takes_raw_text()
        return self.parse([line_words(line, self.language, tokenized) for line in lines])
