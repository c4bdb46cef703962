"""Where each split's trees come from: the user's file, or a parser."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from syntax_nmt.corpus.options import Options
from syntax_nmt.corpus.splits import Split
from syntax_nmt.data.graph_file import TreeOrigin
from syntax_nmt.errors import InputError
from syntax_nmt.parsing import store
from syntax_nmt.parsing.shards import Lines

if TYPE_CHECKING:
    from syntax_nmt.parsing.parser import Parser

logger = logging.getLogger(__name__)


class TreeSupply:
    """Parsed trees are kept in the data directory as SPLIT.LANG.trees, one for each input line."""

    def __init__(self, splits: Sequence[Split], options: Options, directory: Path) -> None:
        """Find the parser now, if one is needed, so that a missing one is reported at once."""
        self._options = options
        self._directory = directory
        bare = [split.source for split in splits if split.trees is None]
        if not bare:
            if options.parser:
                logger.warning("Every split has its .trees file, so --parser is not used.")
            return
        if len(bare) < len(splits) and not options.parser:
            raise InputError(
                f"{bare[0]} has no .trees file, though other splits have, and trees of two parsers "
                "would be mixed. Add its trees, or name a parser for it with --parser."
            )
        name = options.parser or store.default_parser(options.source_lang)
        self._folder = store.locate(name)
        if Path(name).exists():
            name = str(self._folder.resolve())
        fingerprint = store.fingerprint(self._folder)
        self._parsed = TreeOrigin("parser", name, fingerprint, options.tokenized)

    @cached_property
    def _parser(self) -> "Parser":
        from syntax_nmt.parsing.parser import Parser  # benepar takes seconds to import

        options = self._options
        return Parser(self._folder, options.source_lang, options.device, options.precision)

    def trees_for(self, split: Split, lines: Iterator[str]) -> tuple[Path, TreeOrigin]:
        """The split's tree file, parsed from these lines if the user gave none."""
        if split.trees:
            return split.trees, TreeOrigin("file", split.trees.name)
        from syntax_nmt.parsing.stream import parse_text

        logger.info("Parsing %s with %s", split.source, self._parsed.name)
        path = self._directory / f"{split.name}.{self._options.source_lang}.trees"
        text = Lines(lines, 1, sum(1 for _ in split.pairs()))
        parse_text(self._parser, text, split.source, path, self._options.tokenized)
        return path, self._parsed
