"""What is known about each span of a source sentence: its label, its head and its edges.

A span that is no constituent has a label too, made of the lowest phrase over it and of the children
in which it starts and ends. Without a tree, the sentence is one flat phrase of word classes.
"""

import zlib
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache

import numpy as np

from syntax_nmt.multitext.alignment.heads import head_among
from syntax_nmt.multitext.chart.compiling import kernel, step
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import NONE, Ints
from syntax_nmt.multitext.texts import Constituents, word_shape
from syntax_nmt.trees.graph import ROOT

CONSTITUENT, SIBLINGS, CROSSING = range(3)  # the kinds of span


class Fact(IntEnum):
    """The columns of an analysis, which is [start, end, fact]. Stored weights rely on them."""

    WORD = 0  # of the span's head, as are the next seven
    TAG = 1
    CLASS = 2
    SUFFIX = 3
    ROLE = 4  # the highest phrase that it heads, that phrase's parent, and the side of it
    GOVERNOR = 5
    GOVERNOR_TAG = 6
    COMPLEMENT = 7  # its nearest dependent on the right
    LABEL = 8
    KIND = 9
    PARENT = 10  # of a constituent; else the label of the lowest phrase over the span
    WIDTH = 11
    FIRST = 12
    FIRST_TAG = 13
    LAST = 14
    LAST_TAG = 15
    BEFORE = 16
    BEFORE_TAG = 17
    AFTER = 18
    AFTER_TAG = 19
    SECOND_BEFORE = 20
    SECOND_AFTER = 21
    OPENING = 22  # the sentence's first word
    CLOSING = 23
    FIRST_CHILD_START = 24  # of the children in which the span starts and ends
    FIRST_CHILD_END = 25
    LAST_CHILD_START = 26
    LAST_CHILD_END = 27


_WORD_FACTS, _FACTS = int(Fact.LABEL), len(Fact)
_WIDTHS = np.array([0, 1, 2, 3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 7, 7, 8], np.int32)


@lru_cache(1 << 17)
def code(name: str) -> int:
    """A positive number for a word or a label, the same in every run."""
    return zlib.crc32(name.encode(errors="replace")) >> 2 | 1


@step
def _combine(first: int, second: int) -> int:
    return ((first * 0x9E3779B1 + second) * 0x85EBCA77 >> 17) & 0x3FFFFFFF | 1


@step
def _describe_phrase(facts: Ints, children: Ints, start: int, end: int, name: int) -> None:
    """The spans over which this phrase is the lowest. `children` is scratch space."""
    here = start
    while here < end:
        there = end - (here == start)
        while facts[here, there, Fact.KIND.value] != CONSTITUENT:
            there -= 1
        facts[here, there, Fact.PARENT.value] = name
        for word in range(here, there):
            children[word, 0], children[word, 1] = here, there
        here = there
    for left in range(start, end):
        for right in range(children[left, 1] + 1, end + 1):
            span, first, last = facts[left, right], children[left], children[right - 1]
            for edge in range(2):
                span[Fact.FIRST_CHILD_START.value + edge] = first[edge]
                span[Fact.LAST_CHILD_START.value + edge] = last[edge]
            if right - left < end - start:
                cuts = (first[0] != left) + 2 * (last[1] != right)
                label = _combine(name + cuts, facts[first[0], first[1], Fact.LABEL.value])
                span[Fact.LABEL.value] = _combine(label, facts[last[0], last[1], Fact.LABEL.value])
                span[Fact.KIND.value] = CROSSING if cuts else SIBLINGS
                span[Fact.PARENT.value] = name


@step
def _describe_edges(span: Ints, words: Ints, start: int, end: int) -> None:
    """`words` has two empty rows at each end."""
    for column in range(2):
        span[Fact.FIRST.value + column] = words[start + 2, column]
        span[Fact.LAST.value + column] = words[end + 1, column]
        span[Fact.BEFORE.value + column] = words[start + 1, column]
        span[Fact.AFTER.value + column] = words[end + 2, column]
    span[Fact.SECOND_BEFORE.value] = words[start, 0]
    span[Fact.SECOND_AFTER.value] = words[end + 3, 0]
    span[Fact.OPENING.value], span[Fact.CLOSING.value] = words[2, 0], words[len(words) - 3, 0]
    span[Fact.WIDTH.value] = _WIDTHS[min(end - start, len(_WIDTHS) - 1)]


@kernel
def _describe(words: Ints, ranks: Ints, phrases: Ints) -> Ints:
    """`phrases` has rows of (start, end, label). A span's head is its word of the lowest rank."""
    length = len(ranks)
    facts = np.zeros((length + 1, length + 1, _FACTS), np.int32)
    for start in range(length):
        head = start
        for end in range(start + 1, length + 1):
            head = end - 1 if ranks[end - 1] < ranks[head] else head
            for column in range(_WORD_FACTS):
                facts[start, end, column] = words[head + 2, column]
            _describe_edges(facts[start, end], words, start, end)
            facts[start, end, Fact.KIND.value] = CONSTITUENT if end == start + 1 else CROSSING
        facts[start, start + 1, Fact.LABEL.value] = words[start + 2, Fact.TAG.value]
    for row in range(len(phrases)):
        span = facts[phrases[row, 0], phrases[row, 1]]
        span[Fact.KIND.value], span[Fact.LABEL.value] = CONSTITUENT, phrases[row, 2]
    children = np.empty((length, 2), np.int32)
    for row in range(len(phrases)):
        if phrases[row, 1] - phrases[row, 0] > 1:
            _describe_phrase(facts, children, phrases[row, 0], phrases[row, 1], phrases[row, 2])
    return facts


def _add_heads(rows: list[list[int]], tree: Constituents) -> list[int]:
    """Enter each word's place in the tree of dependencies, and return its height there."""
    widest = [(place + 1, tag, place) for place, tag in enumerate(tree.tags)]  # end, label, head
    heights = [0] * len(rows)
    for start, end in sorted(tree.phrases, key=lambda span: span[1] - span[0]):
        labels, children = tree.phrases[start, end], [widest[start]]
        while children[-1][0] < end:
            children.append(widest[children[-1][0]])
        are_words = tuple(label == tree.tags[word] for _, label, word in children)
        head = children[head_among(labels[0], tuple(x[1] for x in children), are_words)][2]
        own, heights[head] = rows[head], end - start
        for _, label, word in children:
            if word != head:
                role = code(f"{label} {labels[0]} {word < head}")
                rows[word][Fact.ROLE : Fact.COMPLEMENT] = role, own[Fact.WORD], own[Fact.TAG]
            if word > head and not own[Fact.COMPLEMENT]:
                own[Fact.COMPLEMENT] = rows[word][Fact.WORD]
        widest[start] = end, tree.label(start, end), head
    return heights


def analyse(
    words: Sentence, ids: Ints, classes: Mapping[str, int], tree: Constituents | None
) -> Ints:
    """The facts of a sentence that has words. Its `ids` are ranks by frequency."""
    rows = []
    for place, word in enumerate(words):
        kind = classes.get(word) or classes.get(word_shape(word), NONE)
        tag = code(tree.tags[place]) if tree else kind
        rows.append([code(word), tag, kind, code(word[-2:]), 0, 0, 0, 0])
    phrases: dict[tuple[int, int], tuple[str, ...]]
    phrases = {(0, len(words)): (ROOT,)} if len(words) > 1 else {}
    if tree:
        tree = Constituents(tree.tags, phrases | tree.phrases)
        phrases, ranks = tree.phrases, -np.array(_add_heads(rows, tree), np.int32)
    else:
        ranks = np.where(ids > 0, -ids, np.iinfo(np.int32).min)  # the rarest word says the most
    edge = [[0] * _WORD_FACTS] * 2
    spans = [(*span, code(tree.label(*span) if tree else ROOT)) for span in phrases]
    return _describe(
        np.array(edge + rows + edge, np.int32), ranks, np.array(spans, np.int32).reshape(-1, 3)
    )
