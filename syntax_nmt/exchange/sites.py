"""Finding the constituents of a corpus that the generalized parser links to a translation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from syntax_nmt.data.graph_file import PackedGraphs, ranges, starts_of
from syntax_nmt.exchange.splicing import Parts
from syntax_nmt.exchange.words import Words
from syntax_nmt.multitext.alignment.aligner import Aligner
from syntax_nmt.multitext.texts import Constituents

MAX_WORDS = 12


@dataclass(frozen=True)
class Sites:
    """Parts that may be exchanged, in the order of their sentences, and with which others."""

    parts: Parts
    kinds: np.ndarray  # [parts], equal for parts that may take each other's place


@dataclass(frozen=True)
class _Candidates:
    """Spans of source words."""

    words: np.ndarray  # [candidates, 2]
    nodes: np.ndarray  # [candidates, 2]
    labels: np.ndarray  # [candidates]


def link_words(source: Words, target: Words, graphs: PackedGraphs | None) -> np.ndarray:
    """[links, 2]: a source word and a target word, both counted through the corpus."""
    trees = None
    if graphs is not None:
        sentences = np.arange(len(source.counts)).repeat(source.counts - 1)
        first_tokens = source.bounds[ranges(source.firsts, source.counts - 1)] - sentences
        over_words = replace(
            graphs, token_counts=source.counts - 1, token_parents=graphs.token_parents[first_tokens]
        )
        trees = [Constituents.of(over_words[index]) for index in range(len(source.counts))]
    aligner = Aligner(source.sentences(), target.sentences(), trees)
    alignments = aligner if trees else aligner.unparsed()
    corners = np.stack([source.firsts, target.firsts], axis=1)
    return np.concatenate(
        [
            np.array(alignment.links, np.int64).reshape(-1, 2) + corner
            for alignment, corner in zip(alignments, corners, strict=True)
        ]
    )


def find_sites(
    source: Words, target: Words, links: np.ndarray, graphs: PackedGraphs | None
) -> Sites:
    """The constituents of `graphs` that have a translation; without graphs, any such spans."""
    found = _any_spans(source, links) if graphs is None else _constituents(source, graphs)
    sentences = np.arange(len(source.counts)).repeat(source.counts)[found.words[:, 0]]
    projected, linked = _project(found.words, links, len(source.spellings), len(target.spellings))
    widths = np.diff(found.words)[:, 0]
    is_part = widths < source.counts[sentences] - 2  # more is left than a full stop
    has_words = _sums(~source.are_punctuation(), found.words) > 0
    kept = np.flatnonzero(linked & is_part & has_words)
    kept = kept[np.argsort(sentences[kept], kind="stable")]
    spans = found.words[kept], projected[kept]

    kinds = found.labels[kept]
    for words, span in zip((source, target), spans, strict=True):
        # So that spaces and a sentence's first capital stay where they belong.
        opens = np.isin(span[:, 0], words.firsts) & words.are_capitalised()[span[:, 0]]
        for feature in (opens, words.spaced[span[:, 0]]):
            kinds = 2 * kinds + feature
    parts = Parts(
        sentences[kept], source.bounds[spans[0]], target.bounds[spans[1]], found.nodes[kept]
    )
    return Sites(parts, kinds)


def _sums(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return np.diff(np.append(0, values.cumsum())[spans])[:, 0]


def _project(
    spans: np.ndarray, links: np.ndarray, sources: int, targets: int
) -> tuple[np.ndarray, np.ndarray]:
    """The target span of each source span, and whether the two translate each other.

    They do if no link leaves the pair, and half of the source words or more have one.
    """
    lowest, highest = np.full(sources, targets), np.full(sources, -1)
    np.minimum.at(lowest, links[:, 0], links[:, 1])
    np.maximum.at(highest, links[:, 0], links[:, 1])
    first, last = np.full(len(spans), targets), np.full(len(spans), -1)
    for offset in range(MAX_WORDS):
        words = np.minimum(spans[:, 0] + offset, spans[:, 1] - 1)
        first, last = np.minimum(first, lowest[words]), np.maximum(last, highest[words])
    projected = np.stack([first, last + 1], axis=1)
    from_source = np.bincount(links[:, 0], minlength=sources)
    from_target = np.bincount(links[:, 1], minlength=targets)
    closed = _sums(from_source, spans) == _sums(from_target, projected)
    return projected, closed & (2 * _sums(from_source > 0, spans) >= np.diff(spans)[:, 0])


def _any_spans(source: Words, links: np.ndarray) -> _Candidates:
    """Every span that starts and ends with a linked word. Its width stands in for a label."""
    sentences = np.arange(len(source.counts)).repeat(source.counts)
    linked = np.unique(links[:, 0])
    spans = []
    for width in range(1, MAX_WORDS + 1):
        starts = linked[np.isin(linked + width - 1, linked)]
        starts = starts[sentences[starts] == sentences[starts + width - 1]]
        spans.append(np.stack([starts, starts + width], axis=1))
    words = np.concatenate(spans)
    return _Candidates(words, no_nodes(sentences[words[:, 0]]), np.diff(words)[:, 0])


def no_nodes(sentences: np.ndarray) -> np.ndarray:
    """Parts.nodes where the graphs are flat."""
    return np.stack([sentences + 1] * 2, axis=1)


def _constituents(source: Words, graphs: PackedGraphs) -> _Candidates:
    """The nodes over whole words that lie side by side."""
    roots = starts_of(graphs.node_counts)
    parents = graphs.parents + roots.repeat(graphs.node_counts)
    parents[roots] = -1
    sizes = graphs.token_counts + 1
    places = ranges(starts_of(sizes), graphs.token_counts)
    first, last = np.full(len(parents), sizes.sum()), np.full(len(parents), -1)
    tokens, subtree = np.zeros_like(parents), np.zeros_like(parents)
    for places_below, nodes in _ancestors(
        parents, graphs.token_parents + roots.repeat(graphs.token_counts), places
    ):
        np.minimum.at(first, nodes, places_below)
        np.maximum.at(last, nodes, places_below)
        np.add.at(tokens, nodes, 1)
    everything = np.arange(len(parents))
    for _, nodes in _ancestors(parents, everything, everything):
        np.add.at(subtree, nodes, 1)

    spans = np.stack([first, last + 1], axis=1)
    words = np.searchsorted(source.bounds, spans)
    whole = (source.bounds[words] == spans).all(1) & (tokens == last + 1 - first)
    kept = np.flatnonzero(whole & (parents >= 0) & (np.diff(words)[:, 0] <= MAX_WORDS))
    return _Candidates(words[kept], np.stack([kept, kept + subtree[kept]], 1), graphs.labels[kept])


def _ancestors(
    parents: np.ndarray, nodes: np.ndarray, cargo: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """These nodes, then their parents and so on up, each with the cargo of where it came from."""
    while len(nodes):
        yield cargo, nodes
        going_on = parents[nodes] >= 0
        nodes, cargo = parents[nodes[going_on]], cargo[going_on]
