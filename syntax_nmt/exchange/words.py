"""The words that a binarized text spells, for the aligner to link."""

import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from syntax_nmt.data.graph_file import starts_of
from syntax_nmt.data.sentences import Text
from syntax_nmt.text.subwords import BPE, CONTINUES, SENTENCEPIECE, STARTS_WORD, strip_mark

# With more subwords than this between two spaces, on average, a language has no spaces.
_MAX_SUBWORDS_A_WORD = 5


@dataclass(frozen=True)
class Words:
    """The words of a Text, end to end. Each end of a sentence counts as one."""

    spellings: list[str]
    bounds: np.ndarray  # [words + 1], the token that each starts at
    counts: np.ndarray  # [sentences]
    spaced: np.ndarray  # [words + 1], whether a space stands before it
    tokens: np.ndarray
    edges: np.ndarray  # [symbols, 2], whether words part before and after each

    @classmethod
    def of(cls, text: Text, symbols: Sequence[str], marks: str | None) -> "Words":
        """A word ends at a space, and in raw text also beside punctuation."""
        pieces = [strip_mark(symbol, marks) for symbol in symbols]
        ends = np.zeros(len(text.tokens), bool)
        ends[text.starts] = ends[text.starts + text.sizes - 1] = True
        edges = np.zeros((len(symbols), 2), bool)
        if marks == SENTENCEPIECE:
            edges[:, 0] = [each.startswith(STARTS_WORD) for each in symbols]
        else:
            edges[:, 1] = [marks != BPE or not each.endswith(CONTINUES) for each in symbols]
        spaced = _starts(edges, text.tokens)
        if marks == SENTENCEPIECE:
            edges[[_is_punctuation(piece) for piece in pieces]] = True
            if (~ends).sum() > _MAX_SUBWORDS_A_WORD * (spaced & ~ends).sum():
                edges[:, 0] |= [not _continues_a_letter(each) for each in pieces]
        starts = _starts(edges, text.tokens) | ends
        bounds = np.append(np.flatnonzero(starts), len(starts))
        spelt = np.array(pieces, object)[text.tokens].tolist()
        return cls(
            [sys.intern("".join(spelt[start:end])) for start, end in pairwise(bounds.tolist())],
            bounds,
            np.add.reduceat(starts, text.starts, dtype=np.int64),
            np.append((spaced | ends)[bounds[:-1]], True),
            text.tokens,
            edges,
        )

    @property
    def firsts(self) -> np.ndarray:
        """The first word of each sentence."""
        return starts_of(self.counts)

    def sentences(self) -> list[list[str]]:
        spans = zip(self.firsts.tolist(), self.counts.tolist(), strict=True)
        return [self.spellings[first : first + count - 1] for first, count in spans]

    def are_capitalised(self) -> np.ndarray:
        return np.array([word[:1].isupper() for word in self.spellings])

    def are_punctuation(self) -> np.ndarray:
        return np.array(list(map(cache(_is_punctuation), self.spellings)))


def _starts(edges: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    return edges[tokens, 0] | np.append(False, edges[tokens[:-1], 1])


def _is_punctuation(piece: str) -> bool:
    return bool(piece) and all(unicodedata.category(each)[0] in "PS" for each in piece)


def _continues_a_letter(piece: str) -> bool:
    """Whether this starts with a combining mark, or is one of UTF-8's continuation bytes."""
    is_mark = bool(piece) and unicodedata.category(piece[0])[0] == "M"
    return is_mark or piece.startswith(("<0x8", "<0x9", "<0xA", "<0xB"))
