"""Drawing an epoch's exchanges."""

import logging
from collections.abc import Sequence

import numpy as np
from fairseq.data import LanguagePairDataset

from syntax_nmt.data.dataset import Graphs
from syntax_nmt.data.graph_file import PackedGraphs, starts_of
from syntax_nmt.data.sentences import Text, with_text
from syntax_nmt.exchange.counting import count_links
from syntax_nmt.exchange.sites import Sites, find_sites, link_words, no_nodes
from syntax_nmt.exchange.splicing import Pairs, Parts, splice
from syntax_nmt.exchange.words import Words
from syntax_nmt.modules.word_table import WordTable

logger = logging.getLogger(__name__)

TOKENS_PER_EXCHANGE = 8


class SubtreeExchange:
    """A training set with its linked constituents.

    They come from the trees of one `side`, or with "none" are any linked spans. Only the source's
    own constituents leave its trees whole; otherwise its graphs become flat. The `tables` learn
    from the same links.
    """

    def __init__(
        self,
        pairs: LanguagePairDataset,
        marks: str | None,
        side: str,
        source_graphs: Sequence[Graphs],
        target_graphs: Sequence[Graphs] = (),
        tables: Sequence[WordTable] = (),
    ) -> None:
        source, target, graphs = Text.of(pairs.src), Text.of(pairs.tgt), _joined(source_graphs)
        if side != "source":
            graphs = PackedGraphs.flat(graphs.token_counts, graphs.states)
        self.pairs = Pairs(source, target, graphs)
        one = Words.of(source, pairs.src_dict.symbols, marks)
        other = Words.of(target, pairs.tgt_dict.symbols, marks)
        if side == "target":
            trees = _joined(target_graphs)
            links = link_words(other, one, trees)
            mirrored = find_sites(other, one, links, trees)
            found, links = mirrored.parts, links[:, ::-1]
            parts = Parts(found.sentences, found.target, found.source, no_nodes(found.sentences))
            self.sites = Sites(parts, mirrored.kinds)
        else:
            own_trees = graphs if side == "source" else None
            links = link_words(one, other, own_trees)
            self.sites = find_sites(one, other, links, own_trees)
        for table in tables:
            count_links(table, one, other, links)
        logger.info("%s linked spans can be exchanged", f"{len(self.sites.parts):,}")

    def apply(
        self, dataset: LanguagePairDataset, rate: float, rng: np.random.Generator
    ) -> tuple[LanguagePairDataset, list[Graphs]]:
        """The dataset with exchanges in about this share of its pairs, and the source's graphs."""
        holes = draw_holes(self.sites.parts, self.pairs.source.sizes, rate, rng)
        fillers = draw_fillers(self.sites.kinds, holes, rng)
        new = splice(self.pairs, self.sites.parts[holes], self.sites.parts[fillers])
        return with_text(dataset, new.source, new.target), [new.graphs]


def _joined(shards: Sequence[Graphs]) -> PackedGraphs:
    return PackedGraphs.joined([each.gather(np.arange(len(each.node_counts))) for each in shards])


def draw_holes(
    parts: Parts, sizes: np.ndarray, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """Parts that do not overlap, more of them in longer sentences."""
    counts = np.bincount(parts.sentences, minlength=len(sizes))
    chosen = (counts > 0) & (rng.random(len(sizes)) < rate)
    draws = chosen * np.maximum(np.rint(sizes / TOKENS_PER_EXCHANGE), 1).astype(int)
    holes = starts_of(counts).repeat(draws) + rng.integers(counts.repeat(draws))
    holes = holes[np.argsort(parts.source[holes, 0], kind="stable")]
    starts, ends = parts.source[holes].T
    # No link leaves a part, so parts that are apart in the source are apart in the target too.
    return holes[starts >= np.maximum.accumulate(np.append(0, ends))[:-1]]


def draw_fillers(kinds: np.ndarray, holes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each hole, any part of its kind."""
    order = np.argsort(kinds, kind="stable")
    first, after = (np.searchsorted(kinds[order], kinds[holes], side) for side in ("left", "right"))
    return order[rng.integers(first, after)]
