"""A first probabilistic grammar, counted from the aligner's multitreebank."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from syntax_nmt.multitext.alignment.aligner import Alignment
from syntax_nmt.multitext.grammars.tables import NONE, UNKNOWN, Floats, Ints, Tables, Vocabulary
from syntax_nmt.multitext.grammars.transduction import RULE_COUNT, bracketing_tables
from syntax_nmt.multitext.training.extraction import (
    OCCURRENCE,
    LinkedText,
    find_span_pairs,
    one_word_phrases,
    phrases_at,
)
from syntax_nmt.multitext.training.lexical import LinkedPair, end_to_end, lexical_weights

# Added to the count of every rule, and to how often each word is unlinked.
SMOOTHING = 0.5


@dataclass(frozen=True)
class Bootstrap:
    """A grammar whose weights are counts."""

    tables: Tables
    lexical: Floats  # [terminal productions, 2]: log weight of the second side's words, and back


@dataclass(frozen=True)
class _Terminals:
    phrases: list[Ints]
    counts: np.ndarray


def read_off(
    alignments: Iterable[Alignment], vocabularies: Sequence[Vocabulary]
) -> tuple[list[LinkedPair], Floats]:
    """Each pair as numbers with its links, and the counts of the bracketing grammar's rules."""
    pairs, rule_counts = [], np.zeros(RULE_COUNT)
    for alignment in alignments:
        source, target = map(Vocabulary.encode, vocabularies, (alignment.source, alignment.target))
        links = alignment.parse.links() if alignment.parse else alignment.links
        pairs.append(LinkedPair(source, target, np.array(links, np.int32).reshape(-1, 2)))
        if alignment.parse:
            used = alignment.parse.productions
            rule_counts += np.bincount(used[used < RULE_COUNT], minlength=RULE_COUNT)
    return pairs, rule_counts


def bootstrap(
    pairs: Sequence[LinkedPair], rule_counts: Floats, vocabularies: list[Vocabulary]
) -> Bootstrap:
    source, target, links = end_to_end(pairs)
    sides = [LinkedText.of(source, links), LinkedText.of(target, links[:, ::-1])]
    groups = [
        _linked(*sides),
        *(_unlinked(sides, side, len(vocabularies[side])) for side in (0, 1)),
    ]
    phrases = [np.concatenate([group.phrases[side] for group in groups]) for side in (0, 1)]
    counts = np.concatenate([rule_counts + SMOOTHING, *(group.counts for group in groups)])
    tables = bracketing_tables(np.log(counts), vocabularies, phrases)
    return Bootstrap(tables, lexical_weights(pairs, phrases))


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
