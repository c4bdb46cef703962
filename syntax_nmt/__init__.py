"""Syntax-aware machine translation: a fairseq plugin and a generalized parser.

Importing the package loads neither torch nor fairseq.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import Translator

__all__ = ["Translator", "register"]


def register() -> None:
    """Make the task and the architectures known to fairseq, as `--user-dir syntax_nmt` does."""
    for name in ("syntax_lstm", "syntax_lightconv", "syntax_transformer"):
        importlib.import_module(f"{__name__}.models.{name}")
    importlib.import_module(f"{__name__}.tasks.syntax_translation")


def __getattr__(name: str) -> Any:
    if name == "Translator":
        return importlib.import_module(f"{__name__}.inference.translator").Translator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
