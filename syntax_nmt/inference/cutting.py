"""Cutting a graph that is too long to translate in one go, at its weakest joints.

A model leaves out much of a source that is far longer than those it was trained on.
"""

from collections.abc import Sequence

import numpy as np

from syntax_nmt.data.source import Source
from syntax_nmt.text.subwords import Subwords, strip_mark
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.pieces import decode_bytes

PARAGRAPH_SUBWORDS = 128  # a longer tree is cut between the sentences under its root
MAX_SUBWORDS = 256  # a longer sentence is cut between its largest phrases
_UNSPACED_SENTENCE_ENDS = ("。", "？", "！")
_SENTENCE_ENDS = (".", "?", "!", "।", "۔", "؟", "።", *_UNSPACED_SENTENCE_ENDS)


def cut(source: Source, marks: str | None) -> list[Source]:
    """Parts that hold all the subwords in order. An ordinary sentence stays whole."""
    length = len(source.subwords)
    if length <= PARAGRAPH_SUBWORDS:
        return [source]
    depths = _joint_depths(source.graph)
    pieces = decode_bytes(source.subwords, marks)
    starts_word = Subwords(marks).word_starts(source.subwords)
    after_sentence = [False] + [
        strip_mark(piece, marks) in (_SENTENCE_ENDS if spaced else _UNSPACED_SENTENCE_ENDS)
        for piece, spaced in zip(pieces, starts_word[1:], strict=False)
    ]
    places = [place for place in range(length) if after_sentence[place] and depths[place] == 0]
    if not places and length > MAX_SUBWORDS:

        def harm(place: int) -> tuple[int, ...]:
            inside_character = not pieces[place - 1]
            inside_word = not (starts_word[place] or after_sentence[place])
            joint = not after_sentence[place], depths[place], abs(2 * place - length)
            return inside_character, inside_word, *joint

        places = [min(range(length // 4, 3 * length // 4), key=harm)]
    if not places:
        return [source]
    spans = zip([0, *places], [*places, length], strict=True)
    return [part for start, end in spans for part in cut(_span(source, start, end), marks)]


def _joint_depths(graph: Graph) -> list[int]:
    """For each token, the depth of the lowest node that is also above the token before it."""
    depths = [0] * len(graph.parents)
    for node, parent in enumerate(graph.parents[1:], start=1):
        depths[node] = depths[parent] + 1
    joints = [0]
    for left, right in zip(graph.token_parents, graph.token_parents[1:], strict=False):
        while left != right:  # parents precede children, so the later node is never the ancestor
            left, right = min(left, right), graph.parents[max(left, right)]
        joints.append(depths[left])
    return joints


def _span(source: Source, start: int, end: int) -> Source:
    return with_tokens(source, source.subwords[start:end], range(start, end))


def with_tokens(source: Source, subwords: Sequence[str], origins: Sequence[int]) -> Source:
    """Other subwords, each with the leaf and the state of an old one. Nodes over none go."""
    graph = source.graph
    token_parents = [graph.token_parents[origin] for origin in origins]
    above = {-1, 0}
    for node in token_parents:
        while node not in above:
            above.add(node)
            node = graph.parents[node]
    kept = sorted(above)[1:]
    renumbered = {-1: -1} | {node: index for index, node in enumerate(kept)}
    return Source(
        tuple(subwords),
        Graph(
            tuple(graph.labels[node] for node in kept),
            tuple(renumbered[graph.parents[node]] for node in kept),
            tuple(renumbered[node] for node in token_parents),
        ),
        states=source.states and source.states[np.array(origins, np.int64)],
    )
