"""The graphs of one split, in memory and on disk beside the .bin and .idx of their text."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from syntax_nmt.data.array_file import ArrayFormat, narrowed
from syntax_nmt.data.state_file import TokenStates
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.trees.graph import ROOT, Graph

GRAPHS = ArrayFormat(
    "graph",
    b"SYNGRAPH",
    1,
    "trees",
    "Make it with `syntax-nmt add-trees`, or run `syntax-nmt preprocess` again.",
)
graph_path = GRAPHS.path


@dataclass(frozen=True)
class PackedGraphs:
    """Several graphs end to end. Node indices count within a sentence."""

    label_names: tuple[str, ...]
    node_counts: np.ndarray  # [sentences]
    token_counts: np.ndarray  # [sentences], without the end-of-sentence symbol
    labels: np.ndarray  # [nodes], indices into label_names
    parents: np.ndarray  # [nodes], -1 for a root
    token_parents: np.ndarray  # [tokens]
    states: TokenStates | None = None  # they travel with the leaves

    @classmethod
    def flat(cls, token_counts: np.ndarray, states: TokenStates | None = None) -> "PackedGraphs":
        """One root over the tokens of each sentence."""
        zeros = np.zeros(len(token_counts), np.int64)
        parents = np.zeros(token_counts.sum(), np.int64)
        return cls(
            (ROOT,), zeros + 1, token_counts.astype(np.int64), zeros, zeros - 1, parents, states
        )

    @classmethod
    def from_graphs(cls, graphs: Sequence[Graph]) -> "PackedGraphs":
        writer = GraphWriter()
        for graph in graphs:
            writer.add(graph)
        arrays = {name: values.astype(np.int64) for name, values in writer.arrays().items()}
        return cls(writer.label_names, states=None, **arrays)

    @classmethod
    def joined(cls, parts: Sequence["PackedGraphs"]) -> "PackedGraphs":
        """The sentences of all the parts, over one list of labels."""
        names = {name: None for part in parts for name in part.label_names}
        numbers = {name: number for number, name in enumerate(names)}
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("node_counts", "token_counts", "parents", "token_parents")
        }
        labels = [np.array([numbers[n] for n in part.label_names])[part.labels] for part in parts]
        states = [part.states for part in parts if part.states]
        joined = TokenStates.joined(states) if states else None
        return cls(tuple(names), labels=np.concatenate(labels), states=joined, **arrays)

    @cached_property
    def _starts(self) -> tuple[np.ndarray, np.ndarray]:
        return starts_of(self.node_counts), starts_of(self.token_counts)

    def __getitem__(self, index: int) -> Graph:
        node, token = (starts[index] for starts in self._starts)
        nodes = slice(node, node + self.node_counts[index])
        return Graph(
            tuple(self.label_names[label] for label in self.labels[nodes].tolist()),
            tuple(self.parents[nodes].tolist()),
            tuple(self.token_parents[token : token + self.token_counts[index]].tolist()),
        )

    def gather(self, ids: np.ndarray) -> "PackedGraphs":
        """The graphs of these sentences, in this order and in int64."""
        node_counts, token_counts = self.node_counts[ids], self.token_counts[ids]
        nodes = ranges(self._starts[0][ids], node_counts)
        tokens = ranges(self._starts[1][ids], token_counts)
        return PackedGraphs(
            self.label_names,
            node_counts,
            token_counts,
            labels=self.labels[nodes].astype(np.int64),
            parents=self.parents[nodes].astype(np.int64),
            token_parents=self.token_parents[tokens].astype(np.int64),
            states=self.states and self.states[tokens],
        )


class GraphWriter:
    """Collects graphs, at eight bytes a node and four a token, and writes them as one file."""

    def __init__(self) -> None:
        self._label_ids: dict[str, int] = defaultdict(count(1).__next__, {ROOT: 0})
        self._node_counts = array("i")
        self._token_counts = array("i")
        self._labels = array("i")
        self._parents = array("i")
        self._token_parents = array("i")

    @property
    def label_names(self) -> tuple[str, ...]:
        return tuple(self._label_ids)

    def add(self, graph: Graph) -> None:
        self._node_counts.append(len(graph.labels))
        self._token_counts.append(len(graph.token_parents))
        self._labels.fromlist(list(map(self._label_ids.__getitem__, graph.labels)))
        self._parents.fromlist(list(graph.parents))
        self._token_parents.fromlist(list(graph.token_parents))

    def arrays(self) -> dict[str, np.ndarray]:
        """The arrays of PackedGraphs, by name."""
        return {
            "node_counts": np.asarray(self._node_counts),
            "token_counts": np.asarray(self._token_counts),
            "labels": np.asarray(self._labels),
            "parents": np.asarray(self._parents),
            "token_parents": np.asarray(self._token_parents),
        }

    def write(self, prefix: str | Path, origin: TreeOrigin) -> None:
        """Write the file for the .bin and .idx that are already at `prefix`."""
        arrays = self.arrays()
        arrays["parents"] = arrays["parents"] + 1  # stored unsigned
        header = {"origin": asdict(origin), "labels": self.label_names}
        GRAPHS.write(prefix, header, {name: narrowed(values) for name, values in arrays.items()})


class GraphFile:
    """A graph file, memory-mapped, and checked against the text beside it."""

    def __init__(self, prefix: str | Path) -> None:
        self.__setstate__(Path(prefix))
        GRAPHS.check_text(prefix)

    def __getstate__(self) -> Path:
        return self.prefix

    def __setstate__(self, prefix: Path) -> None:
        header, arrays = GRAPHS.map(prefix)
        self.prefix = prefix
        self.labels: tuple[str, ...] = tuple(header["labels"])
        self.origin = TreeOrigin(**header["origin"])
        self.node_counts: np.ndarray = arrays.pop("node_counts").astype(np.int64)
        self.token_counts: np.ndarray = arrays.pop("token_counts").astype(np.int64)
        self._stored = PackedGraphs(
            self.labels, self.node_counts, self.token_counts, states=None, **arrays
        )

    def __len__(self) -> int:
        return len(self.node_counts)

    def __getitem__(self, index: int) -> Graph:
        return self.gather(np.array([index]))[0]

    def gather(self, ids: np.ndarray) -> PackedGraphs:
        """The graphs of these sentences, in this order."""
        stored = self._stored.gather(ids)
        return replace(stored, parents=stored.parents - 1)


def read_origin(prefix: str | Path) -> TreeOrigin:
    """Where a split's trees came from, without reading its text."""
    return TreeOrigin(**GRAPHS.header(prefix)["origin"])


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts, when runs of these lengths lie end to end."""
    return lengths.cumsum() - lengths


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges start..start+length, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - starts_of(lengths), lengths)


def training_origin(directory: Path, source_lang: str) -> TreeOrigin | None:
    """Where the trees of a data directory's training set, or else of another split, came from."""
    paths = [
        path
        for split in ("train", "*")
        for path in sorted(directory.glob(f"{split}.*.{source_lang}.graph"))
    ]
    return read_origin(paths[0].with_suffix("")) if paths else None
