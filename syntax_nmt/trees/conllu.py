"""Reading dependency trees in CoNLL-U.

Each word becomes a node labelled by its relation, over its tag and over its dependents' nodes:
"We left" is (root (nsubj (PRON We)) (VERB left)).
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path

import conllu
from conllu.exceptions import ParseException

from syntax_nmt.errors import InputError
from syntax_nmt.files import plain_suffix
from syntax_nmt.trees.alignment import Alignment
from syntax_nmt.trees.brackets import MAX_DEPTH, MAX_TREE_CHARACTERS
from syntax_nmt.trees.graph import ROOT, Graph
from syntax_nmt.trees.parse import Parse
from syntax_nmt.trees.tree import Tree

SUFFIX = ".conllu"
_UNSPECIFIED = "_"
# The library parses a column by its name, and four of them are of no use here.
_COLUMNS = ("id", "form", "lemma", "upos", "own_tag", "features", "head", "deprel", "graph", "misc")
# Cleaning would take these for the start of an annotation, and brackets cannot hold the rest.
_UNSAFE_IN_LABEL = re.compile(r"[-=|#()\s]")
_NAMES_SENTENCE = re.compile(r"#\s*(?:sent_id|text)\s*=")


def is_conllu(path: str | Path) -> bool:
    """Whether the name ends in .conllu, before any .gz or .xz."""
    return plain_suffix(path) == SUFFIX


def sentence_batches(batches: Iterable[Iterable[str]]) -> Iterator[list[tuple[int, str]]]:
    """The sentences that end in each batch of lines, each after the number of its first line."""
    block: list[str] = []
    number = start = size = 0
    for lines in chain(batches, [[""]]):
        ended = []
        for line in lines:
            number += 1
            if line.strip():
                if not block:
                    start, size = number, 0
                if size <= MAX_TREE_CHARACTERS:  # beyond that it is refused, and need not be kept
                    block.append(line)
                    size += len(line)
            elif block:
                # Comments alone are a heading, unless they name a sentence that has no words.
                if any(not each.startswith("#") or _NAMES_SENTENCE.match(each) for each in block):
                    ended.append((start, "\n".join(block)))
                block = []
        if ended:
            yield ended


def parse_conllu(text: str) -> Parse:
    """The sentences of a CoNLL-U text, under one root.

    The InputError for a malformed sentence does not say where it came from: callers add that.
    """
    blocks = chain.from_iterable(sentence_batches([text.removeprefix("\ufeff").split("\n")]))
    return Parse.joined([Sentence.read(block).to_parse() for _, block in blocks])


@dataclass(frozen=True)
class Sentence:
    """The basic tree. Empty nodes belong to the enhanced graph alone, and are left out."""

    words: Sequence[str]
    written: Sequence[str]  # each word's letters in its multiword token, or else the word
    tags: Sequence[str]
    relations: Sequence[str]
    heads: Sequence[int]  # places among the words; -1 for a root
    text: str

    @classmethod
    def read(cls, block: str) -> "Sentence":
        """Read the lines of one sentence."""
        rows = _rows(block)
        words = [row for row in rows if not isinstance(row["id"], tuple)]
        _check(words)
        forms = [word["form"] for word in words]
        written = list(forms)
        spaces = [_space_after(word) for word in words]
        for row in rows:
            if isinstance(row["id"], tuple) and row["id"][1] == "-":
                span = slice(row["id"][0] - 1, row["id"][2])
                if span.stop > len(words):
                    raise InputError(f'the token "{row["form"]}" covers words that are not there.')
                written[span] = _shares(row["form"], forms[span])
                spaces[span] = [""] * (len(forms[span]) - 1) + [_space_after(row)]
        return cls(
            forms,
            written,
            [_tag(word["upos"], word["own_tag"]) for word in words],
            [_relation(word["deprel"]) for word in words],
            [word["head"] - 1 for word in words],
            rows.metadata.get("text") or "".join(map(str.__add__, written, spaces)).strip(),
        )

    def to_parse(self) -> Parse:
        """Every arc is kept, crossing or not."""
        labels, parents = [ROOT], [-1]
        nodes, tag_nodes = {-1: 0}, [0] * len(self.words)
        for word, is_tag in self._pre_order():
            if is_tag:
                tag_nodes[word] = len(labels)
            else:
                nodes[word] = len(labels)
            labels.append(self.tags[word] if is_tag else self.relations[word])
            parents.append(nodes[word if is_tag else self.heads[word]])
        graph = Graph(tuple(labels), tuple(parents), tuple(tag_nodes))
        written = None if self.written == self.words else tuple(self.written)
        return Parse(tuple(self.words), graph, written, self.text)

    def to_tree(self) -> Tree:
        """As brackets can hold it. A dependent that is cut off from its head by other words moves
        up to the nearest ancestor that it adjoins (Nivre and Nilsson 2005)."""
        waiting: dict[int, list[_Span]] = {word: [] for word in range(-1, len(self.words))}
        for word in reversed([word for word, is_tag in self._pre_order() if not is_tag]):
            own = _Span(word, word + 1, Tree(self.tags[word], (self.words[word],)), 1)
            spans = sorted([own, *waiting.pop(word)], key=lambda span: span.start)
            first = last = next(at for at, span in enumerate(spans) if span is own)
            while first and spans[first - 1].end == spans[first].start:
                first -= 1
            while last + 1 < len(spans) and spans[last].end == spans[last + 1].start:
                last += 1
            spans[first : last + 1] = [_Span.over(self.relations[word], spans[first : last + 1])]
            waiting[self.heads[word]] += spans
        tops = sorted(waiting[-1], key=lambda span: span.start)
        return _Span.over(ROOT, tops).tree if tops else Tree(ROOT)

    def _pre_order(self) -> list[tuple[int, bool]]:
        """Each word's node and, at the word's own place among its dependents, its tag."""
        below: list[list[tuple[int, bool]]] = [[] for _ in range(len(self.words) + 1)]
        for word, head in enumerate(self.heads):
            below[head].append((word, False))
            below[word].append((word, True))
        order, pending = [], below[-1][::-1]
        while pending:
            order.append(pending.pop())
            if not order[-1][1]:
                pending += reversed(below[order[-1][0]])
        if len(order) < 2 * len(self.words):
            stray = min(set(range(len(self.words))) - {word for word, _ in order})
            raise InputError(
                f'the heads above word {stray + 1} "{self.words[stray]}" go round in a circle. '
                "Mend the tree."
            )
        return order


@dataclass(frozen=True)
class _Span:
    start: int
    end: int
    tree: Tree
    depth: int

    @classmethod
    def over(cls, label: str, spans: Sequence["_Span"]) -> "_Span":
        depth = 1 + max(span.depth for span in spans)
        if depth > MAX_DEPTH:
            raise InputError(f"the tree is over {MAX_DEPTH} levels deep. Split the sentence.")
        tree = Tree(label, tuple(span.tree for span in spans))
        return cls(spans[0].start, spans[-1].end, tree, depth)


def _rows(block: str) -> conllu.TokenList:
    if len(block) > MAX_TREE_CHARACTERS:
        raise InputError(
            f"the sentence has over {MAX_TREE_CHARACTERS:,} characters. "
            "Put a blank line after each sentence."
        )
    try:
        return conllu.parse_token_and_metadata(block, _COLUMNS)
    except ParseException as error:
        raise InputError(
            f"this is not CoNLL-U, which has a word a line in ten columns. {error}"
        ) from None


def _check(words: Sequence[conllu.Token]) -> None:
    for number, word in enumerate(words, start=1):
        if word["id"] != number:
            raise InputError(
                f'word {number} "{word["form"]}" has the ID {word["id"]}. Number the words from 1, '
                "and put a blank line after each sentence."
            )
        if "deprel" not in word or word["head"] is None or not 0 <= word["head"] <= len(words):
            raise InputError(
                f'word {number} "{word["form"]}" has no head in its sentence. '
                "Column 7 holds the ID of another word, or 0 for the root."
            )


def _space_after(row: conllu.Token) -> str:
    return "" if (row.get("misc") or {}).get("SpaceAfter") == "No" else " "


def _shares(token: str, words: Sequence[str]) -> list[str]:
    """The token cut into a part for each of its words: "zum" is "zu" and "m" for "zu dem"."""
    ends = Alignment("".join(words), token).in_text(list(accumulate(map(len, words))))
    return [token[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@lru_cache(maxsize=1 << 12)
def _tag(universal: str, own: str) -> str:
    tag = next((tag for tag in (universal, own) if tag not in ("", _UNSPECIFIED)), "X")
    return _UNSAFE_IN_LABEL.sub("_", tag)


@lru_cache(maxsize=1 << 12)
def _relation(name: str) -> str:
    """In lower case, so that spaCy's ROOT is UD's root, and no relation is spelt like a tag."""
    return "dep" if name in ("", _UNSPECIFIED) else _UNSAFE_IN_LABEL.sub("_", name.lower())
