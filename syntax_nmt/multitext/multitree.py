"""The text form of multitrees and of their links."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.multitext.grammars.derived_tree import Link, Multitree
from syntax_nmt.multitext.grammars.grammar import GAP, Label
from syntax_nmt.multitext.grammars.notation import NAME, QUOTED, escape_name, quote, unescape


def format_links(links: Sequence[Link]) -> str:
    """Pharaoh format: 0-1 2-0."""
    return " ".join(f"{first}-{second}" for first, second in links)


_INACTIVE, _GAP = "_", "..."
_TOKEN = re.compile(rf"\({NAME}(?:/{NAME})*|{QUOTED}|\d+|\.\.\.|\S")


def _format_name(name: str | None) -> str:
    if name is None:
        return _INACTIVE
    return f"\\{name}" if name == _INACTIVE else escape_name(name)


def _format_entry(entry: str | int) -> str:
    return quote(entry) if isinstance(entry, str) else _GAP if entry == GAP else str(entry + 1)


def format_multitree(tree: Multitree) -> str:
    """One line: `(S/S 1 2 / 2 1 (V/V "Wash" / "moy") (N/N "dishes" / "Pasudu"))`."""
    parts = []
    pending: list[Multitree | None] = [tree]
    while pending:
        node = pending.pop()
        if node is None:
            parts.append(")")
            continue
        rows = ("".join(f" {_format_entry(entry)}" for entry in row) for row in node.rows)
        parts.append(f" ({'/'.join(map(_format_name, node.label))}{' /'.join(rows)}")
        pending += [None, *reversed(node.children)]
    return "".join(parts)[1:]


@dataclass
class _OpenNode:
    label: Label
    children: list[Multitree] = field(default_factory=list)
    rows: list[list[str | int]] = field(default_factory=lambda: [[]])

    def close(self) -> Multitree:
        dimension = len(self.label)
        if len(self.rows) != dimension or any(len(c.label) != dimension for c in self.children):
            raise InputError("the nodes and their rows differ in their number of components.")
        for component, row in enumerate(self.rows):
            expected = [GAP] * (GAP in row)
            for number, child in enumerate(self.children):
                expected += [number] * (
                    bool(child.label[component]) + (GAP in child.rows[component])
                )
            if sorted(entry for entry in row if isinstance(entry, int)) != expected:
                raise InputError(
                    "a row has one gap at most, and names each child that is active there once, "
                    "or twice if that child has a gap."
                )
            if row and self.label[component] is None:
                raise InputError("the row of an inactive component must be empty.")
        return Multitree(self.label, tuple(self.children), tuple(map(tuple, self.rows)))


def parse_multitree(text: str) -> Multitree:
    """Read what `format_multitree` wrote."""
    stack = [_OpenNode(())]
    for token in _TOKEN.findall(text):
        inside = len(stack) > 1
        if token[0] == "(" and len(token) > 1:
            names = re.findall(NAME, token[1:])
            stack.append(_OpenNode(tuple(None if n == _INACTIVE else unescape(n) for n in names)))
        elif inside and token == ")":
            node = stack.pop().close()
            stack[-1].children.append(node)
        elif inside and token == "/":
            stack[-1].rows.append([])
        elif inside and token.isdecimal() and int(token) > 0:
            stack[-1].rows[-1].append(int(token) - 1)
        elif inside and token == _GAP:
            stack[-1].rows[-1].append(GAP)
        elif inside and token[0] == '"' and len(token) > 1:
            stack[-1].rows[-1].append(unescape(token[1:-1]))
        else:
            raise InputError(f"{token} is out of place in a multitree.")
    if len(stack) > 1 or len(stack[0].children) != 1:
        raise InputError("a line holds one multitree, with every bracket closed.")
    (root,) = stack[0].children
    if any(GAP in row for row in root.rows):
        raise InputError("the root of a multitree cannot have a gap.")
    return root


def read_multitrees(path: str | Path) -> Iterator[Multitree | None]:
    """Stream a multitreebank. A blank line, which stands for a failed parse, gives None."""
    for number, line in enumerate(read_lines(path), start=1):
        try:
            yield parse_multitree(line) if line.strip() else None
        except InputError as error:
            raise InputError(f"{display_name(path)}:{number}: {error}") from None
