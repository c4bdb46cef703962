"""What a training text shows about its words' spellings, its names and its numbers."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import regex

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file
from syntax_nmt.protection.words import WORD, folded
from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import CONTINUES, SENTENCEPIECE, STARTS_WORD, strip_mark

FILE_NAME = "lexicon.json"
_MOST = 0.75  # of a name's or a separator's uses, to make a rule
_OPENING_WEIGHT = 0.01  # a capital at the start of a sentence says little
_MIN_NUMBERS = 3
_MIN_STEM, _MAX_ENDING = 4, 3
_QUANTITY = re.compile(
    r"(?<![\d.,:/-])(?:\d{1,3}([., \xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?|\d+[.,]\d+)"
    r"(?!\d|[.,:/-]\d)"
)
_WORD_OR_STOP = regex.compile(rf"({WORD.pattern})|[.!?:\"“]")


def words_with_openers(text: str) -> Iterator[tuple["regex.Match[str]", bool]]:
    """Each word, and whether its place alone could explain a capital."""
    opens = True
    for match in _WORD_OR_STOP.finditer(text):
        if match[1]:
            yield match, opens
        opens = not match[1]


@dataclass(frozen=True)
class Lexicon:
    spellings: Sequence[str] = ()  # of the source's words, the most frequent first
    copied: Sequence[str] = ()  # the names that translations keep
    copies_names: bool = False  # whether they keep most names that were seen once
    separators: Mapping[str, str] = field(default_factory=dict)  # in numbers, where they change

    @classmethod
    def learn(cls, pairs: Iterable[tuple[str, str]]) -> "Lexicon":
        weights: dict[str, float] = defaultdict(float)
        seen: Counter[str] = Counter()
        kept: Counter[str] = Counter()
        separators: Counter[tuple[str, str]] = Counter()
        for source, target in pairs:
            for match, opens in words_with_openers(source):
                word = match[0]
                weights[word] += _OPENING_WEIGHT if opens else 1
                if word[0].isupper() and not opens and len(word) > 1:
                    seen[word] += 1
                    kept[word] += word in target and word in WORD.findall(target)
            separators.update(_separator_pairs(source, target))
        words = cls(sorted(weights, key=lambda word: -weights[word]))
        names = [word for word in seen if words.usual(word) == word]
        once = [kept[name] for name in names if seen[name] == 1]
        return cls(
            words.spellings,
            [name for name in names if kept[name] > _MOST * seen[name]],
            bool(weights) and 2 * sum(once) >= len(once),
            _changed_separators(separators),
        )

    @classmethod
    def load(cls, directory: Path, pipeline: Pipeline) -> "Lexicon":
        """A model folder's. Without one, the source dictionary shows the frequent spellings."""
        path = directory / FILE_NAME
        if not path.exists():
            return cls._of_dictionary(dictionary_path(directory, pipeline.source_lang), pipeline)
        try:
            return cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error!r:.200}). Copy it again.") from None

    @classmethod
    def _of_dictionary(cls, path: Path, pipeline: Pipeline) -> "Lexicon":
        marks = pipeline.post_process
        entries = sorted(Dictionary.load(path).entries, key=lambda entry: -entry[1])
        words = (
            strip_mark(symbol, marks)
            for symbol, count in entries
            if count and not symbol.endswith(CONTINUES)
            if marks != SENTENCEPIECE or symbol.startswith(STARTS_WORD) or len(symbol) == 1
        )
        return cls(list(filter(WORD.fullmatch, words)))

    def save(self, directory: Path) -> None:
        if self.spellings:
            with atomic_file(directory / FILE_NAME) as stream:
                json.dump(asdict(self), stream, ensure_ascii=False)

    @cached_property
    def _usual(self) -> dict[str, str]:
        return {folded(word): word for word in reversed(self.spellings)}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.spellings)

    @cached_property
    def _copied(self) -> frozenset[str]:
        return frozenset(self.copied)

    @cached_property
    def _letters(self) -> frozenset[str]:
        return frozenset("".join(self._usual))

    def usual(self, word: str) -> str | None:
        """The spelling that a word mostly has inside a sentence, if it was seen in any."""
        return self._usual.get(folded(word))

    def knows(self, spelling: str) -> bool:
        return spelling in self._known

    def is_common(self, word: str) -> bool:
        """Whether it is a word in lower case, or an unseen form of one."""
        if usual := self.usual(word):
            return usual.islower()
        stems = [word[:-cut] for cut in range(1, _MAX_ENDING + 1) if len(word) - cut >= _MIN_STEM]
        return any((self.usual(stem) or "").islower() for stem in [*stems, f"{word}s"])

    def is_name(self, word: str, opens: bool) -> bool:
        """Whether to copy it. So is a word in a script that the model has never seen."""
        if word in self._copied:
            return True
        if self.usual(word):
            return False
        if word[0].isupper() and self.copies_names:
            return not (opens and self.is_common(word))
        return not word.isascii() and self._letters.isdisjoint(folded(word))

    def number(self, text: str) -> str:
        """A number with the separators that the training text's translations give it."""
        table = str.maketrans(dict(self.separators))
        return _QUANTITY.sub(lambda match: match[0].translate(table), text) if table else text


def _separator_pairs(source: str, target: str) -> Iterator[tuple[str, str]]:
    for match in _QUANTITY.finditer(source):
        pattern = r"([., \xa0\u202f])".join(re.findall(r"\d+", match[0]))
        if found := re.search(rf"(?<!\d){pattern}(?!\d)", target):
            yield from zip(re.findall(r"\D", match[0]), found.groups(), strict=True)


def _changed_separators(votes: Counter[tuple[str, str]]) -> dict[str, str]:
    totals: Counter[str] = Counter()
    for (old, _), count in votes.items():
        totals[old] += count
    changed = {
        old: new
        for (old, new), count in votes.items()
        if old != new and count >= max(_MIN_NUMBERS, _MOST * totals[old])
    }
    # A mark that takes on the other's work must give up its own, or a value would change.
    for old, other in (",.", ".,"):
        if changed.get(old) == other:
            changed.setdefault(other, old)
    if changed.get(",", "").isspace():
        changed.setdefault(".", ",")
    return changed
