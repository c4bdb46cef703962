"""Word classes, which stand in for tags and labels where there is no tree.

The exchange algorithm (Kneser and Ney 1993) moves each word to the class that makes the text
likeliest under a bigram model of classes.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel, step
from syntax_nmt.multitext.chart.hashing import pack, unpack
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import Floats, Ints, Vocabulary
from syntax_nmt.multitext.texts import word_shape

CLASSES = 40
_SWEEPS = 6


@step
def _gain(count: float, added: float) -> float:
    """In count * log(count)."""
    new = count + added
    return new * math.log(max(new, 1)) - count * math.log(max(count, 1))


@step
def _move(bigrams: Floats, beside: Floats, repeats: float, own: int, sign: int) -> None:
    """Add a word's bigrams to those of a class, or take them away."""
    for other in range(len(bigrams)):
        bigrams[own, other] += sign * beside[0, other]
        bigrams[other, own] += sign * beside[1, other]
    bigrams[own, own] += sign * repeats


@step
def _best_class(bigrams: Floats, sizes: Floats, beside: Floats, repeats: float, size: float) -> int:
    best, best_gain = 1, -np.inf
    for own in range(1, len(bigrams)):
        gain = _gain(bigrams[own, own], beside[0, own] + beside[1, own] + repeats)
        gain -= 2 * _gain(sizes[own], size)
        for other in range(len(bigrams)):
            if other != own and beside[0, other]:
                gain += _gain(bigrams[own, other], beside[0, other])
            if other != own and beside[1, other]:
                gain += _gain(bigrams[other, own], beside[1, other])
        if gain > best_gain:
            best, best_gain = own, gain
    return best


@kernel
def _exchange(classes: Ints, bigrams: Floats, neighbours: np.ndarray, bounds: np.ndarray) -> None:
    """One sweep. A word's `neighbours` are rows of (other word, whether it precedes, count)."""
    sizes, beside = bigrams.sum(axis=1), np.zeros((2, len(bigrams)))
    for word in range(1, len(classes)):
        beside[:], repeats = 0, 0.0
        for row in range(bounds[word], bounds[word + 1]):
            if neighbours[row, 0] == word:
                repeats += neighbours[row, 2] / 2
            else:
                beside[neighbours[row, 1], classes[neighbours[row, 0]]] += neighbours[row, 2]
        size = beside[0].sum() + repeats
        _move(bigrams, beside, repeats, classes[word], -1)
        sizes[classes[word]] -= size
        classes[word] = _best_class(bigrams, sizes, beside, repeats, size)
        _move(bigrams, beside, repeats, classes[word], 1)
        sizes[classes[word]] += size


def learn_classes(text: Sequence[Sentence], count: int = CLASSES) -> dict[str, int]:
    """Classes from 1 on. Words seen once are classed by their `word_shape`, for unseen ones."""
    seen = Counter(chain.from_iterable(text))
    kinds = {word: word if times > 1 else word_shape(word) for word, times in seen.most_common()}
    vocabulary = Vocabulary(kinds.values())
    # Word 0 is the edge of a sentence, and has class 0 to itself.
    words = vocabulary.encode(map(kinds.__getitem__, chain.from_iterable(text)))
    words = np.insert(words, np.cumsum([0, *map(len, text)]), 0)
    keys, counts = np.unique(pack(words[:-1], words[1:]), return_counts=True)
    firsts, seconds = unpack(keys)

    owners, precedes = np.concatenate([firsts, seconds]), np.arange(2).repeat(len(keys))
    neighbours = np.column_stack([np.concatenate([seconds, firsts]), precedes, np.tile(counts, 2)])
    neighbours = neighbours[np.argsort(owners, kind="stable")]
    bounds = np.cumsum([0, *np.bincount(owners, minlength=len(vocabulary))])
    classes = np.minimum(np.arange(len(vocabulary), dtype=np.int32), count)
    bigrams = np.zeros((count + 1, count + 1))
    np.add.at(bigrams, (classes[firsts], classes[seconds]), counts)
    for _ in range(_SWEEPS):
        _exchange(classes, bigrams, neighbours, bounds)
    return dict(zip(vocabulary.words[1:], classes[1:].tolist(), strict=True))
