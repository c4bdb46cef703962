"""The settings of `syntax-nmt preprocess`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

DEFAULT_MERGES = 8000
# fairseq refuses to train on a sentence of more than 1,024 tokens.
DEFAULT_MAX_LENGTH = 1000


@dataclass(frozen=True)
class PairFilter:
    """Which training pairs to drop. Lengths count subwords."""

    max_length: int = DEFAULT_MAX_LENGTH
    max_ratio: float | None = None

    def reason(self, source: int, target: int) -> str | None:
        """Why a pair with these lengths is dropped, if it is."""
        shorter, longer = sorted((source, target))
        if shorter == 0:
            return "blank on one side or both"
        if longer > self.max_length:
            return f"longer than {self.max_length} subwords"
        if self.max_ratio and longer > self.max_ratio * shorter:
            return f"one side over {self.max_ratio:g} times as long as the other"
        return None


@dataclass(frozen=True)
class Options:
    source_lang: str
    target_lang: str
    destdir: Path
    trainpref: str | None = None
    validprefs: Sequence[str] = ()
    testprefs: Sequence[str] = ()
    tokenized: bool = False
    parser: str | None = None
    device: str = "auto"
    precision: str = "auto"
    bpe_merges: int | None = None  # None: DEFAULT_MERGES, unless the text is already split
    bpe_codes: Path | None = None
    spm_model: Path | None = None
    joined_dictionary: bool = False
    srcdict: Path | None = None
    tgtdict: Path | None = None
    pair_filter: PairFilter = PairFilter()
    max_mismatches: int = 0

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_lang, self.target_lang
