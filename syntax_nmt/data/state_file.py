"""A pretrained encoder's state for each source word, on disk and in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from syntax_nmt.data.array_file import ArrayFormat, Streamed, narrowed

STATES = ArrayFormat(
    "states", b"SYNSTATE", 1, "word states", "Make it with `syntax-nmt add-states`."
)


@dataclass(frozen=True)
class StateOrigin:
    """The encoder that made some states."""

    kind: Literal["parser", "encoder"]  # a parser's own, or a Hugging Face model
    name: str  # or folder
    fingerprint: str  # of its weights
    dim: int
    tokenized: bool  # whether it was given tokens rather than raw text


@dataclass(frozen=True)
class TokenStates:
    """The subwords of a word share one row."""

    table: np.ndarray  # [words, dim], int8
    rows: np.ndarray  # [tokens]

    def __getitem__(self, tokens: np.ndarray | slice) -> "TokenStates":
        return TokenStates(self.table, self.rows[tokens])

    @classmethod
    def joined(cls, parts: Sequence["TokenStates"]) -> "TokenStates":
        if all(part.table is parts[0].table for part in parts):
            return cls(parts[0].table, np.concatenate([part.rows for part in parts]))
        table = np.concatenate([part.vectors() for part in parts])
        return cls(table, np.arange(len(table)))

    def vectors(self) -> np.ndarray:
        """[tokens, dim]."""
        return self.table[self.rows]


def quantised(states: np.ndarray) -> np.ndarray:
    """Each row's direction in a byte a number. Its length is lost: the model normalises it."""
    largest = np.abs(states).max(1, keepdims=True, initial=1e-12)
    return np.rint(states * (127 / largest)).astype(np.int8)


def write_states(
    prefix: Path, origin: StateOrigin, rows: np.ndarray, words: int, table: Iterable[np.ndarray]
) -> None:
    """`table` yields the quantised rows, some at a time."""
    streamed = Streamed(np.dtype(np.int8), words * origin.dim, table)
    STATES.write(prefix, {"origin": asdict(origin)}, {"rows": narrowed(rows), "table": streamed})


def read_state_origin(prefix: str | Path) -> StateOrigin:
    return StateOrigin(**STATES.header(prefix)["origin"])


def map_states(prefix: str | Path) -> TokenStates:
    header, arrays = STATES.map(prefix)
    return TokenStates(arrays["table"].reshape(-1, header["origin"]["dim"]), arrays["rows"])
