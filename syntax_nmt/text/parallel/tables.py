"""The pairs of a TSV, a CSV or a `source ||| target` file."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import plain_suffix, read_lines
from syntax_nmt.text.parallel.columns import find_columns, usual_width
from syntax_nmt.text.parallel.pair import Pair

TOO_MANY_CELLS = "more cells than the other rows have"
_TAB, _BARS = "\t", "|||"
_ROWS_JUDGED = 200
_MIN_SHARE_REGULAR = 0.8

Rows = Iterator[tuple[int, list[str]]]  # each with the number of its first line


def read_table(path: Path, languages: tuple[str, str]) -> Iterator[Pair]:
    """Every row below the header. Empty rows are not rows."""
    separator = _separator(path)
    quoted = separator != _BARS and (separator != _TAB or _is_quoted(path))
    rows = _filled(_quoted_rows(path, separator) if quoted else _plain_rows(path, separator))
    first = list(islice(rows, _ROWS_JUDGED))
    if not first:
        return
    sample = [cells for _, cells in first]
    columns = find_columns(sample, languages, str(path))
    header = None if columns.header is None else sample[columns.header]
    if separator == "," and header is None and _regularity(sample) < _MIN_SHARE_REGULAR:
        raise InputError(
            f"{path}: its rows have unequal numbers of commas, so its columns cannot be told "
            "apart. Put quotation marks around the sentences, or tabs between them."
        )
    for line, cells in chain(first[0 if columns.header is None else columns.header + 1 :], rows):
        if cells != header:  # as `cat` repeats it
            cells += [""] * (columns.width - len(cells))
            fault = TOO_MANY_CELLS if any(cells[columns.width :]) else None
            yield Pair(cells[columns.source], cells[columns.target], line, fault)


def _filled(rows: Rows) -> Rows:
    for line, cells in rows:
        # A file pasted into a column brings its byte order mark along.
        cells = [cell.replace("\n", " ").removeprefix("\ufeff").strip(" ") for cell in cells]
        if any(map(str.strip, cells)):
            yield line, cells


def _separator(path: Path) -> str:
    """The one that cuts the first lines into rows of equal length. A tie goes to the rarer sign."""
    candidates = [_TAB, _BARS]
    if plain_suffix(path) == ".csv":
        candidates += [";", ","]
    lines = [line for line in islice(_lines(path), _ROWS_JUDGED) if line.strip()]

    def regularity(separator: str) -> float:
        if separator in (_TAB, _BARS):
            return _regularity([line.split(separator) for line in lines])
        try:
            return _regularity(list(csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        except csv.Error:
            return 0

    return max(candidates, key=regularity)


def _regularity(rows: list[list[str]]) -> float:
    """The share of the rows that have the usual number of cells, which is two or more."""
    width = usual_width([row for row in rows if len(row) > 1])
    return sum(len(row) == width for row in rows) / len(rows) if width else 0


def _lines(path: Path) -> Iterator[str]:
    return (line.replace("\r", " ") + "\n" for line in read_lines(path))


def _plain_rows(path: Path, separator: str) -> Rows:
    return enumerate((line.split(separator) for line in read_lines(path)), start=1)


def _quoted_rows(path: Path, separator: str) -> Rows:
    reader = csv.reader(_lines(path), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{line}: a cell that starts with a quotation mark does not end with one "
            f'({error}). Inside such a cell, write each " twice.'
        ) from None


def _is_quoted(path: Path) -> bool:
    """Whether a TSV quotes cells as spreadsheets do, or its quotation marks are all text.

    Spreadsheets double each mark that is text. `paste` and most scripts leave them alone.
    """
    record: list[str] = []

    def recorded() -> Iterator[str]:
        for line in _lines(path):
            record.append(line)
            yield line

    reader = csv.reader(recorded(), delimiter=_TAB, skipinitialspace=True, strict=True)
    votes = 0
    while True:
        record.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return votes >= 0
        except csv.Error:
            votes -= 1
            continue
        for cell in cells:
            if _TAB in cell and "\n" in cell:  # an open quotation has swallowed whole rows
                votes -= 1
            elif '"' in cell:
                votes += 1 if '"{}"'.format(cell.replace('"', '""')) in "".join(record) else -1
