"""Deciding what in a sentence is protected, and how the rest is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import regex

from syntax_nmt.protection.case import Look, look_of, plain
from syntax_nmt.protection.glossary import Glossary
from syntax_nmt.protection.items import MARKS, Item, Kind
from syntax_nmt.protection.layout import Passage
from syntax_nmt.protection.lexicon import Lexicon, words_with_openers

# As in "Python 3.11" and "section 4.2", where the point is no decimal one.
_LABEL = regex.compile(r"(?:\S +\p{Lu}\w*|(?i:version|section|chapter|§)) ?$")


@dataclass(frozen=True)
class Protected:
    passage: Passage  # in plain case, with its terms and names among the items
    look: Look

    @property
    def readable(self) -> list[str]:
        """What a parser should see in the place of each item."""
        return [
            "" if item.kind in MARKS else "X" if item.kind == Kind.CODE else written
            for item, written in zip(self.passage.items, self.written, strict=True)
        ]

    @property
    def written(self) -> list[str]:
        return [self.passage.text[item.start : item.end] for item in self.passage.items]


@dataclass(frozen=True)
class Protector:
    lexicon: Lexicon
    glossary: Glossary
    language: str  # of the source

    def __call__(self, passage: Passage) -> Protected:
        look = look_of(passage.filled([" "] * len(passage.items)), self.lexicon)
        kept = [range(item.start, item.end) for item in passage.items]
        text = plain(passage.text, look, self.lexicon, kept, self.language)
        items = [
            self._in_target_form(item, text)
            for item in self.glossary.add_terms(passage.text, passage.items)
        ]
        return Protected(Passage(text, sorted([*items, *self._names(Passage(text, items))])), look)

    def _in_target_form(self, item: Item, text: str) -> Item:
        if item.kind != Kind.NUMBER or not self.lexicon.separators:
            return item
        is_label = "," not in item.text and _LABEL.search(
            text[max(item.start - 40, 0) : item.start]
        )
        return item if is_label else replace(item, text=self.lexicon.number(item.text))

    def _names(self, passage: Passage) -> Iterator[Item]:
        """Names side by side are one."""
        text, start, end = passage.text, None, 0
        blanked = passage.filled(["_" * (item.end - item.start) for item in passage.items])
        for word, opens in words_with_openers(blanked):
            if not self.lexicon.is_name(word[0], opens):
                continue
            if start is not None and text[end : word.start()] not in (" ", "-", "'", "’"):
                yield Item(start, end, Kind.NAME, text[start:end])
                start = None
            start, end = word.start() if start is None else start, word.end()
        if start is not None:
            yield Item(start, end, Kind.NAME, text[start:end])
