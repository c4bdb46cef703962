"""A first probabilistic grammar, counted from the aligner's multitreebank."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.alignment.aligner import Alignment
from syntax_nmt.multitext.chart.hashing import pack, unpack
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import NONE, UNKNOWN, Floats, Ints, Tables, Vocabulary
from syntax_nmt.multitext.grammars.transduction import RULE_COUNT, bracketing_tables
from syntax_nmt.multitext.training.extraction import (
    OCCURRENCE,
    LinkedText,
    find_span_pairs,
    one_word_phrases,
    phrases_at,
)

# Added to the count of every rule, and to how often each word is unlinked.
SMOOTHING = 0.5
_FLOOR = 1e-7


@dataclass(frozen=True)
class Bootstrap:
    """A grammar whose weights are counts."""

    tables: Tables
    lexical: Floats  # [terminal productions, 2]: log weight of the second side's words, and back


@dataclass(frozen=True)
class _Terminals:
    phrases: list[Ints]
    counts: np.ndarray


def bootstrap(texts: Sequence[Sequence[Sentence]], alignments: Iterable[Alignment]) -> Bootstrap:
    vocabularies = [Vocabulary(chain.from_iterable(text)) for text in texts]
    links, rule_counts = _read_off(alignments)
    if not len(links):
        raise InputError("no sentence pair has words on both sides, so there is nothing to learn.")
    source, target = map(_end_to_end, texts, vocabularies)
    sides = [LinkedText.of(source, links), LinkedText.of(target, links[:, ::-1])]
    groups = [
        _linked(*sides),
        *(_unlinked(sides, side, len(vocabularies[side])) for side in (0, 1)),
    ]
    phrases = [np.concatenate([group.phrases[side] for group in groups]) for side in (0, 1)]
    counts = np.concatenate([rule_counts + SMOOTHING, *(group.counts for group in groups)])
    lexical = [_lexical_weights(sides[::way], links[:, ::way], phrases[::way]) for way in (1, -1)]
    tables = bracketing_tables(np.log(counts), vocabularies, phrases)
    return Bootstrap(tables, np.column_stack(lexical))


def _end_to_end(text: Sequence[Sentence], vocabulary: Vocabulary) -> Ints:
    words = vocabulary.encode(chain.from_iterable(text))
    return np.insert(words, np.cumsum([0, *map(len, text)]), NONE)


def _read_off(alignments: Iterable[Alignment]) -> tuple[np.ndarray, Floats]:
    """All links, by their positions in the texts end to end, and the counts of the rules."""
    links, rule_counts = [np.zeros((0, 2), int)], np.zeros(RULE_COUNT)
    offsets = np.array([1, 1])
    for alignment in alignments:
        links.append(np.array(alignment.links, int).reshape(-1, 2) + offsets)
        offsets += len(alignment.source) + 1, len(alignment.target) + 1
        if alignment.parse:
            used = alignment.parse.productions
            rule_counts += np.bincount(used[used < RULE_COUNT], minlength=RULE_COUNT)
    return np.concatenate(links), rule_counts


def _linked(source: LinkedText, target: LinkedText) -> _Terminals:
    """Every block of linked words, and the longer span pairs that occur more than once."""
    found = np.empty(find_span_pairs(source, target, np.empty(0, OCCURRENCE)), OCCURRENCE)
    find_span_pairs(source, target, found)
    _, first, kind, counts = np.unique(
        found["fingerprint"], return_index=True, return_inverse=True, return_counts=True
    )
    is_kept = (counts > 1) | (np.bincount(kind, found["is_block"]) > 0)
    kept = found[first[is_kept]]
    phrases = [
        phrases_at(source.words, kept["source_start"], kept["source_words"]),
        phrases_at(target.words, kept["target_start"], kept["target_words"]),
    ]
    return _Terminals(phrases, counts[is_kept].astype(float))


def _unlinked_words(text: LinkedText) -> Ints:
    return text.words[(text.words != NONE) & (text.first_link == NONE)]


def _unlinked(sides: list[LinkedText], side: int, size: int) -> _Terminals:
    """Any word may be unlinked. Unknown ones are as frequent as those seen once (Good 1953)."""
    text = sides[side]
    counts = np.bincount(_unlinked_words(text), minlength=size) + SMOOTHING
    counts[UNKNOWN] += (np.bincount(text.words[text.words != NONE]) == 1).sum()
    return _Terminals(one_word_phrases(np.arange(size), [side]), counts)


def _lexical_weights(sides: list[LinkedText], links: np.ndarray, pairs: list[Ints]) -> Floats:
    """The second side's words, each given the best word of the first side or given none.

    A phrase pair is too rare for its own count to be trusted (Koehn, Och and Marcu 2003).
    """
    (source, target), (given_phrases, phrases) = sides, pairs
    given, generated = source.words[links[:, 0]], target.words[links[:, 1]]
    keys, counts = np.unique(pack(given, generated), return_counts=True)
    totals = np.bincount(np.concatenate([given, _unlinked_words(source)]))
    probabilities = counts / totals[unpack(keys)[0]]
    unlinked = np.bincount(_unlinked_words(target), minlength=phrases.max() + 1)
    best = np.maximum(unlinked / max(unlinked.sum(), 1), _FLOOR)[phrases]
    for words in given_phrases.T:
        wanted = pack(words[:, None], np.maximum(phrases, 0))
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        best = np.maximum(best, np.where(keys[places] == wanted, probabilities[places], 0))
    return np.log(best).sum(axis=1, where=phrases != NONE)
