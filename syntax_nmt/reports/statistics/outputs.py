"""Reading references and systems' outputs, and bringing them to one convention."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import check_parallel, display_name, read_lines
from syntax_nmt.text.generated import read_hypotheses
from syntax_nmt.text.moses import Moses, unescape_moses
from syntax_nmt.text.normalize import normalize

_SUBWORD_MARK = re.compile(r"\w@@ |^▁")
# What tokenisers part from the word before it: closing marks, the last full stop, English clitics.
_MARKS = r',;:!?)\]"”»%،؛؟۔।॥։።፣'
_CLOSING = re.compile(
    rf"(?<=[^\s.{_MARKS}])( ?)([{_MARKS}](?= |$)|\.$|n['’]t\b|(?<! n)['’](?:[stdm]|re|ve|ll)\b)"
)
_TOKENIZED = 0.8  # of these stand apart. French, which spaces its ? ! : ;, stays below that
_CLEARLY_MORE = 0.25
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
        return cls.of(name, [best.plain for best, *_ in read_hypotheses(lines, name)] or lines)

    @classmethod
    def of(cls, name: str, lines: Sequence[str]) -> "Text":
        return cls(name, [normalize(line) for line in lines])

    def count(self, pattern: re.Pattern[str]) -> int:
        """The number of lines in which the pattern occurs."""
        return sum(pattern.search(line) is not None for line in self.lines)

    @cached_property
    def apart(self) -> float | None:
        """The share of closing marks that stand apart; None if there are none to judge by."""
        spaces = [
            space for line in self.lines for space, _ in set(_CLOSING.findall(unescape_moses(line)))
        ]
        return spaces.count(" ") / len(spaces) if spaces else None

    @property
    def is_tokenized(self) -> bool:
        return (self.apart or 0) > _TOKENIZED

    def is_more_split_than(self, other: "Text") -> bool:
        if self.apart is None or other.apart is None:
            return False
        return self.is_tokenized and self.apart - other.apart > _CLEARLY_MORE

    @property
    def has_escapes(self) -> bool:
        return any(unescape_moses(line) != line for line in self.lines)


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


def _check_fits(text: Text, reference: Text) -> None:
    check_parallel([text.name, reference.name], [text.lines, reference.lines])
    marked = [each.count(_SUBWORD_MARK) > len(each.lines) / 50 for each in (text, reference)]
    if any(marked):
        raise InputError(
            f"{text.name if marked[0] else reference.name} is still split into subwords. "
            "Join them first, as fairseq-generate's --post-process does."
        )


def _tokenizer_for(reference: Text, others: Sequence[Text]) -> str:
    if reference.count(_UNSPACED_SCRIPT) > len(reference.lines) / 2:
        raise InputError(
            f"{reference.name} is in a script without spaces. Choose --tokenize zh or char, "
            "or none if the files are split into words."
        )
    for text in others:
        for split, whole in ((text, reference), (reference, text)):
            if split.is_more_split_than(whole):
                raise InputError(
                    f"{split.name} is tokenised and {whole.name} is not, so their words would not "
                    "match. Add --detokenize LANG to score all files as plain text."
                )
    return "none" if reference.is_tokenized else "13a"
