"""Treebanks that write their leaves otherwise than Penn's, brought to its form.

Each is known by the shape of the tree itself, so that one tree given alone is read rightly too.
"""

import re
from collections.abc import Iterator

from syntax_nmt.trees.brackets import unescape_penn
from syntax_nmt.trees.tree import Tree

ID = "ID"
EMPTY = Tree("-NONE-")

_TRACE = re.compile(r"\*(?:[^*\s]+\*)?(?:[-=]\d+)*")  # *, *-1, *T*-2, *pro*
_FUNCTION_TAG = re.compile(r"[A-Z]+(?:-[A-Z]+|[-=]\d+)+")
_CATEGORY = re.compile(r"|S1|_SP|-NONE-|(?:[A-Z]{0,4}P|S[A-Z]{0,4}|ROOT|VROOT|X)(?:[-=].*)?")
_LITERAL_TAGS = ("CD", "NUM", "SYM", "NFP", "PU", "Z", ".")  # under these, 0 and * are words
_LEMMATIZED = re.compile(r".+-.+")


def as_penn(tree: Tree) -> Tree:
    """The tree with plain words for leaves, traces as empty elements, and no sentence ID."""
    if _has_id(tree):
        return _from_corpus_search(Tree(tree.label, tree.children[:-1]))
    if any(not node.children and not _CATEGORY.fullmatch(node.label) for node in _nodes(tree)):
        return _unbracketed(tree)
    return tree


def _has_id(tree: Tree) -> bool:
    """CorpusSearch puts `(ID name)` after the sentence. Elsewhere ID may be a word's tag."""
    if len(tree.children) < 2:
        return False
    *before, last = tree.children
    is_id = isinstance(last, Tree) and last.label == ID and last.is_tag
    return is_id and (
        not tree.label or all(isinstance(node, Tree) and not node.is_tag for node in before)
    )


def is_bare_trace(node: Tree) -> bool:
    """`(NP-SBJ *pro*)`: a phrase with a function tag, directly over a trace."""
    (word, *others) = node.children or ("",)
    return (
        isinstance(word, str)
        and not others
        and bool(_TRACE.fullmatch(word) and _FUNCTION_TAG.fullmatch(node.label))
    )


def _nodes(tree: Tree) -> Iterator[Tree]:
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending += [child for child in node.children if isinstance(child, Tree)]


def _is_silent(word: str, tag: str) -> bool:
    return (word == "0" or bool(_TRACE.fullmatch(word))) and not tag.startswith(_LITERAL_TAGS)


def _from_corpus_search(tree: Tree) -> Tree:
    """Its traces have no -NONE- above them, and some of its treebanks write `word-lemma`."""
    spoken = [
        word
        for node in _nodes(tree)
        for word in node.children
        if isinstance(word, str) and node.label != "CODE" and not _is_silent(word, node.label)
    ]
    has_lemmas = len(spoken) > 1 and all(map(_LEMMATIZED.fullmatch, spoken))

    def converted(node: Tree | str, tag: str) -> Tree | str:
        if isinstance(node, Tree):
            return Tree(node.label, tuple(converted(child, node.label) for child in node.children))
        if _is_silent(node, tag):
            return EMPTY
        return _without_lemma(node) if has_lemmas else node

    return Tree(tree.label, tuple(converted(child, tree.label) for child in tree.children))


def _without_lemma(leaf: str) -> str:
    """A word and its lemma have as many hyphens as each other. `$` marks where a word was split."""
    parts = leaf.split("-")
    word = "-".join(parts[: max(1, len(parts) // 2)]) or leaf
    return word.strip("$") or word


def _unbracketed(tree: Tree) -> Tree:
    """`(NN (it))` has been read as a bare node "it", and `(NN (wet sand))` as a tag "wet"."""
    has_plain_tags = any(
        isinstance(child, Tree) and child.is_tag
        for node in _nodes(tree)
        if len(node.children) > 1
        for child in node.children
    )

    def holds_words(node: Tree) -> bool:
        if has_plain_tags:  # then a bare node may also be the tag of a space
            return not node.children and node.label != node.label.upper()
        return bool(node.label) and (not node.children or node.is_tag)

    def converted(node: Tree | str, parent: Tree) -> list[Tree | str]:
        if isinstance(node, str):
            return [node]
        if holds_words(node):
            tag = parent.label if len(parent.children) == 1 else ""
            if not node.children and _is_silent(node.label, tag):
                return [EMPTY]
            return [unescape_penn(node.label), *node.children]
        children = [each for child in node.children for each in converted(child, node)]
        return [Tree(node.label, tuple(children))]

    return Tree(tree.label, tuple(each for node in tree.children for each in converted(node, tree)))
