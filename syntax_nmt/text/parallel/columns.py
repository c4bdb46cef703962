"""Finding the source and target columns of a table: by its header, or else by their order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from syntax_nmt.errors import InputError
from syntax_nmt.text.parallel.languages import (
    canonical,
    fold,
    is_code_of,
    is_known_code,
    is_same_code,
    named_language,
)
from syntax_nmt.text.parallel.pair import UNNAMED

Row = Sequence[str]

_ROWS_ABOVE_HEADER = 10  # a title, notes
_ROLES = (
    frozenset({"source", "src", "original", "input"}),
    frozenset({"target", "tgt", "trg", "translation", "translated", "reference", "output"}),
)
_FILLERS = frozenset({"text", "texts", "sentence", "sentences", "segment", "phrase"})
_COUNTERS = frozenset({"id", "no", "nr"})
_PADDING = "|".join(_FILLERS.union(*_ROLES))
_AROUND_NAME = re.compile(rf"^(?:(?:{_PADDING})[\W_]+)+|(?:[\W_]+(?:{_PADDING}))+$")


@dataclass(frozen=True)
class Columns:
    source: int
    target: int
    width: int  # of the table
    header: int | None = None  # its place among the rows; it and those above hold no pairs


def find_columns(rows: Sequence[Row], languages: tuple[str, str], name: str) -> Columns:
    """Judge by a table's first rows, none of them empty."""
    width = usual_width(rows)
    if width < 2:
        raise InputError(
            f"{name} has one column. Put each sentence and its translation on one line, with a "
            'tab or " ||| " between them; commas and semicolons need a name that ends in .csv. '
            "Or name two files by their prefix."
        )
    for place in range(min(len(rows), _ROWS_ABOVE_HEADER)):
        row = _headings(rows, place)
        source, target = (_column_of(language, row, languages) for language in languages)
        if source is not None and target is not None and source != target:
            return Columns(source, target, max(width, len(row)), place)
    first = next((place for place, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    if columns := _loose_header(_headings(rows, first), languages, name):
        return Columns(*columns, max(width, len(rows[first])), first)
    # Numbers and scores are not text.
    body = rows[1:] or rows
    of_text = [column for column in range(width) if _holds_text(body, column)]
    source, target, *_ = of_text if len(of_text) > 1 else (0, 1)
    return Columns(source, target, width)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; of two that are as common, the earlier."""
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _holds_text(rows: Sequence[Row], column: int) -> bool:
    return any(any(map(str.isalpha, row[column])) for row in rows if column < len(row))


def _headings(rows: Sequence[Row], place: int) -> Row:
    """A row as a header. Over a column of numbers, "id" is not Indonesian nor "no" Norwegian."""
    return [
        f"#{cell}"
        if fold(cell) in _COUNTERS and not _holds_text(rows[place + 1 :], column)
        else cell
        for column, cell in enumerate(rows[place])
    ]


def _labels(cell: str) -> list[str]:
    """What may name a language in "Yoruba (yo)", "text_en" or "English sentence"."""
    return [_AROUND_NAME.sub("", part.strip()) for part in re.split(r"[()\[\]]", fold(cell))]


def _column_of(language: str, row: Row, languages: tuple[str, str]) -> int | None:
    """The column that is headed by this very code, or else the first that names the language."""
    labels = [(column, label) for column, cell in enumerate(row) for label in _labels(cell)]
    found = [column for column, label in labels if is_same_code(label, language)]
    found += [
        column
        for column, label in labels
        if is_code_of(label, language) or named_language(label, languages) == canonical(language)
    ]
    return found[0] if found else None


def _column_with_role(role: frozenset[str], row: Row) -> int | None:
    words = [set(re.findall(r"[^\W_]+", fold(cell))) - _FILLERS for cell in row]
    return next((column for column, left in enumerate(words) if left and left <= role), None)


def _loose_header(row: Row, languages: tuple[str, str], name: str) -> tuple[int, int] | None:
    """The columns under a header that does not name both languages, if this row is one."""
    source, target = named = [_column_of(language, row, languages) for language in languages]
    others = [
        column
        for column, cell in enumerate(row)
        if column not in named and (is_known_code(cell) or named_language(cell, languages))
    ]
    source = _column_with_role(_ROLES[0], row) if source is None else source
    target = _column_with_role(_ROLES[1], row) if target is None else target
    if languages == UNNAMED:
        source = others.pop(0) if source is None and others else source
        target = others.pop(0) if target is None and others else target
    if source is not None and target is not None and source != target:
        return source, target
    found = target if source is None else source
    if found is None and len(others) < 2:
        return None
    filled = [column for column, cell in enumerate(row) if cell]
    if found is not None and len(filled) == 2 and not others:  # a name that CLDR lacks
        other = sum(filled) - found
        return (other, found) if source is None else (found, other)
    if languages == UNNAMED:
        return None
    missing = languages[0] if source is None else languages[1]
    raise InputError(
        f'{name} has no column for "{missing}". Its header is: {", ".join(row)[:200]}. '
        "Correct -s and -t, or head the two columns with those codes."
    )
