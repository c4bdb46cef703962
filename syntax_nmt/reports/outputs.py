"""Reading references and systems' outputs, and bringing them to one convention."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.text.moses import Moses, unescape_moses
from syntax_nmt.text.normalize import normalize

# fairseq-generate writes each hypothesis as H-n, and again as D-n once it is post-processed.
_FAIRSEQ_LINE = re.compile(r"([HD])-(\d+)\t[^\t]*\t?(.*)")
_SUBWORD_MARK = re.compile(r"\w@@ |^▁")
_LOOSE_MARK = re.compile(r" [,.](?: |$)")
_ATTACHED_MARK = re.compile(r"\w(?:, |\.$)")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]")


@dataclass(frozen=True)
class Text:
    """A reference, or one run's translations."""

    name: str
    lines: Sequence[str]

    @classmethod
    def read(cls, path: str | Path) -> "Text":
        """Read one translation a line, or the whole output of fairseq-generate."""
        name, lines = display_name(path), list(read_lines(path))
        return cls(name, [normalize(line) for line in _from_fairseq(lines, name) or lines])

    def count(self, pattern: re.Pattern[str]) -> int:
        """The number of lines in which the pattern occurs."""
        return sum(pattern.search(line) is not None for line in self.lines)

    @property
    def is_tokenized(self) -> bool | None:
        """Whether commas and full stops stand apart; None if there are none to judge by."""
        loose, attached = self.count(_LOOSE_MARK), self.count(_ATTACHED_MARK)
        return loose > attached if loose or attached else None

    @property
    def has_escapes(self) -> bool:
        return any(unescape_moses(line) != line for line in self.lines)


def _from_fairseq(lines: Sequence[str], name: str) -> list[str]:
    """The best hypotheses in the order of their ids; none if this is not fairseq's output."""
    best: dict[str, dict[int, str]] = {"H": {}, "D": {}}
    for match in filter(None, map(_FAIRSEQ_LINE.fullmatch, lines)):
        best[match[1]].setdefault(int(match[2]), match[3])
    found = best["D"] or best["H"]
    try:
        return [found[index] for index in range(len(found))]
    except KeyError as missing:
        raise InputError(
            f"{name} has no translation of sentence {missing}. Join all shards, and give stock "
            "fairseq --required-batch-size-multiple 1, or it drops its last batch."
        ) from None


@dataclass(frozen=True)
class Treatment:
    """What is done to every file before it is scored."""

    tokenizer: str  # sacrebleu's name for it
    detokenize: str | None  # the language by whose rules tokenised files are joined up
    unescape: bool
    description: str

    @classmethod
    def choose(
        cls, reference: Text, others: Sequence[Text], tokenizer: str | None, detokenize: str | None
    ) -> "Treatment":
        """Follow the reference's convention, and refuse files that cannot be compared with it."""
        for text in others:
            _check_fits(text, reference)
        escaped = {text.has_escapes for text in (reference, *others)}
        if detokenize:
            tokenizer = tokenizer or "13a"
            how = f"Tokenised files were joined up by Moses' rules for {detokenize}. "
        elif tokenizer:
            how = ""
        else:
            tokenizer = _tokenizer_for(reference, others)
            how = "The reference is tokenised. " if tokenizer == "none" else ""
        if tokenizer == "none":
            how += "BLEU takes the tokens as they stand. "
        else:
            how += f"BLEU splits the text with sacrebleu's {tokenizer} tokeniser. "
        unescape = True in escaped and (False in escaped or tokenizer != "none")
        if unescape:
            how += "Moses' escapes were undone. "
        else:
            how += "Moses' escapes were kept. " if True in escaped else "There are no escapes. "
        return cls(tokenizer, detokenize, unescape, f"{how}All text is in Unicode's form NFC.")

    def apply(self, text: Text) -> Text:
        if self.detokenize and text.is_tokenized:
            join = Moses().detokenize
            return replace(text, lines=[join(line.split(), self.detokenize) for line in text.lines])
        return replace(text, lines=[*map(unescape_moses, text.lines)]) if self.unescape else text


def check_line_count(name: str, count: int, reference: Text) -> None:
    """Refuse a file that is out of step with the reference."""
    if count != len(reference.lines):
        raise InputError(
            f"{name} has {count:,} lines and {reference.name} has {len(reference.lines):,}. "
            "Give one line for each line of the reference, in its order."
        )


def _check_fits(text: Text, reference: Text) -> None:
    check_line_count(text.name, len(text.lines), reference)
    marked = [each.count(_SUBWORD_MARK) > len(each.lines) / 50 for each in (text, reference)]
    if any(marked):
        raise InputError(
            f"{text.name if marked[0] else reference.name} is still split into subwords. "
            "Join them first, as fairseq-generate's --post-process does."
        )


def _tokenizer_for(reference: Text, others: Sequence[Text]) -> str:
    tokenized = reference.is_tokenized
    if reference.count(_UNSPACED_SCRIPT) > len(reference.lines) / 2:
        raise InputError(
            f"{reference.name} is in a script without spaces. Choose --tokenize zh or char, "
            "or none if the files are split into words."
        )
    for text in others:
        if {tokenized, text.is_tokenized} == {True, False}:
            split, whole = (reference, text) if tokenized else (text, reference)
            raise InputError(
                f"{split.name} is tokenised and {whole.name} is not, so their words would not "
                "match. Add --detokenize LANG to score all files as plain text."
            )
    return "none" if tokenized else "13a"
