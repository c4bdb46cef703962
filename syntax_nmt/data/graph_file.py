"""The graphs of one split on disk, beside the source's .bin and .idx.

A file is MAGIC, the size of a JSON header as four bytes, the header, and the arrays that it lists.
Each array is little-endian, of the smallest unsigned type that fits, and starts at a multiple of 8.
"""

import json
import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file
from syntax_nmt.trees.graph import ROOT, Graph

MAGIC = b"SYNGRAPH"
FORMAT_VERSION = 1
_ALIGNMENT = 8
_REMEDY = "Make it with `syntax-nmt add-trees`, or run `syntax-nmt preprocess` again."


def graph_path(prefix: str | Path) -> Path:
    """The graph file for a source prefix such as DATA/train.en-vi.en."""
    return Path(f"{prefix}.graph")


@dataclass(frozen=True)
class TreeOrigin:
    """Where a split's trees came from."""

    kind: Literal["file", "parser"]
    name: str  # the user's file, or the parser's name or folder
    fingerprint: str | None = None  # of the parser's weights
    tokenized: bool = False  # whether the parser was given tokens rather than raw text


@dataclass(frozen=True)
class PackedGraphs:
    """Several graphs end to end. Node indices count within a sentence."""

    label_names: tuple[str, ...]
    node_counts: np.ndarray  # [sentences]
    token_counts: np.ndarray  # [sentences], without the end-of-sentence symbol
    labels: np.ndarray  # [nodes], indices into label_names
    parents: np.ndarray  # [nodes], -1 for a root
    token_parents: np.ndarray  # [tokens]

    @classmethod
    def from_graphs(cls, graphs: Sequence[Graph]) -> "PackedGraphs":
        writer = GraphWriter()
        for graph in graphs:
            writer.add(graph)
        arrays = {name: values.astype(np.int64) for name, values in writer.arrays().items()}
        return cls(writer.label_names, **arrays)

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
        return cls(tuple(names), labels=np.concatenate(labels), **arrays)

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
        for name, values in arrays.items():
            arrays[name] = values.astype(
                np.min_scalar_type(values.max(initial=0)).newbyteorder("<")
            )
        header = {
            "version": FORMAT_VERSION,
            "text_checksum": _text_checksum(prefix),
            "origin": asdict(origin),
            "labels": self.label_names,
            "arrays": [[name, values.dtype.str, len(values)] for name, values in arrays.items()],
        }
        encoded = json.dumps(header).encode()
        with atomic_file(graph_path(prefix), "wb") as stream:
            stream.write(MAGIC + len(encoded).to_bytes(4, "little") + encoded)
            for values in arrays.values():
                stream.write(bytes(-stream.tell() % _ALIGNMENT))
                stream.write(values.tobytes())


class GraphFile:
    """A graph file, memory-mapped, and checked against the text beside it."""

    def __init__(self, prefix: str | Path) -> None:
        self.path = graph_path(prefix)
        header = self._map()
        if header["text_checksum"] != _text_checksum(prefix):
            raise InputError(
                f"{self.path} was made for other text than {prefix}.bin, which has been "
                f"replaced or binarized again since. {_REMEDY}"
            )

    def _map(self) -> dict[str, Any]:
        header, offset = _read_header(self.path)
        content = np.asarray(np.memmap(self.path, dtype=np.uint8, mode="r"))
        arrays: dict[str, np.ndarray] = {}
        for name, dtype, length in header["arrays"]:
            start = offset + -offset % _ALIGNMENT
            offset = start + length * np.dtype(dtype).itemsize
            if offset > len(content):
                raise InputError(f"{self.path} is cut short, as by a broken copy. {_REMEDY}")
            arrays[name] = content[start:offset].view(dtype)
        self.labels: tuple[str, ...] = tuple(header["labels"])
        self.origin = TreeOrigin(**header["origin"])
        self.node_counts: np.ndarray = arrays.pop("node_counts").astype(np.int64)
        self.token_counts: np.ndarray = arrays.pop("token_counts").astype(np.int64)
        self._stored = PackedGraphs(self.labels, self.node_counts, self.token_counts, **arrays)
        return header

    def __getstate__(self) -> Path:
        return self.path

    def __setstate__(self, path: Path) -> None:
        self.path = path
        self._map()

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
    return TreeOrigin(**_read_header(graph_path(prefix))[0]["origin"])


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts, when runs of these lengths lie end to end."""
    return lengths.cumsum() - lengths


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges start..start+length, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - starts_of(lengths), lengths)


def _read_header(path: Path) -> tuple[dict[str, Any], int]:
    """The header, and where it ends."""
    if not path.exists():
        raise InputError(f"{path} is missing, so this split has no trees. {_REMEDY}")
    damaged = InputError(f"{path} is cut short or is not a graph file. {_REMEDY}")
    with path.open("rb") as stream:
        if stream.read(len(MAGIC)) != MAGIC:
            raise damaged
        try:
            header = json.loads(stream.read(int.from_bytes(stream.read(4), "little")))
        except ValueError:
            raise damaged from None
        if header["version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {header['version']}, and this syntax-nmt reads up to "
                f"{FORMAT_VERSION}. Upgrade syntax-nmt."
            )
        return header, stream.tell()


def _text_checksum(prefix: str | Path) -> int:
    checksum = 0
    for suffix in (".idx", ".bin"):
        with Path(f"{prefix}{suffix}").open("rb") as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum
