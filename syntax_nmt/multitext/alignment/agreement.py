"""The E-step of the word model: what its two directions agree on.

Each link is judged by counts from which its own last estimate is left out. Otherwise a rare word
would vouch for whatever it was first linked to.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from syntax_nmt.multitext.alignment.hmm import NULL_PROBABILITY, Singles, link_posteriors
from syntax_nmt.multitext.chart.compiling import kernel, step
from syntax_nmt.multitext.chart.hashing import PairTable, look_up
from syntax_nmt.multitext.chart.records import Record, Records
from syntax_nmt.multitext.grammars.tables import Floats, Ints

# The count at which a word's own links weigh as much as its stem's, and a stem's as much as chance.
WORD_BACKOFF = 10.0
STEM_BACKOFF = 3.0
NEIGHBOUR_SHARE = 0.25

# Expected links between two words, and between their stems.
PAIR_COUNTS = np.dtype([("links", "f4"), ("stem_links", "f4")])
WORD_COUNTS = np.dtype(
    [
        ("links", "f4"),
        ("stem_links", "f4"),
        ("share_of_stem", "f4"),
        ("chance", "f4"),  # of its stem, as the translation of an unknown word
        ("null", "f4"),  # of the word, given that it has no link
    ]
)


class Parameters(NamedTuple):
    pairs: PairTable  # (source word, target word) -> row of `pair_counts`
    pair_counts: Records
    source_counts: Records
    target_counts: Records
    jumps: Floats  # [source to target and back, jump]; with no columns, this is IBM Model 1


class Bitext(NamedTuple):
    """Sentence pairs end to end."""

    source: Ints
    target: Ints
    bounds: NDArray[np.int64]  # [sentence pairs + 1, 3]: in `source`, `target` and `links`
    links: Singles  # the last estimate for each source word with each target word of its pair


@step
def _translation(pair: Record, given: Record, generated: Record, own: float) -> float:
    """The probability of one word given another."""
    by_stem = (max(pair.stem_links - own, 0) + STEM_BACKOFF * generated.chance) / (
        max(given.stem_links - own, 0) + STEM_BACKOFF
    )
    return (max(pair.links - own, 0) + WORD_BACKOFF * by_stem * generated.share_of_stem) / (
        max(given.links - own, 0) + WORD_BACKOFF
    )


@kernel
def _sentence_pair(bitext: Bitext, number: int) -> tuple[Ints, Ints, slice]:
    start, end = bitext.bounds[number], bitext.bounds[number + 1]
    return (
        bitext.source[start[0] : end[0]],
        bitext.target[start[1] : end[1]],
        slice(start[2], end[2]),
    )


@kernel
def posteriors(
    model: Parameters, bitext: Bitext, number: int, jump_counts: Floats
) -> tuple[Ints, Singles, Singles]:
    """For one sentence pair, as [source word, target word]: the word pairs and both posteriors."""
    source, target, cells = _sentence_pair(bitext, number)
    own = bitext.links[cells].reshape(len(source), len(target))
    pairs = np.empty(own.shape, np.int32)
    for row, word in enumerate(source):
        for column, other in enumerate(target):
            pairs[row, column] = look_up(model.pairs, word, other)

    onward, back = np.empty(own.T.shape, np.float32), np.empty(own.shape, np.float32)
    source_nulls, target_nulls = (
        np.empty(len(source), np.float32),
        np.empty(len(target), np.float32),
    )
    for row in range(len(source)):
        for column in range(len(target)):
            pair = model.pair_counts[pairs[row, column]]
            one, another = model.source_counts[source[row]], model.target_counts[target[column]]
            onward[column, row] = _translation(pair, one, another, own[row, column])
            back[row, column] = _translation(pair, another, one, own[row, column])
            source_nulls[row] = NULL_PROBABILITY * one.null
            target_nulls[column] = NULL_PROBABILITY * another.null
    onward = link_posteriors(onward, target_nulls, model.jumps[0], jump_counts[0])
    back = link_posteriors(back, source_nulls, model.jumps[1], jump_counts[1])
    return pairs, onward.T, back


@step
def _agreement(onward: Singles, back: Singles, row: int, column: int) -> float:
    """One direction's posterior, times the other's for this link and, in part, those beside it.

    A direction gives each word one link at most. A plain product would therefore forget one of
    the two syllables that translate a word.
    """
    beside = above = 0.0
    for other in range(max(column - 1, 0), min(column + 2, back.shape[1])):
        beside += back[row, other] * (1 if other == column else NEIGHBOUR_SHARE)
    for other in range(max(row - 1, 0), min(row + 2, back.shape[0])):
        above += onward[other, column] * (1 if other == row else NEIGHBOUR_SHARE)
    return max(onward[row, column] * beside, back[row, column] * above)


@kernel
def update_links(model: Parameters, bitext: Bitext) -> tuple[Ints, Floats]:
    """Estimate each link anew. Returns the word pair of each, and the counts of jumps."""
    cell_pairs, jump_counts = np.empty(len(bitext.links), np.int32), np.zeros(model.jumps.shape)
    cell = 0
    for number in range(len(bitext.bounds) - 1):
        pairs, onward, back = posteriors(model, bitext, number, jump_counts)
        for row in range(pairs.shape[0]):
            for column in range(pairs.shape[1]):
                cell_pairs[cell] = pairs[row, column]
                bitext.links[cell] = _agreement(onward, back, row, column)
                cell += 1
    return cell_pairs, jump_counts


@kernel
def cooccurrences(bitext: Bitext) -> NDArray[np.int64]:
    """The packed word pair of every possible link."""
    keys, cell = np.empty(len(bitext.links), np.int64), 0
    for number in range(len(bitext.bounds) - 1):
        source, target, _ = _sentence_pair(bitext, number)
        for word in source:
            for other in target:
                keys[cell] = np.int64(word) << 32 | other
                cell += 1
    return keys
