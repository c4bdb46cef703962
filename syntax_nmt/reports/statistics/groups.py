"""Sorting a test set's sentences by the length of their source and the depth of its tree."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from syntax_nmt.reports.statistics.outputs import Text
from syntax_nmt.text.subwords import BPE, join_subwords
from syntax_nmt.trees.graph import Graph
from syntax_nmt.trees.pairing import TreeReader

# The greatest value in each group but the last.
LENGTH_LIMITS = (10, 20, 30, 40)
DEPTH_LIMITS = (4, 7, 10, 13)

Groups = dict[str, np.ndarray]  # a range such as "11-20", and the indices of its sentences


def by_length(source: Text) -> Groups:
    """By words, as white space parts them."""
    return _group([len(_words(line)) for line in source.lines], LENGTH_LIMITS)


def by_depth(source: Text, trees: str | Path) -> Groups:
    """By the number of phrases over the most deeply embedded word."""
    reader = TreeReader(trees, source.name)
    depths = [
        _depth(reader.take(number, _words(line)))
        for number, line in enumerate(source.lines, start=1)
    ]
    reader.finish()
    return _group(depths, DEPTH_LIMITS)


def _words(line: str) -> list[str]:
    return join_subwords(line.split(), BPE)


def _depth(graph: Graph) -> int:
    depths = [0]
    for parent in graph.parents[1:]:
        depths.append(depths[parent] + 1)
    return max(max(depths) - 1, 0)  # A tag is no phrase.


def _group(values: Sequence[int], limits: Sequence[int]) -> Groups:
    lows = [0, *(limit + 1 for limit in limits)]
    names = [*(f"{low}-{high}" for low, high in zip(lows, limits, strict=False)), f"{lows[-1]}+"]
    places = np.searchsorted(limits, values)
    return {names[place]: np.flatnonzero(places == place) for place in np.unique(places)}
