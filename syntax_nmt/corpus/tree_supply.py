"""Where the trees of one side come from: the user's files, or a parser."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from syntax_nmt.corpus.options import Options
from syntax_nmt.corpus.parse_cache import ParseCache
from syntax_nmt.corpus.splits import SOURCE, TARGET, TRAIN, Split
from syntax_nmt.data.graph_file import training_origin
from syntax_nmt.errors import InputError
from syntax_nmt.parsing import store
from syntax_nmt.parsing.origin import TreeOrigin, locate_parser
from syntax_nmt.parsing.shards import Shard

if TYPE_CHECKING:
    from syntax_nmt.parsing.parser import Parser

logger = logging.getLogger(__name__)

_WITHOUT = "To do without the source's trees, add --no-trees."


class TreeSupply:
    """Parsed trees are kept in the data directory as SPLIT.LANG.trees, one for each input line."""

    def __init__(self, side: int, splits: Sequence[Split], options: Options, raw: bool) -> None:
        """Find the parser now, if one is needed, so that a missing one is reported at once."""
        self._side, self._language = side, options.languages[side]
        self._options, self._tokenized = options, not raw
        name = (
            _source_parser(splits, options) if side == SOURCE else _target_parser(splits, options)
        )
        self._parsed = None
        if name:
            self._folder = store.locate(name)
            name = str(self._folder.resolve()) if Path(name).exists() else name
            self._parsed = TreeOrigin("parser", name, store.fingerprint(self._folder), not raw)

    def parses(self, split: Split) -> bool:
        wanted = self._side == SOURCE or split.name == TRAIN
        return bool(wanted and self._parsed and not split.corpus.trees[self._side])

    def trees_for(
        self, split: Split, lines: Iterator[str], directory: Path
    ) -> tuple[Path, TreeOrigin] | None:
        """The split's tree file if it is to have one: the user's, or the parse of these lines."""
        if path := split.corpus.trees[self._side]:
            return path, TreeOrigin("file", path.name)
        if not (self._parsed and self.parses(split)):
            return None
        logger.info("Parsing %s with %s", split.corpus.files[self._side], self._parsed.name)
        path = directory / f"{split.name}.{self._language}.trees"
        form = "tokens" if self._tokenized else "raw"
        folder = self._options.parse_folder / f"{self._language}-{form}-{self._parsed.fingerprint}"
        ParseCache(folder, self._parse).write_trees(lines, path)
        return path, self._parsed

    @cached_property
    def _parser(self) -> "Parser":
        from syntax_nmt.parsing.parser import Parser  # benepar takes seconds to import

        return Parser(self._folder, self._language, self._options.device, self._options.precision)

    def _parse(self, text: Path, trees: Path) -> None:
        from syntax_nmt.parsing.stream import parse_text

        with Shard().open(text) as lines:
            parse_text(self._parser, lines, text, trees, self._tokenized)


def _source_parser(splits: Sequence[Split], options: Options) -> str | None:
    bare = [split.corpus.files[SOURCE] for split in splits if not split.corpus.trees[SOURCE]]
    if options.parser and not bare:
        logger.warning("Every split has its tree file, so --parser is not used.")
    if options.no_trees or not bare:
        return None
    if options.parser:
        return options.parser
    if len(bare) < len(splits):
        raise InputError(
            f"{bare[0]} has no .trees or .conllu file, though other splits have, and trees of two "
            f"parsers would be mixed. Add its trees, or name a parser with --parser. {_WITHOUT}"
        )
    if options.like:
        return _parser_of(options.like, options.source_lang)
    try:
        name = store.default_parser(options.source_lang)
        store.locate(name)
    except InputError as error:
        raise InputError(f"{error} {_WITHOUT}") from None
    return name


def _parser_of(directory: Path, language: str) -> str | None:
    """The parser that made the trees of a data directory or a model; None if it has no trees."""
    if any(directory.glob("*.idx")):
        origin = training_origin(directory, language)
    else:
        from syntax_nmt.inference import folder  # fairseq takes seconds to import

        origin = folder.load(directory).origin
    if origin is None:
        return None
    if origin.kind != "parser":
        raise InputError(
            f"The trees of {directory} came with its corpus ({origin.name}). Put trees of the same "
            f"kind beside the new text, or name a parser with --parser. {_WITHOUT}"
        )
    locate_parser(origin, None)  # refuses one that has changed since
    return origin.name


def _target_parser(splits: Sequence[Split], options: Options) -> str | None:
    if options.target_parser and (trees := splits[0].corpus.trees[TARGET]):
        logger.warning("The target has %s, so --target-parser is not used.", trees)
        return None
    return options.target_parser
