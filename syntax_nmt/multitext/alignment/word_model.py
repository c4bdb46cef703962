"""The word-to-word model: two HMMs trained to agree (Liang, Taskar and Klein 2006).

Two priors help where a corpus is small, and fade as it grows: a rare word translates like the
other words with its first letters, and words that are spelt alike tend to be translations.
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from syntax_nmt.multitext.alignment import agreement
from syntax_nmt.multitext.alignment.agreement import PAIR_COUNTS, WORD_COUNTS, Bitext, Parameters
from syntax_nmt.multitext.alignment.hmm import MAX_JUMP, Singles
from syntax_nmt.multitext.casing import capitals_of, lower
from syntax_nmt.multitext.chart.hashing import pack, pair_table, unpack
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats, Ints, Vocabulary
from syntax_nmt.multitext.multitree import Link
from syntax_nmt.multitext.workers import EVERY_CORE, Workers
from syntax_nmt.text.moses import unescape_moses

MODEL_1_ITERATIONS = 2
HMM_ITERATIONS = 5
STEM_LETTERS = 4
COGNATE_COUNT = 0.5  # what the same spelling is worth, in occurrences
LINK_THRESHOLD = 0.5
# Only one direction can find the second of two words that translate one. So beside a sure link, a
# word that has no other needs less, if most of its links in the corpus are to the same partner.
_SURE, _BESIDE = 0.9, 0.4
# The HMM is cubic in the length, so a longer pair is cut into pieces of equal shares.
PIECE_WORDS = 400
_CHUNK_CELLS = 1 << 20


@dataclass(frozen=True)
class _Side:
    """One language's words, with case folded."""

    spellings: np.ndarray  # of each word, without accents
    stems: Ints
    frequencies: Floats
    sentences: list[Ints]

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "_Side":
        tokens = Vocabulary(chain.from_iterable(sentences))
        capitals = capitals_of(chain.from_iterable(sentences))
        folded = [lower(unescape_moses(token), capitals).casefold() for token in tokens.words]
        words = Vocabulary(folded[1:])
        ids = words.encode(folded)[tokens.encode(chain.from_iterable(sentences))]
        stems = [word[:STEM_LETTERS] for word in words.words]
        bounds = np.cumsum([0, *map(len, sentences)]).tolist()
        return cls(
            spellings=np.array([_without_accents(word) for word in words.words], object),
            stems=Vocabulary(stems).encode(stems),
            frequencies=np.bincount(ids, minlength=len(words)).astype(float),
            sentences=[ids[start:end] for start, end in pairwise(bounds)],
        )


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _pieces(source: Ints, target: Ints) -> list[tuple[slice, slice]]:
    count = math.ceil(max(len(source), len(target)) / PIECE_WORDS)
    pieces = (
        [slice(len(side) * n // count, len(side) * (n + 1) // count) for side in (source, target)]
        for n in range(count)
    )
    return [(a, b) for a, b in pieces if a.start < a.stop and b.start < b.stop]


def _bitext(pairs: list[tuple[Ints, Ints]]) -> Bitext:
    sizes = [(len(source), len(target), len(source) * len(target)) for source, target in pairs]
    bounds = np.cumsum([(0, 0, 0), *sizes], axis=0)
    source, target = map(np.concatenate, zip(*pairs, strict=True))
    return Bitext(source, target, bounds, np.zeros(bounds[-1, 2], np.float32))


def _chunks(bitext: Bitext) -> list[Bitext]:
    """Views of the corpus, as units of work."""
    firsts = np.flatnonzero(np.diff(bitext.bounds[:-1, 2] // _CHUNK_CELLS, prepend=-1))
    chunks = []
    for first, last in pairwise([*firsts, len(bitext.bounds) - 1]):
        bounds = bitext.bounds[first : last + 1]
        source, target, links = map(slice, bounds[0], bounds[-1])
        chunks.append(
            Bitext(
                bitext.source[source],
                bitext.target[target],
                bounds - bounds[0],
                bitext.links[links],
            )
        )
    return chunks


def _distinct(keys: np.ndarray) -> np.ndarray:
    """As np.unique, which hashes integers and is several times slower at this size."""
    keys.sort()
    return keys[np.diff(keys, prepend=-1) != 0]


class _Estimator:
    """The M-step, over the word pairs that share a sentence."""

    def __init__(self, sides: tuple[_Side, _Side], keys: np.ndarray) -> None:
        self._sides = list(zip(sides, unpack(keys), strict=True))
        self._pairs = pair_table(*unpack(keys))
        stems = pack(*(side.stems[words] for side, words in self._sides))
        self._stem_pairs = np.unique(stems, return_inverse=True)[1]
        spellings = (side.spellings[words] for side, words in self._sides)
        similarity = cpdist(*spellings, scorer=LCSseq.normalized_similarity, score_cutoff=0.5)
        self._cognates = COGNATE_COUNT * np.maximum(2 * similarity - 1, 0)

    def parameters(self, links: Floats, jumps: Floats) -> Parameters:
        pairs = np.empty(len(links), PAIR_COUNTS)
        pairs["links"] = counts = links + self._cognates
        pairs["stem_links"] = np.bincount(self._stem_pairs, counts)[self._stem_pairs]
        source, target = (_word_counts(side, words, links) for side, words in self._sides)
        return Parameters(self._pairs, pairs, source, target, jumps + 1)


def _word_counts(side: _Side, words: Ints, links: Floats) -> Records:
    def by_stem(counts: np.ndarray) -> np.ndarray:
        return np.bincount(side.stems, counts)[side.stems]

    counts = np.empty(len(side.stems), WORD_COUNTS)
    counts["links"] = linked = np.bincount(words, links, len(counts))
    counts["stem_links"] = by_stem(linked)
    counts["share_of_stem"] = side.frequencies / np.maximum(by_stem(side.frequencies), 1)
    counts["chance"] = 1 / side.stems.max()
    # Were this learnt too, it would claim the lesser syllable of every word that has two.
    counts["null"] = side.frequencies / side.frequencies.sum()
    return counts


def _train(sides: tuple[_Side, _Side], bitext: Bitext, workers: Workers) -> Parameters:
    chunks = _chunks(bitext)
    found = workers.map(lambda c: _distinct(agreement.cooccurrences(c)), chunks, "word pairs", 1)
    keys = _distinct(np.concatenate(list(found)))
    estimator = _Estimator(sides, keys)

    links, jumps = np.zeros(len(keys)), np.zeros((2, 0))
    iterations = MODEL_1_ITERATIONS + HMM_ITERATIONS
    for iteration in range(iterations):
        if iteration == MODEL_1_ITERATIONS:
            jumps = np.zeros((2, 2 * MAX_JUMP + 1))
        update = partial(agreement.update_links, estimator.parameters(links, jumps))
        links, jumps = np.zeros_like(links), np.zeros_like(jumps)
        updates = workers.map(update, chunks, f"word model {iteration + 1}/{iterations}", 1)
        for chunk, (pairs, jump_counts) in zip(chunks, updates, strict=True):
            np.add.at(links, pairs, chunk.links.astype(float))
            jumps += jump_counts
    return estimator.parameters(links, jumps)


class WordModel:
    """A model of the bitext that it is trained on. Sentence pairs are named by their number."""

    def __init__(
        self, source: Sequence[Sentence], target: Sequence[Sentence], workers: Workers = EVERY_CORE
    ) -> None:
        sides = _Side.of(source), _Side.of(target)
        pieces = []
        self._corners: list[Link] = []  # where each piece starts in its sentence pair
        self._first_piece = [0]
        for one, other in zip(sides[0].sentences, sides[1].sentences, strict=True):
            for rows, columns in _pieces(one, other):
                pieces.append((one[rows], other[columns]))
                self._corners.append((rows.start, columns.start))
            self._first_piece.append(len(pieces))
        if pieces:
            self._bitext = _bitext(pieces)
            self._model = _train(sides, self._bitext, workers)

    def _posteriors(self, piece: int) -> tuple[Ints, Singles]:
        unused = self._model.jumps.copy()
        pairs, onward, back = agreement.posteriors(self._model, self._bitext, piece, unused)
        return pairs, (onward + back) / 2

    def _likely(self, piece: int) -> np.ndarray:
        (pairs, probabilities), model, bitext = self._posteriors(piece), self._model, self._bitext
        links = probabilities > LINK_THRESHOLD
        found = links.copy()
        for place in np.argwhere(~links & (probabilities > _BESIDE)).tolist():
            for side, counts in enumerate((model.source_counts, model.target_counts)):
                here, word = place[side], bitext[side][bitext.bounds[piece, side] + place[side]]
                rivals = probabilities[place[0]] if side else probabilities[:, place[1]]
                found[place[0], place[1]] |= (
                    rivals[max(here - 1, 0) : here + 2].max() > _SURE
                    and not links.take(here, axis=side).any()
                    and model.pair_counts["links"][pairs[place[0], place[1]]]
                    > counts["links"][word] / 2
                )
        return found

    def link_probabilities(self, number: int) -> Singles:
        """[source word, target word], for a pair with 1 to PIECE_WORDS words a side."""
        return self._posteriors(self._first_piece[number])[1]

    def links(self, number: int) -> list[Link]:
        """The likely links of a pair of any length, by this model alone."""
        links: list[Link] = []
        for piece in range(*self._first_piece[number : number + 2]):
            likely = np.argwhere(self._likely(piece)) + self._corners[piece]
            links += map(tuple, likely.tolist())
        return links
