"""Where each split's trees come from."""

from collections.abc import Sequence
from pathlib import Path

from syntax_nmt.corpus.options import Options
from syntax_nmt.corpus.splits import Split
from syntax_nmt.data.graph_file import TreeOrigin
from syntax_nmt.errors import InputError


class TreeSupply:
    def __init__(self, splits: Sequence[Split], options: Options, directory: Path) -> None:
        self._options = options

    def trees_for(self, split: Split) -> tuple[Path, TreeOrigin]:
        if split.trees is None:
            raise InputError(f"{split.source} has no .trees file beside it.")
        return split.trees, TreeOrigin("file", split.trees.name)
