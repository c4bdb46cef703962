"""The productions of a Generalized Multitext Grammar (Melamed, Satta and Wellington 2004)."""

from dataclasses import dataclass, field

# One nonterminal for each component, or None where the component is inactive.
Label = tuple[str | None, ...]
# What one component says, from left to right: words, and the indices of children. The row of a
# discontinuous constituent has one GAP, and its index stands twice in its parent's row.
Row = tuple[str | int, ...]
GAP = -1
# A word or a child, with which of that child's pieces it is: 0, or 1 for the one after its gap.
Part = tuple[str | int, int]
# The words of one text.
Sentence = list[str]

# Labels that begin with this are made by a conversion, and are left out of multitrees.
HELPER = "@"


def active(label: Label) -> frozenset[int]:
    """The components in which a label has a nonterminal."""
    return frozenset(component for component, name in enumerate(label) if name is not None)


def split_row(row: Row) -> list[list[Part]]:
    """The parts of a row before its gap and, if it has one, those after it."""
    pieces: list[list[Part]] = [[]]
    seen: set[str | int] = set()
    for entry in row:
        if entry == GAP:
            pieces.append([])
        else:
            pieces[-1].append((entry, int(isinstance(entry, int) and entry in seen)))
            seen.add(entry)
    return pieces


def is_helper(label: Label) -> bool:
    return any(name is not None and name.startswith(HELPER) for name in label)


@dataclass(frozen=True, slots=True)
class Production:
    """One rewriting step. Each child stands in the row of each component where it is active.

    `S / S -> V NP / NP V` has the children (V, V) and (NP, NP) and the rows (0, 1) and (1, 0).
    """

    label: Label
    children: tuple[Label, ...]
    rows: tuple[Row, ...]
    weight: float = 1.0
    line: int = field(default=0, compare=False)  # in the grammar's file; 0 if it has none


@dataclass(frozen=True)
class Grammar:
    """A start label and productions. With one component it is a context-free grammar."""

    start: Label
    productions: tuple[Production, ...]
    name: str = field(default="<grammar>", compare=False)

    @property
    def dimension(self) -> int:
        return len(self.start)
