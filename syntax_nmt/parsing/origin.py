"""Where a model's training trees came from, and which parser it may therefore be given."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from syntax_nmt.errors import InputError
from syntax_nmt.parsing.store import fingerprint, locate

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TreeOrigin:
    """Where a split's trees came from."""

    kind: Literal["file", "parser"]
    name: str  # the user's file, or the parser's name or folder
    fingerprint: str | None = None  # of the parser's weights
    tokenized: bool = False  # whether the parser was given tokens rather than raw text


def locate_parser(origin: TreeOrigin | None, named: str | Path | None) -> Path:
    """The parser that the user named, or else the very one that made the training trees."""
    recorded = origin if origin and origin.kind == "parser" else None
    if named:
        folder = locate(named)
        if recorded and fingerprint(folder) != recorded.fingerprint:
            logger.warning("%s is not the parser that made this model's training trees.", named)
        return folder
    if recorded is None:
        name = f" ({origin.name})" if origin else ""
        raise InputError(
            f"This model learnt from trees that came with its corpus{name}, "
            "and another parser's trees may not suit it. Give it trees of the same kind "
            "(--input-format trees or conllu), or name a parser with --parser."
        )
    try:
        folder = locate(recorded.name)
    except InputError as error:
        raise InputError(f"{error} It made the training trees. Name it with --parser.") from None
    if fingerprint(folder) != recorded.fingerprint:
        raise InputError(
            f"The parser in {folder} has changed since it made the training trees. Name the "
            "original with --parser, or name this one to use it all the same."
        )
    return folder
