"""Syntax-aware machine translation: a fairseq plugin and a generalized parser.

Importing the package loads neither torch nor fairseq.
"""

import importlib
import logging
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import Translator

__all__ = ["Translator", "register"]


def _load(name: str) -> ModuleType:
    """Importing fairseq configures the program's root logger, unless that has a handler."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        return importlib.import_module(f"{__name__}.{name}")
    finally:
        logging.root.removeHandler(placeholder)


def register() -> None:
    """Make the task and the architectures known to fairseq, as `--user-dir syntax_nmt` does."""
    _load("tasks.syntax_translation")


def __getattr__(name: str) -> Any:
    if name == "Translator":
        return _load("inference.translator").Translator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _is_user_dir() -> bool:
    """Whether fairseq is importing this package for `--user-dir`."""
    importer = getattr(sys.modules.get("fairseq.utils"), "import_user_module", None)
    return any(Path(path).name == __name__ for path in getattr(importer, "memo", ()))


# fairseq takes tasks/ and models/ from any folder of this name where it runs, such as a checkout.
if _is_user_dir():
    register()
