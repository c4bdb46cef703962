"""Finding the files of each split, and reading them side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from syntax_nmt.corpus.options import Options
from syntax_nmt.errors import InputError
from syntax_nmt.files import find_file, read_lines
from syntax_nmt.text.normalize import check_length

TRAIN = "train"


@dataclass(frozen=True)
class Split:
    name: str  # as fairseq names it: train, valid, valid1, test...
    source: Path
    target: Path | None  # a test set may have no reference
    trees: Path | None

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Each source line with its target line, which is empty if there is no reference."""
        if self.target is None:
            yield from ((line, "") for line in _checked_lines(self.source))
            return
        pairs = zip_longest(_checked_lines(self.source), _checked_lines(self.target))
        shared = 0
        for number, (source, target) in enumerate(pairs, start=1):
            if source is not None and target is not None:
                shared = number
            elif (source or target or "").strip():  # blank lines at the very end shift nothing
                longer = number + sum(1 for _ in pairs)
                sizes = (shared, longer) if source is None else (longer, shared)
                raise InputError(
                    f"{self.source} has {sizes[0]:,} lines but {self.target} has {sizes[1]:,}. "
                    "Line n of one must translate line n of the other."
                )
            if source is not None:
                yield source, target or ""


def _checked_lines(path: Path) -> Iterator[str]:
    for number, line in enumerate(read_lines(path), start=1):
        try:
            check_length(line)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from None
        yield line


def find_splits(options: Options) -> list[Split]:
    """The splits that the options name, the training set first."""
    prefixes = {
        TRAIN: [options.trainpref] if options.trainpref else [],
        "valid": options.validprefs,
        "test": options.testprefs,
    }
    splits = []
    for kind, of_kind in prefixes.items():
        for index, prefix in enumerate(of_kind):
            source, target = (f"{prefix}.{language}" for language in options.languages)
            splits.append(
                Split(
                    f"{kind}{index or ''}",
                    _require(source, kind),
                    find_file(target) if kind == "test" else _require(target, kind),
                    find_file(f"{source}.trees"),
                )
            )
    return splits


def _require(name: str, kind: str) -> Path:
    path = find_file(name)
    if path is None:
        raise InputError(
            f"{name} does not exist, nor does a .gz or .xz of it. "
            f"--{kind}pref takes the files' path without the language suffix."
        )
    return path
