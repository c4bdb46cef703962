"""The container of the files that lie beside a side's .bin and .idx: graphs and word states.

A file is its magic, the size of a JSON header as four bytes, the header, and the arrays that it
lists. Each array is little-endian and starts at a multiple of 8.
"""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file

_ALIGNMENT = 8


@dataclass(frozen=True)
class Streamed:
    """An array too large for memory, as its parts."""

    dtype: np.dtype
    size: int
    parts: Iterable[np.ndarray]


def narrowed(values: np.ndarray) -> np.ndarray:
    """Whole numbers in the smallest unsigned type that fits."""
    return values.astype(np.min_scalar_type(values.max(initial=0)).newbyteorder("<"))


@dataclass(frozen=True)
class ArrayFormat:
    """One kind of file. A prefix names the text, as DATA/train.en-vi.en does."""

    name: str  # also the file's suffix
    magic: bytes
    version: int
    content: str
    remedy: str

    def path(self, prefix: str | Path) -> Path:
        return Path(f"{prefix}.{self.name}")

    def write(
        self,
        prefix: str | Path,
        header: dict[str, Any],
        arrays: Mapping[str, np.ndarray | Streamed],
    ) -> None:
        """Write the file for the .bin and .idx that are already at `prefix`."""
        listed = [[name, values.dtype.str, values.size] for name, values in arrays.items()]
        first = {"version": self.version, "text_checksum": _text_checksum(prefix)}
        encoded = json.dumps(first | header | {"arrays": listed}).encode()
        with atomic_file(self.path(prefix), "wb") as stream:
            stream.write(self.magic + len(encoded).to_bytes(4, "little") + encoded)
            for values in arrays.values():
                stream.write(bytes(-stream.tell() % _ALIGNMENT))
                for part in values.parts if isinstance(values, Streamed) else [values]:
                    stream.write(part.tobytes())

    def header(self, prefix: str | Path) -> dict[str, Any]:
        return self._read_header(self.path(prefix))[0]

    def map(self, prefix: str | Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header, and the arrays memory-mapped."""
        path = self.path(prefix)
        header, offset = self._read_header(path)
        content = np.asarray(np.memmap(path, dtype=np.uint8, mode="r"))
        arrays = {}
        for name, dtype, length in header["arrays"]:
            start = offset + -offset % _ALIGNMENT
            offset = start + length * np.dtype(dtype).itemsize
            if offset > len(content):
                raise InputError(f"{path} is cut short, as by a broken copy. {self.remedy}")
            arrays[name] = content[start:offset].view(dtype)
        return header, arrays

    def check_text(self, prefix: str | Path) -> None:
        if self.header(prefix)["text_checksum"] != _text_checksum(prefix):
            raise InputError(
                f"{self.path(prefix)} was made for other text than {prefix}.bin, which has been "
                f"replaced or binarized again since. {self.remedy}"
            )

    def _read_header(self, path: Path) -> tuple[dict[str, Any], int]:
        """The header, and where it ends."""
        if not path.exists():
            raise InputError(
                f"{path} is missing, so this split has no {self.content}. {self.remedy}"
            )
        damaged = InputError(f"{path} is cut short or is not a {self.name} file. {self.remedy}")
        with path.open("rb") as stream:
            if stream.read(len(self.magic)) != self.magic:
                raise damaged
            try:
                header = json.loads(stream.read(int.from_bytes(stream.read(4), "little")))
            except ValueError:
                raise damaged from None
            if header["version"] > self.version:
                raise InputError(
                    f"{path} has format version {header['version']}, and this syntax-nmt reads up "
                    f"to {self.version}. Upgrade syntax-nmt."
                )
            return header, stream.tell()


def _text_checksum(prefix: str | Path) -> int:
    checksum = 0
    for suffix in (".idx", ".bin"):
        with Path(f"{prefix}{suffix}").open("rb") as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum
