"""The symbols that a model reads and writes in the place of items."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from syntax_nmt.protection.items import Kind
from syntax_nmt.text.subwords import SENTENCEPIECE, STARTS_WORD

_PRIVATE_USE = 0xF0000
_LIKE_WORDS = (Kind.CODE, Kind.NAME, Kind.TERM, Kind.SIGN)
_MAX_BORROWED = 12
LEAST_COPIED = 13  # smaller numbers are often spelt out


@dataclass(frozen=True)
class StandIns:
    """A sentence's items of one kind take its symbols in turn, and start again if they run out.

    An item whose kind has none is left out of the source, and placed afterwards.
    """

    symbols: Mapping[Kind, Sequence[str]]
    spellings: Mapping[str, str]  # of every symbol, in decoded text
    taught: bool = False  # if so they mean nothing else, and a space before one is a token

    def spelt(self, subwords: Sequence[str]) -> Sequence[str]:
        """The subwords with each stand-in as a piece that decoding keeps."""
        return [self.spellings.get(each, each) for each in subwords] if self.taught else subwords

    @classmethod
    def numerals(cls, numbers: Sequence[int], marks: str | None) -> "StandIns":
        """For an engine that was not taught any, but copies these numbers.

        The first few stand in for other items, and each stands for itself.
        """
        mark = STARTS_WORD if marks == SENTENCEPIECE else ""
        spellings = {f"{mark}{number}": str(number) for number in numbers}
        symbols = tuple(spellings)[:_MAX_BORROWED]
        return cls(dict.fromkeys((Kind.NUMBER, *_LIKE_WORDS), symbols), spellings)

    @classmethod
    def borrowed(
        cls, source: Container[str], target: Container[str], marks: str | None
    ) -> "StandIns":
        """The numbers that are one symbol in both vocabularies, the small ones last."""
        mark = STARTS_WORD if marks == SENTENCEPIECE else ""
        numbers = (*range(LEAST_COPIED, 100), *reversed(range(LEAST_COPIED)))
        shared = [
            each for each in numbers if f"{mark}{each}" in source and f"{mark}{each}" in target
        ]
        return cls.numerals(shared, marks)


def _taught() -> StandIns:
    """The bytes of control characters, which every lossless vocabulary has and no text does.

    Trained models depend on these very symbols.
    """
    codes = count(2)
    numbers, words, opening, closing = (
        tuple(f"<0x{next(codes):02X}>" for _ in range(size)) for size in (5, 7, 3, 3)
    )
    symbols = {Kind.NUMBER: numbers, Kind.OPENING: opening, Kind.CLOSING: closing}
    every = (*numbers, *words, *opening, *closing)
    spellings = {symbol: chr(_PRIVATE_USE + at) for at, symbol in enumerate(every)}
    return StandIns(symbols | dict.fromkeys(_LIKE_WORDS, words), spellings, taught=True)


TAUGHT = _taught()
