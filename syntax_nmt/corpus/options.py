"""The settings of `syntax-nmt preprocess`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.text.parallel.pair import BLANK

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
            return BLANK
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
    hold_out: int = 0  # training pairs that become the validation set
    tokenized: bool = False
    parser: str | None = None
    no_trees: bool = False  # for the source
    target_parser: str | None = None
    device: str = "auto"
    precision: str = "auto"
    bpe_merges: int | None = None  # None: DEFAULT_MERGES, unless the text is already split
    bpe_codes: Path | None = None
    spm_model: Path | None = None
    joined_dictionary: bool = False
    srcdict: Path | None = None
    tgtdict: Path | None = None
    like: Path | None = None
    pair_filter: PairFilter = PairFilter()
    max_mismatches: int = 0

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_lang, self.target_lang

    @property
    def parse_folder(self) -> Path:
        """Where parses wait until the data directory is whole."""
        destdir = self.destdir.resolve()
        return destdir.parent / f"{destdir.name}.unfinished-parse"

    def check(self) -> None:
        """Refuse options that contradict each other."""
        if self.source_lang == self.target_lang:
            raise InputError("-s and -t must differ, since they are the suffixes of the two files.")
        if not (self.trainpref or self.validprefs or self.testprefs):
            raise InputError("There is nothing to do. Give --trainpref, --validpref or --testpref.")
        if self.no_trees and self.parser:
            raise InputError("Give either --parser or --no-trees, not both.")
        if self.hold_out and self.validprefs:
            raise InputError("Give either --validpref or --hold-out, not both.")
        if (self.hold_out or self.target_parser) and not self.trainpref:
            raise InputError("--hold-out and --target-parser need a --trainpref to work on.")
        if self.joined_dictionary and self.srcdict and self.tgtdict:
            raise InputError("--joined-dictionary takes either --srcdict or --tgtdict, not both.")
        given = bool(self.srcdict) + bool(self.tgtdict)
        if self.like and (given or self.bpe_codes or self.spm_model or self.bpe_merges is not None):
            raise InputError(
                "--like takes the subwords and dictionaries from its directory. Leave out "
                "--bpe-merges, --bpe-codes, --spm-model, --srcdict and --tgtdict."
            )
        if not (self.trainpref or self.like) and given < (1 if self.joined_dictionary else 2):
            raise InputError(
                "Without --trainpref, give the dictionaries: --like, or --srcdict and --tgtdict."
            )
