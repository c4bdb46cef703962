"""Putting stand-ins in the place of a source's items, under the tree of its real words."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from syntax_nmt.protection.items import TAGS, Item, Kind, pair_tags
from syntax_nmt.protection.layout import Passage
from syntax_nmt.protection.stand_ins import StandIns
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import STARTS_WORD, strip_mark
from syntax_nmt.trees.pieces import decode_bytes

# Private-use characters, which are items wherever a text has them. Every tokeniser passes them on.
_ITEM, _TAG = "\U000ffffc", "\U000ffffd"
_TAGS_AND_SPACES = re.compile(f" *{_TAG}[ {_TAG}]*")


@dataclass(frozen=True)
class Swap:
    """An item, and the symbol that stands in for it, if any does."""

    item: Item
    symbol: str | None
    places: range  # among the source's subwords
    written: str  # in the source
    before: str  # the characters beside it there
    after: str


@dataclass(frozen=True)
class Masked:
    subwords: tuple[str, ...]
    origins: list[int]  # for each subword, the old one whose leaf it takes
    swaps: list[Swap]


@dataclass(frozen=True)
class Masker:
    pipeline: Pipeline
    stand_ins: StandIns
    tokenized: bool

    def mask(self, passage: Passage, old: Sequence[str], spelt: Sequence[str]) -> Masked:
        """`old` are the subwords of the passage in any case, with its items `spelt` so.

        New subwords find their old ones by counting characters.
        """
        text = passage.filled([_TAG if item.kind in TAGS else _ITEM for item in passage.items])
        # So that a tag changes no subword of the word after it.
        text = _TAGS_AND_SPACES.sub(
            lambda run: run[0].replace(" ", "") + " " * (" " in run[0]), text
        )
        text = re.sub(f"^{_TAG}+(?! )", r"\g<0> ", text)
        encoded = self.pipeline.encode_source(text, self.tokenized)
        items = zip(passage.items, self._symbols(passage.items), spelt, strict=True)
        subwords: list[str] = []
        offsets: list[int] = []
        swaps, offset = [], 0
        for subword, piece in zip(encoded, self._pieces(encoded), strict=True):
            if not (marks := piece.count(_ITEM) + piece.count(_TAG)):
                subwords.append(subword)
                offsets.append(offset)
                offset += len(piece)
            for _ in range(marks):
                item, symbol, spelling = next(items)
                spaced = subword.startswith(STARTS_WORD)
                while subwords and offsets[-1] == offset and not self._has_text(subwords[-1]):
                    spaced |= subwords.pop() == STARTS_WORD  # or else the mark's first bytes
                    offsets.pop()
                spaced &= self.stand_ins.taught and item.kind not in TAGS
                new = [STARTS_WORD] * spaced + [symbol] if symbol else []
                offset += sum(
                    map(len, self._pieces(self.pipeline.encode_source(spelling, self.tokenized)))
                )
                places = range(len(subwords), len(subwords) + len(new))
                swaps.append(swap_of(passage.text, item, symbol, places))
                subwords += new
                offsets += [offset - (item.kind != Kind.OPENING)] * len(new)
        swaps += [
            swap_of(passage.text, item, None, range(len(subwords), len(subwords)))
            for item, _, _ in items
        ]
        ends = list(accumulate(map(len, self._pieces(old))))
        origins = [min(bisect_right(ends, each), len(old) - 1) for each in offsets]
        return Masked(tuple(subwords), origins, swaps)

    def _pieces(self, subwords: Sequence[str]) -> list[str]:
        marks = self.pipeline.post_process
        return [strip_mark(piece, marks) for piece in decode_bytes(subwords, marks)]

    def _has_text(self, subword: str) -> bool:
        return subword in self.stand_ins.spellings or bool(
            self._pieces([subword])[0].strip("\ufffd")
        )

    def _symbols(self, items: Sequence[Item]) -> Iterator[str | None]:
        """A number that is a stand-in itself stands for itself."""
        own = {spelling: symbol for symbol, spelling in self.stand_ins.spellings.items()}
        taken = {own.get(item.text) for item in items if item.kind == Kind.NUMBER}
        turns: Counter[Sequence[str]] = Counter()
        numbers: dict[int, int] = {}
        _, partners = pair_tags(items)
        for at, item in enumerate(items):
            every = tuple(self.stand_ins.symbols.get(item.kind, ()))
            symbols = tuple(each for each in every if each not in taken) or every
            if item.kind == Kind.NUMBER and item.text in own:
                yield own[item.text]
            elif symbols:
                numbers[at] = numbers[partners[at]] if item.kind == Kind.CLOSING else turns[symbols]
                turns[symbols] += 1
                yield symbols[numbers[at] % len(symbols)]
            else:
                yield None


def swap_of(text: str, item: Item, symbol: str | None, places: range) -> Swap:
    before, after = text[max(item.start - 1, 0) : item.start], text[item.end : item.end + 1]
    return Swap(item, symbol, places, text[item.start : item.end], before, after)
