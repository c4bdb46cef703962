"""What the user asks of `syntax-nmt train`."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_MINUTES = 60.0


@dataclass(frozen=True)
class Request:
    corpus: str
    source_lang: str
    target_lang: str
    output: Path
    valid: str | None = None
    test: str | None = None
    minutes: float = DEFAULT_MINUTES
    tokenized: bool = False
    parser: str | None = None
    no_syntax: bool = False
    monolingual: Path | None = None
    glossary: Path | None = None
    old_model: Path | None = None

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_lang, self.target_lang
