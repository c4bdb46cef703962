"""Finding a corpus by its name, with the trees beside it, and reading its pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import find_file, out_of_step, plain_suffix, read_lines
from syntax_nmt.text.normalize import check_length
from syntax_nmt.text.parallel.pair import UNNAMED, Pair

_CONLLU = ".conllu"
_TREE_SUFFIXES = (".trees", _CONLLU)
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Corpus:
    """Each pair of fields is the source's and the target's."""

    languages: tuple[str, str]
    files: tuple[Path, Path | None]  # the same file twice, unless the corpus is a prefix
    trees: tuple[Path | None, Path | None]  # one tree for each of `pairs`

    def __str__(self) -> str:
        return " and ".join(dict.fromkeys(str(file) for file in self.files if file))

    def pairs(self) -> Iterator[Pair]:
        """All of them, unfit ones too, as they were written. No side holds a line break."""
        for pair in self._read():
            for file, text in zip(self.files, (pair.source, pair.target), strict=True):
                try:
                    check_length(text)
                except InputError as error:
                    raise InputError(f"{file}:{pair.line}: {error}") from None
            yield pair

    def _read(self) -> Iterator[Pair]:
        source, target = self.files
        if source != target:
            return _side_by_side(source, target)
        # A prefix needs neither, nor their table of languages.
        from syntax_nmt.text.parallel.tables import read_table
        from syntax_nmt.text.parallel.tmx import read_tmx

        return (read_tmx if plain_suffix(source) == ".tmx" else read_table)(source, self.languages)


def find_corpus(
    name: str | Path, languages: tuple[str, str] | None, need_target: bool = True
) -> Corpus:
    """The files NAME.SRC and NAME.TGT, or else the one file NAME that holds both sides.

    Without languages, that file's first two are taken.
    """
    if languages is None and not find_file(name):
        raise InputError(f"{name} does not exist. If it is a prefix, name the two languages.")
    languages = languages or UNNAMED
    texts = [_find_text(f"{name}.{language}") for language in languages]
    if texts[0] and (texts[1] or not need_target):
        return Corpus(languages, (texts[0], texts[1]), _find_trees([str(name)], languages))
    file = find_file(name)
    if not (file and file.is_file()) or plain_suffix(file)[1:] in _folded(languages):
        raise InputError(
            f"{name}.{languages[bool(texts[0])]} does not exist, nor does a .gz or .xz of it. "
            "Name a corpus by its two files' path without the language suffix, or by its one "
            '.tsv, .csv, .tmx or "source ||| target" file.'
        )
    if plain_suffix(file) in _WORKBOOKS:
        raise InputError(f"{file} is a workbook. Save its sheet as CSV in UTF-8, and name that.")
    plain = file if file.suffix.lower() == plain_suffix(file) else file.with_suffix("")
    prefixes = [str(plain), str(plain.with_suffix(""))]
    return Corpus(languages, (file, file), _find_trees(prefixes, languages))


def _folded(languages: tuple[str, str]) -> list[str]:
    return [language.lower() for language in languages]


def _find_text(name: str) -> Path | None:
    """A dependency treebank holds its own text."""
    return find_file(name) or find_file(f"{name}{_CONLLU}")


def _find_trees(prefixes: list[str], languages: tuple[str, str]) -> tuple[Path | None, Path | None]:
    def of(language: str) -> Path | None:
        names = (f"{prefix}.{language}{end}" for prefix in prefixes for end in _TREE_SUFFIXES)
        return next(filter(None, map(find_file, names)), None)

    return of(languages[0]), of(languages[1])


def _side_by_side(source_file: Path, target_file: Path | None) -> Iterator[Pair]:
    """Each source line with its target line, which is empty if there is no such file."""
    targets = _sentences(target_file) if target_file else ()
    pairs = zip_longest(_sentences(source_file), targets)
    shared = 0
    for number, (source, target) in enumerate(pairs, start=1):
        if source is not None and (target is not None or not target_file):
            shared = number
        elif (source or target or "").strip():  # blank lines at the very end shift nothing
            longer = number + sum(1 for _ in pairs)
            sizes = (shared, longer) if source is None else (longer, shared)
            raise out_of_step([source_file, str(target_file)], sizes)
        if source is not None:
            yield Pair(source, target or "", number)


def _sentences(path: Path) -> Iterator[str]:
    if plain_suffix(path) != _CONLLU:
        return read_lines(path)
    from syntax_nmt.trees.formats import read_parses  # trees/ imports text/

    return (parse.text or "" for _, parse in read_parses(path) if parse)
