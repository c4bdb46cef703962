"""Reading and writing trees in the Penn Treebank's bracket notation."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.trees.tree import Tree

Result = TypeVar("Result")

# Several times the depth of real sentences, and low enough for plain recursion over a tree.
MAX_DEPTH = 300
# Without a limit, one missing bracket would make the rest of the file a single tree.
MAX_TREE_CHARACTERS = 2_000_000

_PENN_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "\\/": "/",
    "\\*": "*",
}
_PENN_ESCAPE = re.compile("|".join(map(re.escape, _PENN_ESCAPES)), re.IGNORECASE)
# A whole "(TAG word)", an opening bracket with its label, a closing bracket, or a word.
ITEM = re.compile(r"\([^\s()]+ [^\s()]+\)|\(\s*[^\s()]*|\)|[^\s()]+")


def unescape_penn(word: str) -> str:
    """Turn -LRB- and its kin back into the characters that they stand for."""
    return _PENN_ESCAPE.sub(lambda match: _PENN_ESCAPES[match[0].upper()], word)


def escape_penn(word: str) -> str:
    """Replace round brackets, which the notation cannot hold."""
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


@lru_cache(maxsize=1 << 16)
def tagged_word(item: str) -> Tree:
    """Half of all nodes are tagged words, and most of those are repeats."""
    tag, word = item[1:-1].split(" ")
    return Tree(tag, (unescape_penn(word),))


def parse_tree(text: str) -> Tree:
    """Read a bracketed tree as it stands; several in a row go under one unlabelled node.

    The InputError for a malformed tree does not say where it came from: callers add that.
    """
    label = ""
    children: list[Tree | str] = []
    ancestors: list[tuple[str, list[Tree | str]]] = []
    for item in ITEM.findall(text):
        if item == ")":
            if not ancestors:
                raise InputError("a closing bracket has no opening one. Mend the tree.")
            node = Tree(label, tuple(children))
            label, children = ancestors.pop()
            children.append(node)
        elif item[-1] == ")":
            children.append(tagged_word(item))
        elif item[0] == "(":
            ancestors.append((label, children))
            label, children = item[1:].strip(), []
            if len(ancestors) > MAX_DEPTH:
                raise InputError(
                    f"the tree is over {MAX_DEPTH} levels deep. Flatten it or split the sentence."
                )
        elif ancestors:
            children.append(unescape_penn(item))
        else:
            raise InputError(
                f'"{item[:40]}" stands outside any bracket. A tree looks like '
                "(S (NP (PRP We)) (VP (VBD left)))."
            )
    if ancestors:
        raise InputError("a bracket is never closed. Mend the tree.")
    if len(children) == 1 and isinstance(children[0], Tree):
        return children[0]
    return Tree("", tuple(children))


def format_tree(tree: Tree) -> str:
    """The tree on one line."""
    parts = [escape_penn(tree.label)]
    for child in tree.children:
        parts.append(escape_penn(child) if isinstance(child, str) else format_tree(child))
    return f"({' '.join(parts)})"


def read_entries(
    path: str | Path, read: Callable[[str], Result]
) -> Iterator[tuple[int, Result | None]]:
    """Stream a file of trees, each on one line or spread over several, after their first lines.

    `read` gets the text up to where its brackets balance. A blank line gives None.
    """
    start = depth = size = 0
    lines: list[str] = []

    def entry() -> tuple[int, Result | None]:
        text = " ".join(lines)
        try:
            return start, read(text) if text.strip() else None
        except InputError as error:
            raise InputError(f"{display_name(path)}:{start}: {error}") from None

    for number, line in enumerate(read_lines(path), start=1):
        if not lines:
            start, depth, size = number, 0, 0
        lines.append(line)
        depth += line.count("(") - line.count(")")
        size += len(line)
        if depth <= 0 or size > MAX_TREE_CHARACTERS:
            yield entry()
            lines.clear()
    if lines:
        yield entry()


def read_trees(path: str | Path) -> Iterator[Tree]:
    """Stream the trees of a file as they stand, skipping blank lines."""
    return (tree for _, tree in read_entries(path, parse_tree) if tree is not None)
