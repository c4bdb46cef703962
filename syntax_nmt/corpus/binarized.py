"""fairseq's memory-mapped .bin and .idx files, without the seconds that importing it takes."""

import struct
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.text.dictionary import END, SPECIALS, UNKNOWN, Dictionary

# Magic, version, the code of the token type, sentences. Then come their sizes and byte offsets.
_HEADER = struct.Struct("<9sQBQ")
_MAGIC = b"MMIDIDX\x00\x00"
_UINT16, _UINT32 = 8, 9
_TOKEN_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", _UINT16: "<u2", _UINT32: "<u4"}
_MAX_UINT16_SYMBOLS = 65_499


def split_prefix(directory: Path, split: str, languages: tuple[str, str], language: str) -> Path:
    """What a split's files for one language are called, up to their suffix."""
    return directory / f"{split}.{languages[0]}-{languages[1]}.{language}"


class SentenceWriter:
    """Collects one side of a split under provisional ids, since the dictionary comes last."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = defaultdict(count(1).__next__, {END: 0})
        self._tokens = array("i")
        self._sizes = array("i")

    def add(self, tokens: Sequence[str]) -> None:
        self._tokens.fromlist(list(map(self._ids.__getitem__, tokens)))
        self._tokens.append(0)
        self._sizes.append(len(tokens) + 1)

    def counts(self) -> Counter[str]:
        """How often each token occurs, without the ends of sentences."""
        counts = np.bincount(np.asarray(self._tokens)).tolist()
        return Counter(dict(zip(list(self._ids)[1:], counts[1:], strict=True)))

    def write(self, prefix: Path, dictionary: Dictionary) -> int:
        """Write the .bin and .idx, and return how many tokens became <unk>."""
        symbols = dictionary.symbols
        index = {symbol: position for position, symbol in enumerate(symbols)}
        code = _UINT16 if len(symbols) <= _MAX_UINT16_SYMBOLS else _UINT32
        # A `#fairseq:overwrite` line gives a special symbol's spelling a second id, but fairseq
        # still ends sentences, and writes unknown tokens, with the first.
        end, unknown = SPECIALS.index(END), SPECIALS.index(UNKNOWN)
        final_ids = [end, *(index.get(token, unknown) for token in list(self._ids)[1:])]
        tokens = np.array(final_ids, dtype=_TOKEN_TYPES[code])[np.asarray(self._tokens)]
        tokens.tofile(f"{prefix}.bin")
        sizes = np.asarray(self._sizes).astype("<i4")
        offsets = (sizes.cumsum(dtype="<i8") - sizes) * tokens.itemsize
        header = _HEADER.pack(_MAGIC, 1, code, len(sizes))
        Path(f"{prefix}.idx").write_bytes(header + sizes.tobytes() + offsets.tobytes())
        return int(np.count_nonzero(tokens == unknown))


def read_sentences(prefix: Path, dictionary: Dictionary) -> Iterator[list[str]]:
    """The tokens of each binarized sentence, without its end symbol."""
    index = Path(f"{prefix}.idx").read_bytes()
    if not index.startswith(_MAGIC):
        raise InputError(
            f"{prefix}.idx is not in fairseq's default format. "
            "Run fairseq-preprocess without --dataset-impl."
        )
    symbols = dictionary.symbols
    try:
        _, _, code, sentences = _HEADER.unpack_from(index)
        token_type = np.dtype(_TOKEN_TYPES[code])
        with Path(f"{prefix}.bin").open("rb") as stream:
            for size in np.frombuffer(index, "<i4", sentences, _HEADER.size).tolist():
                ids = np.frombuffer(stream.read(size * token_type.itemsize), token_type, size)
                yield [symbols[token] for token in ids[:-1].tolist()]
    except (struct.error, ValueError, LookupError):
        raise InputError(
            f"{prefix}.bin is cut short, or does not belong to its .idx and dictionary. "
            "Run fairseq-preprocess again."
        ) from None
