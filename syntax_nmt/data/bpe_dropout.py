"""BPE-dropout (Provilkov et al. 2020) on binarized text, with the graphs' leaves following."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count

import numpy as np
from fairseq.data import Dictionary, LanguagePairDataset
from torch import Tensor

from syntax_nmt.data.dataset import Graphs
from syntax_nmt.data.graph_file import PackedGraphs, ranges, starts_of
from syntax_nmt.data.sentences import Text, with_text
from syntax_nmt.errors import InputError
from syntax_nmt.text.subwords import (
    BYTE_PIECES,
    CONTINUES,
    STARTS_WORD,
    Bpe,
    SentencePiece,
    Subwords,
)

# A word's occurrences choose among this many random splits, new in each epoch. Each occurrence has
# BPE-dropout's own distribution, and drawing the splits costs time by the vocabulary alone.
SPLITS_PER_WORD = 32

Word = tuple[int, ...]  # its tokens
Split = list[tuple[int, int]]  # for each piece, its token and the old piece that it starts in


@dataclass(frozen=True)
class Resplit(Text):
    """Sentences in new subwords."""

    origins: np.ndarray  # [tokens], the place in its sentence of the old token that each starts in


class ResplitGraphs:
    """The graphs of the sentences from `first` on. A new token has its old token's parent."""

    def __init__(self, graphs: Graphs, text: Resplit, first: int) -> None:
        self.graphs, self.text, self.first = graphs, text, first
        self.node_counts = graphs.node_counts

    def gather(self, ids: np.ndarray) -> PackedGraphs:
        old, own = self.graphs.gather(ids), ids + self.first
        counts = self.text.sizes[own] - 1
        origins = self.text.origins[ranges(self.text.starts[own], counts)]
        places = origins + np.repeat(starts_of(old.token_counts), counts)
        parents, states = old.token_parents[places], old.states and old.states[places]
        return replace(old, token_counts=counts, token_parents=parents, states=states)


class BpeDropout:
    """Splits words anew, skipping each merge at the given rate."""

    def __init__(self, subwords: Subwords, rate: float, seed: int, epoch: int) -> None:
        if not isinstance(subwords, Bpe | SentencePiece):
            raise InputError(
                "--bpe-dropout needs the BPE codes or the SentencePiece model that split the text, "
                "and this data has neither. Record one with `syntax-nmt add-trees`, or preprocess "
                "the text with subwords."
            )
        if isinstance(subwords, SentencePiece) and not subwords.is_bpe:
            raise InputError(
                "--bpe-dropout skips merges, and this data's SentencePiece model is a unigram "
                "model, which has none. Preprocess without --spm-model, or with a BPE model."
            )
        self.subwords, self.rate = subwords, rate
        self._mark = CONTINUES if isinstance(subwords, Bpe) else ""  # ▁ counts as a character
        self.rng = np.random.default_rng([seed, epoch])

    def _split(self, word: Word, dictionary: Dictionary) -> Split:
        """A word that the dictionary could not spell, before or after, keeps its pieces."""
        if min(word) >= dictionary.nspecial and dictionary[word[0]] not in BYTE_PIECES:
            spellings = [dictionary[token].removesuffix(self._mark) for token in word]
            pieces = self.subwords.sample("".join(spellings), self.rate, dictionary.indices)
            tokens = [dictionary.index(piece) for piece in pieces]
            if min(tokens) >= dictionary.nspecial:
                ends = list(accumulate(map(len, spellings)))
                starts = accumulate((len(piece) - len(self._mark) for piece in pieces), initial=0)
                return [(token, bisect_right(ends, next(starts))) for token in tokens]
        return [(token, place) for place, token in enumerate(word)]

    def _draw(self, words: list[Word], counts: np.ndarray, dictionary: Dictionary) -> list[Split]:
        state = random.getstate()  # subword-nmt can draw only from Python's shared generator
        random.seed(int(self.rng.integers(2**63)))
        pairs = zip(words, counts, strict=True)
        splits = [self._split(word, dictionary) for word, draws in pairs for _ in range(draws)]
        random.setstate(state)
        return splits

    def _starts(self, tokens: np.ndarray, dictionary: Dictionary) -> np.ndarray:
        """Where each word starts. Bytes and special symbols, which never merge, stand alone."""
        symbols = dictionary.symbols
        if self._mark:
            last = np.array([not symbol.endswith(self._mark) for symbol in symbols])
            first = np.zeros_like(last)
        else:
            last = np.array([symbol in BYTE_PIECES for symbol in symbols])
            last[: dictionary.nspecial] = True
            first = last | [symbol.startswith(STARTS_WORD) for symbol in symbols]
        return np.append(0, np.flatnonzero(last[tokens[:-1]] | first[tokens[1:]]) + 1)

    def resplit(self, sentences: Sequence[Tensor], dictionary: Dictionary) -> Resplit:
        text = Text.of(sentences)
        old, old_starts = text.tokens, text.starts
        starts = self._starts(old, dictionary)
        kinds, words = _words(old, starts, len(dictionary))

        uses = np.bincount(kinds, minlength=len(words))
        counts = uses.clip(max=SPLITS_PER_WORD)
        splits = self._draw(words, counts, dictionary)
        chosen = starts_of(counts)[kinds] + self.rng.integers(counts[kinds])

        lengths = np.array([len(split) for split in splits])
        pieces = np.array([piece for split in splits for piece in split], dtype=np.int32)
        tokens, places = pieces[ranges(starts_of(lengths)[chosen], lengths[chosen])].T
        origins = np.repeat(starts, lengths[chosen]) + places
        new_starts = np.searchsorted(origins, old_starts)
        sizes = np.diff(new_starts, append=len(tokens))
        origins -= np.repeat(old_starts, sizes)
        return Resplit(tokens.copy(), sizes, origins.astype(np.int32))

    def apply(
        self, pairs: LanguagePairDataset, shards: Sequence[Graphs]
    ) -> tuple[LanguagePairDataset, list[Graphs]]:
        """Both sides of the pairs in new subwords, and the source's graphs over them."""
        source = self.resplit(pairs.src, pairs.src_dict)
        pairs = with_text(pairs, source, self.resplit(pairs.tgt, pairs.tgt_dict))
        firsts = accumulate((len(shard.node_counts) for shard in shards), initial=0)
        return pairs, [ResplitGraphs(shard, source, next(firsts)) for shard in shards]


def _words(tokens: np.ndarray, starts: np.ndarray, symbols: int) -> tuple[np.ndarray, list[Word]]:
    """Which of the distinct words each word is, and the tokens of those."""
    ends = np.append(starts[1:], len(tokens))
    # Most words are one token, which serves as their number.
    numbers: dict[Word, int] = defaultdict(count(symbols).__next__)
    kinds, longer = tokens[starts], np.flatnonzero(ends - starts > 1)
    spans = zip(starts[longer].tolist(), ends[longer].tolist(), strict=True)
    kinds[longer] = [numbers[tuple(tokens[start:end].tolist())] for start, end in spans]
    return kinds, [*((token,) for token in range(symbols)), *numbers]
