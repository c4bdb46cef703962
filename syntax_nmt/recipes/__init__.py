"""Settings for fairseq-train. Each file can be passed as it is: fairseq-train DATA $(cat FILE)."""

from pathlib import Path

_FOLDER = Path(__file__).parent
# After a recipe's flags, this finds the very package that is running, however it was installed.
THIS_PLUGIN = ("--user-dir", str(_FOLDER.parent), "--task", "syntax_translation")


def recipe_flags(name: str) -> list[str]:
    """The flags of "recommended", or of the paper's "lstm" or "lightconv". Later flags override."""
    return (_FOLDER / f"{name}.flags").read_text(encoding="utf-8").split()
