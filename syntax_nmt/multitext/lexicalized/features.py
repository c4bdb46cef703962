"""The features of a lexicalised production at a site. G() is their weighted sum."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from syntax_nmt.multitext.alignment.hmm import Singles
from syntax_nmt.multitext.chart.compiling import kernel, step, subroutine, wide
from syntax_nmt.multitext.chart.ngrams import Ngrams
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.grammars.tables import FIRST_CHILD, NONE, SECOND_CHILD, Floats, Ints
from syntax_nmt.multitext.lexicalized.analysis import CONSTITUENT, CROSSING, Fact
from syntax_nmt.multitext.lexicalized.classifier import Choices
from syntax_nmt.multitext.lexicalized.context import NEIGHBOURS, Context


class Feature(IntEnum):
    """The dense features. The sparse ones follow them among the weights."""

    LANGUAGE_MODEL = 0
    TARGET_GIVEN_SOURCE = 1
    SOURCE_GIVEN_TARGET = 2
    LEXICAL_ONWARD = 3
    LEXICAL_BACK = 4
    RARITY = 5  # 1 / the production's count
    SOURCE_RARITY = 6
    WORDS = 7
    UNLINKED_TARGET_WORDS = 8
    UNLINKED_SOURCE_WORDS = 9
    PHRASES = 10
    GAPPED = 11
    JOINS = 12
    SWAPS = 13
    JOIN_GIVEN_SOURCE = 14
    DELETIONS = 15
    COPIES = 16
    # The rest depend on the site.
    PRODUCTION_IN_CONTEXT = 17
    JOIN_IN_CONTEXT = 18
    WORD_IN_CONTEXT = 19
    NEXT_WORD = 20
    PREVIOUS_WORD = 21
    WORD_AFTER_CHILD = 22
    WORD_BEFORE_CHILD = 23
    ORDER_ODDS = 24
    ORDER_GAIN = 25
    DISTORTION = 26
    BRACKET = 27
    CONSTITUENTS = 28
    CROSSINGS = 29


DENSE, OWN = len(Feature), int(Feature.PRODUCTION_IN_CONTEXT)
# Sparse features count each frequent target word, each frequent source word left without a link,
# each label of a node, and each pair of labels that is swapped. Labels are hashed.
_WORDS, _LABELS = 256, 4096
_SAID, _DROPPED, _NODES = DENSE, DENSE + _WORDS, DENSE + 2 * _WORDS
_SWAPPED = _NODES + _LABELS
FEATURES = _SWAPPED + _LABELS
SPARSE_ROOM = 16


class Table(NamedTuple):
    """The arrays of `Productions`, and what is needed with them."""

    sources: Ints
    targets: Ints
    links: np.ndarray
    scores: Singles
    bounds: Ints  # of the rivals for each source side
    translations: Choices
    ngrams: Ngrams  # of order 0 if there is no language model
    ngram_words: Ints  # the language model's number for each target word


class Scanned(NamedTuple):
    """One sentence, with all that is known about it before any production is scored."""

    ids: Ints
    ngram_words: Ints
    facts: Ints
    kinds: Ints  # [start, end], by the tree, even where the facts do without it
    context: Context
    sites: Ints  # sorted by source side
    gains: Singles  # [site, rival]


@step
def _count(sparse: Ints, number: int) -> None:
    """`sparse` starts with how many it holds."""
    sparse[0] += 1
    sparse[sparse[0]] = number


@subroutine
def own_features(table: Table, production: int, values: Floats, sparse: Ints) -> None:
    """Those that are the same at every site. Production NONE copies a word."""
    for feature in range(OWN):
        values[feature] = 0
    sparse[0] = 0
    if production == NONE:
        values[Feature.COPIES.value] = values[Feature.WORDS.value] = 1
        return
    source, target, scores = (
        table.sources[production],
        table.targets[production],
        table.scores[production],
    )
    is_join, linked = source[0] == FIRST_CHILD and source[1] == SECOND_CHILD, 0
    kind = Feature.JOINS.value if is_join else Feature.PHRASES.value
    for place, symbol in enumerate(source):
        first, last = table.links[production, 0, place], table.links[production, 1, place]
        if first != NONE:
            linked |= (2 << last) - (1 << first)
        elif symbol >= 0:
            values[Feature.UNLINKED_SOURCE_WORDS.value] += 1
            _count(sparse, _DROPPED + min(symbol, _WORDS - 1))
        if symbol == FIRST_CHILD and not is_join:
            kind = Feature.GAPPED.value
    for place, symbol in enumerate(target):
        if symbol >= 0:
            values[Feature.WORDS.value] += 1
            values[Feature.UNLINKED_TARGET_WORDS.value] += not linked >> place & 1
            _count(sparse, _SAID + min(symbol, _WORDS - 1))
    values[Feature.DELETIONS.value if target[0] == NONE else kind] = 1
    values[Feature.SWAPS.value] = is_join and target[0] == SECOND_CHILD
    given_source = Feature.JOIN_GIVEN_SOURCE if is_join else Feature.TARGET_GIVEN_SOURCE
    values[given_source.value] = math.log(scores[0] / scores[1])
    for column in range(3):
        values[Feature.SOURCE_GIVEN_TARGET.value + column] = scores[2 + column]
    values[Feature.RARITY.value], values[Feature.SOURCE_RARITY.value] = 1 / scores[0], 1 / scores[1]


@step
def _symbol_spans(source: Ints, site: Ints, bounds: Ints) -> int:
    """Fill in where each source symbol starts and the last one ends. Returns their number."""
    bounds[0], size = site[1], 0
    while size < len(source) and source[size] != NONE:
        child_end = site[4] if source[size] == FIRST_CHILD else site[6]
        bounds[size + 1] = bounds[size] + 1 if source[size] >= 0 else child_end
        size += 1
    return size


@step
def _place_in_target(first_links: np.ndarray, symbol: int, size: int) -> int:
    """An unlinked word goes with the next symbol that has a link, or else with the last."""
    for other in range(symbol, size):
        if first_links[other] != NONE:
            return first_links[other]
    for other in range(symbol - 1, -1, -1):
        if first_links[other] != NONE:
            return first_links[other]
    return 0


@step
def _order_features(
    swaps: Floats, links: np.ndarray, bounds: Ints, size: int, values: Floats
) -> None:
    for left in range(size - 1):
        place = _place_in_target(links, left, size)
        for right in range(left + 1, size):
            if _place_in_target(links, right, size) < place:
                a, b, c, d = bounds[left], bounds[left + 1], bounds[right], bounds[right + 1]
                for measure in range(3):
                    sums = swaps[measure]
                    gain = sums[b, d] - sums[a, d] - sums[b, c] + sums[a, c]
                    values[Feature.ORDER_ODDS.value + measure] += gain


@step
def _word_features(
    table: Table, sentence: Scanned, production: int, symbol: int, bounds: Ints, values: Floats
) -> None:
    """For one source symbol: how its translation and the words beside that fit the context."""
    context, target, start = sentence.context, table.targets[production], bounds[symbol]
    first, last = table.links[production, 0, symbol], table.links[production, 1, symbol]
    is_word, choices = table.sources[production, symbol] >= 0, table.translations
    if is_word:
        offset, said = choices.bounds[sentence.ids[start]], target[first] if first != NONE else 0
        for place in range(offset, choices.bounds[sentence.ids[start] + 1]):
            if choices.outcomes[place] == said:
                values[Feature.WORD_IN_CONTEXT.value] += context.translations[start, place - offset]
                break
    feature = Feature.NEXT_WORD.value if is_word else Feature.WORD_AFTER_CHILD.value
    for side in range(2 if first != NONE else 0):
        place = first - 1 if side else last + 1
        if 0 <= place < len(target) and target[place] >= 0:
            word = context.ends[side, start, bounds[symbol + 1]]
            values[feature + side] += context.neighbours[
                side, word, min(target[place], NEIGHBOURS - 1)
            ]


@step
def site_features(
    table: Table,
    sentence: Scanned,
    number: int,
    production: int,
    values: Floats,
    sparse: Ints,
    bounds: Ints,
) -> None:
    """Adds to `sparse`. `bounds` is scratch space."""
    for feature in range(OWN, DENSE):
        values[feature] = 0
    site = sentence.sites[number]
    span = sentence.facts[site[1], site[2]]
    if site[2] - site[1] > 1:
        values[Feature.BRACKET.value] = sentence.context.brackets[site[1], site[2]]
        values[Feature.CONSTITUENTS.value] = sentence.kinds[site[1], site[2]] == CONSTITUENT
        values[Feature.CROSSINGS.value] = sentence.kinds[site[1], site[2]] == CROSSING
        _count(sparse, _NODES + (span[Fact.LABEL.value] >> 1) % _LABELS)
    if production == NONE:
        return
    source = table.sources[production]
    is_join = source[0] == FIRST_CHILD and source[1] == SECOND_CHILD
    gain = sentence.gains[number, production - table.bounds[site[0]]]
    values[Feature.PRODUCTION_IN_CONTEXT.value + is_join] = gain
    if is_join and table.targets[production, 0] == SECOND_CHILD:
        left, right = (
            sentence.facts[site[3], site[4], Fact.LABEL.value],
            sentence.facts[site[5], site[6], Fact.LABEL.value],
        )
        _count(sparse, _SWAPPED + ((left >> 1) + 31 * (right >> 1)) % _LABELS)
    size = _symbol_spans(source, site, bounds)
    _order_features(sentence.context.swaps, table.links[production, 0], bounds, size, values)
    for symbol in range(size):
        _word_features(table, sentence, production, symbol, bounds, values)


@kernel
def frame_features(table: Table, sentence: Scanned, frames: Records) -> tuple[Floats, Ints]:
    """Each frame's dense features but the language model, and its sparse ones after their count."""
    values, sparse = np.empty((len(frames), DENSE)), np.zeros((len(frames), SPARSE_ROOM), np.int32)
    bounds = np.empty(SPARSE_ROOM, np.int32)
    for row, frame in enumerate(frames):
        production = wide(frame.production)
        own_features(table, production, values[row], sparse[row])
        site_features(
            table, sentence, wide(frame.site), production, values[row], sparse[row], bounds
        )
    return values, sparse
