"""A sentence's words on their graph, whichever notation they came in."""

from collections.abc import Sequence
from dataclasses import dataclass

from syntax_nmt.trees.brackets import ITEM, MAX_DEPTH, parse_tree, tagged_word
from syntax_nmt.trees.cleaning import clean, is_clean_label, rooted
from syntax_nmt.trees.graph import ROOT, Graph
from syntax_nmt.trees.tree import Tree


@dataclass(frozen=True, slots=True)
class Parse:
    """A cleaned tree, ready to be matched to any tokens. Unlike a Tree's, its edges may cross."""

    words: tuple[str, ...]
    graph: Graph  # its tokens are the words
    written: tuple[str, ...] | None = None  # where a contraction hides words: each one's letters
    text: str | None = None  # the sentence with its spaces, if the notation records them

    @classmethod
    def of(cls, tree: Tree) -> "Parse":
        parse = _as_it_stands(rooted(tree))
        return parse if _is_clean(parse.graph) else _as_it_stands(clean(tree))

    @classmethod
    def read(cls, brackets: str) -> "Parse":
        """`of(parse_tree(brackets))`, without building the Tree if it is as parsers write them."""
        parse = _read_plain(brackets)
        return parse if parse and _is_clean(parse.graph) else cls.of(parse_tree(brackets))

    @classmethod
    def joined(cls, parses: Sequence["Parse"]) -> "Parse":
        """Several sentences under one root."""
        if len(parses) == 1:
            return parses[0]
        labels, parents = [ROOT], [-1]
        word_parents: list[int] = []
        for graph in (parse.graph for parse in parses):
            shift = len(labels) - 1
            labels += graph.labels[1:]
            parents += [node and node + shift for node in graph.parents[1:]]
            word_parents += [node and node + shift for node in graph.token_parents]
        words = tuple(word for parse in parses for word in parse.words)
        written = tuple(word for parse in parses for word in parse.written or parse.words)
        texts = [parse.text for parse in parses if parse.text]
        return cls(
            words,
            Graph(tuple(labels), tuple(parents), tuple(word_parents)),
            None if written == words else written,
            " ".join(texts) if texts and len(texts) == len(parses) else None,
        )

    @property
    def spellings(self) -> list[tuple[str, ...]]:
        """The ways in which a text may spell the words, the likelier first."""
        return [self.written, self.words] if self.written else [self.words]

    def tagged(self) -> list[tuple[str, str]]:
        """Each word after the label above it."""
        tags = (self.graph.labels[node] for node in self.graph.token_parents)
        return list(zip(tags, self.words, strict=True))


def _as_it_stands(tree: Tree) -> Parse:
    labels: list[str] = []
    parents: list[int] = []
    words: list[str] = []
    word_parents: list[int] = []

    def visit(node: Tree, parent: int) -> None:
        index = len(labels)
        labels.append(node.label)
        parents.append(parent)
        for child in node.children:
            if isinstance(child, str):
                words.append(child)
                word_parents.append(index)
            else:
                visit(child, index)

    visit(tree, -1)
    return Parse(tuple(words), Graph(tuple(labels), tuple(parents), tuple(word_parents)))


def _read_plain(brackets: str) -> Parse | None:
    """None unless this is one tree under TOP or ROOT, with a tag for each word."""
    first, *items = ITEM.findall(brackets) or [""]
    if first not in ("(TOP", "(ROOT"):
        return None
    labels, parents, node = [ROOT], [-1], 0
    words: list[str] = []
    word_parents: list[int] = []
    for item in items:
        if node < 0 or item[0] not in "()":
            return None
        if item == ")":
            node = parents[node]
            continue
        parents.append(node)
        if item[-1] == ")":
            tagged = tagged_word(item)
            word_parents.append(len(labels))
            labels.append(tagged.label)
            words += tagged.children  # type: ignore[arg-type]
        else:
            node = len(labels)
            labels.append(item[1:].strip())
    if node >= 0 or len(labels) - len(words) > MAX_DEPTH:
        return None
    return Parse(tuple(words), Graph(tuple(labels), tuple(parents), tuple(word_parents)))


def _is_clean(graph: Graph) -> bool:
    """Parsers' trees are clean already, and cleaning costs more than all the rest."""
    has_bare_node = len({*graph.parents[1:], *graph.token_parents}) < len(graph.labels)
    return not has_bare_node and all(map(is_clean_label, set(graph.labels[1:])))
