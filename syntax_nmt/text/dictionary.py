"""fairseq's dictionary files, without the seconds that importing fairseq takes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import read_lines

UNKNOWN = "<unk>"
END = "</s>"
SPECIALS = ("<s>", "<pad>", END, UNKNOWN)
_SIZE_MULTIPLE = 8
_ENTRY = re.compile(r"(.*) (\d+)( #fairseq:overwrite)?\s*")


def dictionary_path(directory: Path, language: str) -> Path:
    return directory / f"dict.{language}.txt"


@dataclass(frozen=True)
class Dictionary:
    """The lines of a dictionary file. Ids count from the special symbols, which it leaves out."""

    entries: tuple[tuple[str, int], ...]

    @property
    def symbols(self) -> tuple[str, ...]:
        """The symbol of each id."""
        return SPECIALS + tuple(symbol for symbol, _ in self.entries)

    @classmethod
    def from_counts(cls, counts: Mapping[str, int]) -> "Dictionary":
        """The dictionary that fairseq-preprocess builds, with its order and its padding."""
        entries = sorted(
            (entry for entry in counts.items() if entry[0] not in SPECIALS),
            key=lambda entry: (-entry[1], entry[0]),
        )
        padding = -(len(SPECIALS) + len(entries)) % _SIZE_MULTIPLE
        return cls((*entries, *((f"madeupword{index:04d}", 0) for index in range(padding))))

    @classmethod
    def load(cls, path: Path) -> "Dictionary":
        entries = []
        seen = set(SPECIALS)
        for number, line in enumerate(read_lines(path), start=1):
            if not line:
                continue
            match = _ENTRY.fullmatch(line)
            if not match:
                raise InputError(
                    f'{path}:{number}: "{line[:40]}" is not a token, a space and a count. '
                    "Give a dictionary such as the dict.LANG.txt of a fairseq data directory."
                )
            if match[1] in seen and not match[3]:
                raise InputError(
                    f'{path}:{number}: "{match[1]}" is listed twice or is one of the symbols '
                    "that fairseq adds itself. Remove this line."
                )
            seen.add(match[1])
            entries.append((match[1], int(match[2])))
        return cls(tuple(entries))

    def save(self, path: Path) -> None:
        lines = []
        seen = set(SPECIALS)
        for symbol, count in self.entries:
            lines.append(f"{symbol} {count}{' #fairseq:overwrite' if symbol in seen else ''}\n")
            seen.add(symbol)
        path.write_bytes("".join(lines).encode())
