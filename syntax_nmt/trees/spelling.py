"""Spelling leaves and tokens alike, whatever escapes and splits each tool chose."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate

from syntax_nmt.text.moses import MOSES_ESCAPES, SPLIT_HYPHEN, unescape_moses
from syntax_nmt.text.normalize import fold_punctuation, normalize
from syntax_nmt.text.subwords import strip_mark
from syntax_nmt.trees.brackets import unescape_penn
from syntax_nmt.trees.pieces import decode_bytes

# A double quote becomes two single ones, so that it equals Penn's `` and '' however they are split.
_ONE_FORM = str.maketrans(
    dict.fromkeys("`‹›", "'")
    | dict.fromkeys('"«»', "''")
    | dict.fromkeys("–—―−", "-")
    | dict.fromkeys(" \u200c\u200d\ufe0f\ufffd", "")
    | {"⁄": "/"}
)
_ESCAPE_NAMES = "|".join(escape[1:] for escape in MOSES_ESCAPES)
_ESCAPE = re.compile(rf"&(?:amp;)*(?P<moses>{_ESCAPE_NAMES})|-[lr][rsc]b-|{SPLIT_HYPHEN}|\\[/*]")
# Parsers write a dash as "--" and repeat the full stop of a final abbreviation.
_RUN = re.compile(r"([-.'])\1+")
# Accents, which tools place differently, and the underscore that joins the parts of a compound.
_MINOR = re.compile("[\u0300-\u036f_]+")


def spell_all(pieces: Sequence[str], marks: str | None = None) -> list[str]:
    """`spell` for leaves, or for subwords with these marks."""
    return list(map(_speller(marks), decode_bytes(pieces, marks)))


@cache
def _speller(marks: str | None) -> Callable[[str], str]:
    return lru_cache(maxsize=1 << 18)(lambda piece: spell(strip_mark(piece, marks)))


def spell(piece: str) -> str:
    """A leaf or token without its escapes, case and typographic variety."""
    plain = normalize(unescape_penn(unescape_moses(piece)))
    decomposed = unicodedata.normalize("NFKD", plain).casefold()
    return fold_punctuation(decomposed).translate(_ONE_FORM)


def _spell_escape(match: re.Match[str]) -> str:
    return spell(f"&{match['moses']}" if match["moses"] else match[0])


@dataclass(frozen=True)
class Spelling:
    """A sentence's characters without spaces, and where in them each leaf or token ends."""

    text: str
    ends: list[int]

    @classmethod
    def of(cls, spelt: Sequence[str]) -> "Spelling":
        return cls("".join(spelt), list(accumulate(map(len, spelt))))

    def pieces(self) -> list[str]:
        return [
            self.text[start:end] for start, end in zip([0, *self.ends], self.ends, strict=False)
        ]

    def loosenings(self) -> Iterator["Spelling"]:
        """This spelling, then two that forgive more and so place fewer boundaries exactly."""
        # A split between two accents of one letter has kept them from their canonical order.
        ordered = Spelling(unicodedata.normalize("NFD", self.text), self.ends)
        yield ordered
        unescaped = ordered._rewritten(_ESCAPE, _spell_escape)
        yield unescaped
        yield unescaped._rewritten(_RUN, lambda match: match[1])

    def loosest(self) -> "Spelling":
        """What is left to compare where no loosening gives equal text."""
        *_, loose = self.loosenings()
        return loose._rewritten(_MINOR, lambda match: "")

    def _rewritten(
        self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]
    ) -> "Spelling":
        """Substitute across boundaries. A replacement goes to the last piece that it touches."""
        ends = list(self.ends)
        piece = shift = 0
        for match in pattern.finditer(self.text):
            while ends[piece] < match.end():
                ends[piece] = min(ends[piece], match.start()) + shift
                piece += 1
            shift += len(replacement(match)) - len(match[0])
        ends[piece:] = [end + shift for end in ends[piece:]]
        return Spelling(pattern.sub(replacement, self.text), ends)
