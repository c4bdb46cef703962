"""Cutting a line into sentences to translate, and what stays around them as it is."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from syntax_nmt.parsing.sentences import split_sentences
from syntax_nmt.protection.items import MARKS, TAGS, Item, Kind, find_items, pair_tags
from syntax_nmt.protection.words import has_letters
from syntax_nmt.text.moses import MOSES_ESCAPES
from syntax_nmt.text.normalize import normalize

# A tab between two spaces is only untidy spacing.
_BREAK = re.compile(r"(\r?\n|(?<! )\t|\t(?! ))")
_INDENT = re.compile(
    r"""[^\S\r\x1c-\x1f\x85\u2028\u2029]*
    (?: (?: [-*+–—·]|>+|\#{1,6}|\d{1,3}(?:\.\d{1,2})*[.)]|\((?:\d{1,3}|[a-z]|[ivx]{2,4})\)|[a-z]\)
          | \[[ xX]\] ) [ \xa0\t]+
      | [•◦‣⁃・●○■□] [ \xa0\t]* ){0,6}""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Passage:
    """A sentence, with its items in order."""

    text: str
    items: Sequence[Item] = ()

    def __getitem__(self, span: slice) -> "Passage":
        """With its items. The span must cut none."""
        start, end, _ = span.indices(len(self.text))
        first, last = (bisect_left(self.items, at, key=attrgetter("start")) for at in (start, end))
        inside = self.items[first:last]
        moved = [replace(item, start=item.start - start, end=item.end - start) for item in inside]
        return Passage(self.text[span], moved)

    def filled(self, fillers: Sequence[str]) -> str:
        """The text with these in the place of its items."""
        parts, done = [], 0
        for item, filler in zip(self.items, fillers, strict=True):
            parts += [self.text[done : item.start], filler]
            done = item.end
        return "".join([*parts, self.text[done:]])

    @property
    def has_words(self) -> bool:
        return has_letters(self.filled([" "] * len(self.items)))


def passage_of(text: str, escaped: bool) -> Passage:
    """`escaped` text is Moses' tokens, whose escapes are ordinary punctuation."""
    items = find_items(text)
    return Passage(text, [item for item in items if not (escaped and item.text in MOSES_ESCAPES)])


def lay_out(line: str, language: str | None, escaped: bool) -> Iterator[str | Passage]:
    """Without a language, only tabs and line breaks part the sentences."""
    if not normalize(line):
        yield line.strip("\r\n") if "\t" in line else ""
        return
    for number, cell in enumerate(_BREAK.split(line.rstrip("\r\n"))):
        if number % 2:
            yield cell
            continue
        indent = _INDENT.match(cell)
        assert indent is not None
        whole = passage_of(normalize(cell[indent.end() :]), escaped)
        if not whole.has_words:  # though a glossary may have an item of it
            yield passage_of(" ".join(cell.splitlines()), escaped)
            continue
        yield indent[0]
        start = 0
        for end in _sentence_ends(whole, language) if language else [len(whole.text)]:
            if start and whole.text[start] != " ":  # after a full stop that takes no space
                yield " "
            yield from peeled(whole[start:end])
            start = end


def _sentence_ends(whole: Passage, language: str) -> Iterator[int]:
    """The splitter sees no full stop inside an item, and no tag."""

    def disguise(item: Item) -> str:
        if item.kind == Kind.NUMBER:
            return item.text
        return (" " if item.kind in MARKS else "X") * len(item.text)

    shown, end = whole.filled([disguise(item) for item in whole.items]), 0
    ends = {item.start: item.end for item in whole.items if item.kind in (Kind.SIGN, Kind.CLOSING)}
    for sentence in split_sentences(shown, language)[:-1]:
        for word in sentence.split():
            end = shown.index(word, end) + len(word)
        while end in ends:
            end = ends[end]
        yield end
    yield len(whole.text)


def peeled(sentence: Passage) -> Iterator[str | Passage]:
    """Emoji at a sentence's edges, and tags around all of it, need no model to place them."""
    text = sentence.text
    items, partners = pair_tags(sentence.items)
    first, last, start, end = 0, len(items) - 1, 0, len(text)
    while first <= last:
        at_start = not text[start : items[first].start].strip()
        at_end = not text[items[last].end : end].strip()
        if at_start and items[first].kind == Kind.SIGN:
            first, start = first + 1, items[first].end
        elif at_end and items[last].kind == Kind.SIGN:
            last, end = last - 1, items[last].start
        elif at_start and at_end and items[first].kind in TAGS and partners[first] == last:
            first, last, start, end = first + 1, last - 1, items[first].end, items[last].start
        else:
            break
    start = end - len(text[start:end].lstrip())
    end = start + len(text[start:end].rstrip())
    yield from (text[:start], Passage(text, items)[start:end], text[end:])
