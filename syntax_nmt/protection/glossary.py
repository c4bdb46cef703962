"""Terms with a translation that the user has fixed."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, display_name, read_lines
from syntax_nmt.protection.items import MARKS, Item, Kind
from syntax_nmt.protection.words import TOKEN, folded
from syntax_nmt.text.normalize import fold_punctuation, normalize, tidy

logger = logging.getLogger(__name__)

FILE_NAME = "glossary.tsv"
MAX_TERM_CHARACTERS = 500
# As spreadsheets save a cell that holds a quotation mark or a comma.
_QUOTED = re.compile(r'"(?=.*[",;].*")((?:[^"]|"")*)"')


def _key(token: str) -> str:
    return folded(fold_punctuation(token))


class Glossary:
    """Finds its source terms as whole words in any case, the leftmost and then the longest.

    Among terms that differ only in case, the one that is written as in the text wins.
    """

    def __init__(self, entries: Iterable[tuple[str, str]] = ()) -> None:
        """The first entry for a term counts."""
        self.entries: dict[str, str] = {}
        # Each term, and each beginning of one, with its entries.
        self._spellings: dict[tuple[str, ...], list[str]] = {}
        for given, target in entries:
            source, target = normalize(given), tidy(target)
            if not source or not target or max(len(source), len(target)) > MAX_TERM_CHARACTERS:
                raise InputError(
                    f"The glossary's entry for {given!r:.60} needs two terms, "
                    f"of 1 to {MAX_TERM_CHARACTERS} characters."
                )
            if self.entries.setdefault(source, target) != target:
                logger.warning('The glossary has "%s" twice. Its first entry counts.', source)
            words = tuple(map(_key, TOKEN.findall(source)))
            for length in range(1, len(words)):
                self._spellings.setdefault(words[:length], [])
            self._spellings.setdefault(words, []).append(source)

    @classmethod
    def load(cls, path: str | Path) -> "Glossary":
        """A source term, a tab and a target term on each line. Further columns are ignored."""
        entries = []
        for number, line in enumerate(read_lines(path), start=1):
            source, target, *_ = (_unquoted(cell.strip()) for cell in f"{line}\t".split("\t"))
            if source and target:
                entries.append((source, target))
            elif normalize(line):
                raise InputError(
                    f'{display_name(path)}:{number}: "{line[:60]}" is not a source term, a tab and '
                    "a target term. Save the glossary as tab-separated text."
                )
        return cls(entries)

    @classmethod
    def given(
        cls, given: "str | Path | Mapping[str, str] | Glossary | None", model: Path
    ) -> "Glossary":
        """The one that the user gave, or else the model folder's own."""
        if given is None:
            return cls.load(model / FILE_NAME) if (model / FILE_NAME).exists() else cls()
        if isinstance(given, Glossary):
            return given
        return cls(given.items()) if isinstance(given, Mapping) else cls.load(given)

    def turned_round(self) -> "Glossary":
        """For the opposite direction. Of two terms with one translation, the first counts."""
        return Glossary(
            {target: source for source, target in reversed(self.entries.items())}.items()
        )

    def save(self, directory: Path) -> None:
        """Make it a model folder's own."""
        with atomic_file(directory / FILE_NAME) as stream:
            stream.writelines(f"{source}\t{target}\n" for source, target in self.entries.items())

    def add_terms(self, text: str, items: Sequence[Item]) -> Sequence[Item]:
        """The items and the terms, in order. A term may swallow an item, but not cut one."""
        if not self.entries:
            return items
        words = list(TOKEN.finditer(text))
        keys = [_key(word[0]) for word in words]
        inside = {at for item in items for at in range(item.start + 1, item.end)}
        marks = {item.start for item in items if item.kind in MARKS}
        terms: list[Item] = []
        for first, word in enumerate(words):
            start, found = word.start(), None
            if start in inside or (terms and start < terms[-1].end):
                continue
            for last in range(first, len(words)):
                spellings = self._spellings.get(tuple(keys[first : last + 1]))
                if spellings is None or words[last].start() in marks:
                    break
                if spellings and (end := words[last].end()) not in inside:
                    source = text[start:end] if text[start:end] in spellings else spellings[0]
                    found = Item(start, end, Kind.TERM, self.entries[source])
            terms += [found] if found else []
        covered = {at for term in terms for at in range(term.start, term.end)}
        return sorted([*terms, *(item for item in items if item.start not in covered)])


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell[: 2 * MAX_TERM_CHARACTERS])
    return match[1].replace('""', '"') if match else cell
