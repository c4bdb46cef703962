"""The words of a grammar: signs cut loose and sentence capitals undone, both reversibly."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import regex

GLUE = "\x02"  # on the side where no space stood; a control character is in no tidy text
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{UNSPACED}]]"
# A word, which may be a number such as 1,000.5, or else one sign or one letter of those scripts.
_TOKEN = regex.compile(rf"(?V1)((?:{_LETTER}|(?<=\d)[.,:](?=\d))+)|\X")
_STARTS_WORD = regex.compile(r"[\p{L}\p{N}\p{Co}]")  # a stand-in is of private use
_ENDS_SENTENCE = frozenset(".!?")


def cut_signs(words: Iterable[str]) -> list[str]:
    """The signs bear the glue, so that a word is the same wherever it stands."""
    tokens = []
    for word in words:
        found = list(_TOKEN.finditer(word))
        for match, after in pairwise([*found, None]):
            assert match is not None
            left = GLUE * (not match[1] and match.start() > 0)
            right = GLUE * bool(not match[1] and after and after[1])
            tokens.append(sys.intern(f"{left}{match[0]}{right}"))
    return tokens


def join_signs(tokens: Iterable[str]) -> list[str]:
    text = " ".join(tokens).replace(f" {GLUE}", GLUE).replace(f"{GLUE} ", GLUE)
    return [word for word in text.replace(GLUE, "").split(" ") if word]


def _openers(tokens: Sequence[str]) -> list[int]:
    """The places of the words that open a sentence."""
    places, opens = [], True
    for place, token in enumerate(tokens):
        if _STARTS_WORD.match(token.lstrip(GLUE)):
            places += [place] * opens
            opens = False
        elif token.strip(GLUE) in _ENDS_SENTENCE and not token.endswith(GLUE):
            opens = True
    return places


def _key(word: str) -> str:
    """The same for all cases of a word, in Turkish too."""
    return word.replace("İ", "i").replace("ı", "i").lower()


@dataclass(frozen=True)
class Casing:
    """One language's habits of case."""

    usual: list[str]  # each word as it is most often written inside a sentence
    capitals: dict[str, str]  # what a sentence's first letter becomes; empty if it stays small

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]]) -> "Casing":
        inner: Counter[str] = Counter()
        first: Counter[str] = Counter()
        for tokens in sentences:
            inner.update(tokens)
            first.update(tokens[place] for place in _openers(tokens))
        inner.subtract(first)
        usual = {_key(word): word for word, _ in reversed(inner.most_common())}
        initials = Counter(word[0] for word in first.elements())
        if 2 * sum(initials[each] for each in initials if each.isupper()) <= initials.total():
            return cls(list(usual.values()), {})
        capitals = {word[0]: word[0].title() for word in usual.values() if word[0].islower()}
        return cls(list(usual.values()), capitals | ({"i": "İ"} if initials["İ"] else {}))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {_key(word): word for word in self.usual}

    def usual_form(self, word: str) -> str:
        return self._by_key.get(_key(word), word)

    def undo(self, tokens: Sequence[str]) -> list[str]:
        tokens = list(tokens)
        for place in _openers(tokens):
            tokens[place] = self.usual_form(tokens[place])
        return tokens

    def redo(self, tokens: Sequence[str]) -> list[str]:
        tokens = list(tokens)
        for place in _openers(tokens):
            word = tokens[place]
            if word[1:] == word[1:].lower():  # "iPhone" stays
                tokens[place] = self.capitals.get(word[0], word[0]) + word[1:]
        return tokens


@dataclass(frozen=True)
class Wording:
    """Between a pipeline's words and a grammar's, on the source's side (0) or the target's (1)."""

    cuts_signs: bool  # False where Moses has done so
    casings: tuple[Casing, ...]

    @classmethod
    def learn(cls, sides: Iterable[Iterable[Sequence[str]]], cuts_signs: bool) -> "Wording":
        texts = (map(cut_signs, side) if cuts_signs else side for side in sides)
        return cls(cuts_signs, tuple(map(Casing.learn, texts)))

    def read(self, words: Sequence[str], side: int) -> list[str]:
        return self.casings[side].undo(cut_signs(words) if self.cuts_signs else words)

    def write(self, tokens: Sequence[str], side: int) -> list[str]:
        tokens = self.casings[side].redo(tokens)
        return join_signs(tokens) if self.cuts_signs else tokens

    def save(self, path: Path) -> None:
        casings = [{"usual": each.usual, "capitals": each.capitals} for each in self.casings]
        record = {"cuts_signs": self.cuts_signs, "casings": casings}
        path.write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Wording":
        record = json.loads(path.read_bytes())
        return cls(record["cuts_signs"], tuple(Casing(**each) for each in record["casings"]))
