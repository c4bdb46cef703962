"""From what an engine wrote to text that has each item once, whatever it wrote."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from syntax_nmt.protection.case import Look, capitalised, with_look
from syntax_nmt.protection.items import MARKS, TAGS, Kind, pair_tags
from syntax_nmt.protection.loops import without_loops
from syntax_nmt.protection.masking import Swap
from syntax_nmt.protection.stand_ins import StandIns
from syntax_nmt.protection.words import UNSPACED, joins
from syntax_nmt.text.pipeline import Pipeline

# Until the last step, item n is this private-use character plus n.
_FIRST = 0x100000
_SLOT = regex.compile("([\U00100000-\U0010fffd])")
_STAND_IN = regex.compile(r"\p{Co}|[0-9]+")
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
_UNIT = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+")
_FINAL_PUNCTUATION = regex.compile(r"(?r)[\p{P}\s]*$")


@dataclass(frozen=True)
class Wrapping:
    """What was taken from a source before the engine got it."""

    text: str = ""  # with its items, in plain case
    swaps: Sequence[Swap] = ()
    look: Look = Look.PLAIN
    length: int = 1  # in subwords

    def between(self, start: int, end: int, is_last: bool) -> "Wrapping":
        """That of a part of the source."""
        swaps = tuple(
            replace(swap, places=range(swap.places.start - start, swap.places.stop - start))
            for swap in self.swaps
            if start <= swap.places.start < end + is_last
        )
        return replace(self, swaps=swaps, length=end - start)


@dataclass(frozen=True)
class Restorer:
    pipeline: Pipeline
    stand_ins: StandIns
    tokens_in: bool
    tokens_out: bool

    def restore(self, subwords: Sequence[str], wrapping: Wrapping) -> str:
        text = self.pipeline.decode_target(self.stand_ins.spelt(subwords), self.tokens_out)
        text = without_loops(self._with_slots(text, wrapping.swaps), wrapping.text)
        text = _nested(_with_missing(text, wrapping), wrapping.swaps)
        return self.fill(with_look(text, wrapping.look, self.pipeline.target_lang), wrapping)

    def _with_slots(self, text: str, swaps: Sequence[Swap]) -> str:
        """Items that share a stand-in come in their order, and a surplus stand-in goes."""
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for number, swap in enumerate(swaps):
            if swap.symbol:
                waiting[self.stand_ins.spellings[swap.symbol]].append(number)

        def take(found: "regex.Match[str]") -> str:
            if waiting.get(found[0]):
                return slot(waiting[found[0]].popleft())
            return found[0] if found[0].isdigit() and found[0] not in waiting else ""

        return regex.sub("  +", " ", _STAND_IN.sub(take, text)).strip(" ")

    def fill(self, text: str, wrapping: Wrapping) -> str:
        """Put the items in their slots, spaced so that none runs into a word or a number."""
        done, *rest = _SLOT.split(text)
        for at in range(0, len(rest), 2):
            swap, following = wrapping.swaps[ord(rest[at]) - _FIRST], rest[at + 1]
            opens = not any(map(str.isalnum, done))
            item, kind = self._text(swap, wrapping, opens), swap.item.kind
            if kind == Kind.OPENING and following.startswith(" "):
                done, following = done.rstrip(" ") + " " * bool(done), following[1:]
                if _is_attached(done.rstrip(" ")[-1:], swap.before):
                    done = done.rstrip(" ")
            elif kind == Kind.CLOSING and done.endswith(" "):
                done, following = done[:-1], f" {following.lstrip(' ')}"
            elif kind not in TAGS and not self.tokens_out:
                left, right = done.rstrip(" "), following.lstrip(" ")
                if _is_attached(left[-1:], swap.before):
                    done = left
                elif _runs_into(done[-1:], item[0], swap.before):
                    done += " "
                if _is_attached(right[:1], swap.after):
                    following = right
                elif _runs_into(following[:1], item[-1], swap.after):
                    following = f" {following}"
            done += item + following
        return done.rstrip(" ")

    def _text(self, swap: Swap, wrapping: Wrapping, opens: bool) -> str:
        text, kind, language = swap.item.text, swap.item.kind, self.pipeline.target_lang
        if kind in (Kind.NAME, Kind.TERM):
            if opens and wrapping.text.lstrip("\"'“‘(")[:1].isupper():
                text = capitalised(text, language)
            text = with_look(text, wrapping.look, language)
        if self.tokens_out and self.pipeline.moses and (kind == Kind.TERM or not self.tokens_in):
            return " ".join(self.pipeline.target_words(text)) or text
        return text


def slot(number: int) -> str:
    return chr(_FIRST + number)


def _is_attached(neighbour: str, in_source: str) -> bool:
    """Whether this is the very sign that touched the item in the source."""
    return neighbour == in_source and bool(neighbour.strip()) and not neighbour.isalnum()


def _runs_into(neighbour: str, edge: str, in_source: str) -> bool:
    if neighbour.isdigit() and edge.isdigit():
        return True
    return joins(neighbour) and not joins(in_source)


def _with_missing(text: str, wrapping: Wrapping) -> str:
    """A lost item takes the place of an invented number, or else goes as far in as it stood."""
    present, missing = set(_SLOT.findall(text)), []
    for number, swap in enumerate(wrapping.swaps):
        if slot(number) not in present:
            replaced = 0
            if swap.item.kind not in MARKS:
                text, replaced = _NUMBER.subn(slot(number), text, count=1)
            missing += [] if replaced else [number]
    if not missing:
        return text
    ending = _FINAL_PUNCTUATION.search(text)
    assert ending is not None
    units = [unit.span() for unit in _UNIT.finditer(text, 0, ending.start())] or [(0, 0)]
    added: dict[int, str] = defaultdict(str)
    for number in missing:
        swap = wrapping.swaps[number]
        others = wrapping.length - len(swap.places) - bool(ending[0])
        share = len(units) * swap.places.start / max(others, 1)
        if swap.item.kind == Kind.OPENING:
            added[units[min(int(share), len(units) - 1)][0]] += slot(number)
        elif swap.item.kind == Kind.CLOSING:
            added[units[min(max(math.ceil(share), 1), len(units)) - 1][1]] += slot(number)
        elif round(share) < len(units):
            added[units[round(share)][0]] += f"{slot(number)} "
        else:
            added[units[-1][1]] += f" {slot(number)}"
    return "".join(added.get(at, "") + text[at : at + 1] for at in range(len(text) + 1)).strip(" ")


def _nested(text: str, swaps: Sequence[Swap]) -> str:
    """Tags that came out crossed or backwards keep their places, but in the source's order."""
    tags = [number for number, swap in enumerate(swaps) if swap.item.kind in TAGS]
    if not tags:
        return text
    _, partners = pair_tags([swap.item for swap in swaps])
    written = sorted(tags, key=lambda number: text.index(slot(number)))
    opened: list[int] = []
    for number in written:
        if swaps[number].item.kind == Kind.OPENING:
            opened.append(number)
        elif not opened or opened.pop() != partners.get(number):
            break
    else:
        if not opened:
            return text
    return text.translate({_FIRST + old: slot(new) for old, new in zip(written, tags, strict=True)})
