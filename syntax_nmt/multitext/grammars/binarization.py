"""Rewriting a grammar so that each production has only words, or one or two children."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, groupby, pairwise

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.grammars.grammar import GAP, HELPER, Grammar, Label, Production, Row

ADDED = -1
# The search for merges that need gaps is exponential. It tries this many at most.
_MAX_TRIES = 20_000


@dataclass(frozen=True)
class BinaryGrammar:
    """A grammar with the same derivations and weights as its source, one for one."""

    grammar: Grammar
    origins: list[int]  # for each production, the one it stands for in the source, or ADDED


class Helpers:
    """Makes helper labels, and shares one among all productions that need the same."""

    def __init__(self, grammar: Grammar) -> None:
        self._taken = {name for production in grammar.productions for name in production.label}
        self._made: dict[tuple[tuple[Label, ...], tuple[Row, ...]], Production] = {}

    def label_for(self, children: tuple[Label, ...], rows: tuple[Row, ...]) -> Label:
        """The label whose only production has these children and rows."""
        if (children, rows) not in self._made:
            name = f"{HELPER}{len(self._made) + 1}"
            while name in self._taken:
                name = HELPER + name
            label = tuple(name if row else None for row in rows)
            self._made[children, rows] = Production(label, children, rows)
        return self._made[children, rows].label

    @property
    def productions(self) -> list[Production]:
        return list(self._made.values())


def binarize(grammar: Grammar) -> BinaryGrammar:
    """Add helper labels. Productions that begin alike share theirs, which keeps charts small."""
    helpers = Helpers(grammar)
    productions = []
    for production in grammar.productions:
        if production.children or any(GAP in row for row in production.rows):
            production = _words_as_children(production, helpers)
        merges = _plan(production.rows, len(production.children))
        if merges is None:
            raise InputError(
                f"{grammar.name}:{production.line}: no way was found to build this reordering from "
                "pairs of constituents with one gap each. Split it into smaller productions."
            )
        for first, second in merges:
            production = _merge(production, first, second, helpers)
        productions.append(production)
    origins = [*range(len(productions)), *[ADDED] * len(helpers.productions)]
    return BinaryGrammar(
        replace(grammar, productions=(*productions, *helpers.productions)), origins
    )


def _words_as_children(production: Production, helpers: Helpers) -> Production:
    """Give each run of words a child of its own."""
    children = list(production.children)
    rows = []
    for component, row in enumerate(production.rows):
        new_row: list[str | int] = []
        for is_word, group in groupby(row, key=lambda entry: isinstance(entry, str)):
            run = tuple(group)
            if is_word:
                alone = [run if k == component else () for k in range(len(production.rows))]
                new_row.append(len(children))
                children.append(helpers.label_for((), tuple(alone)))
            else:
                new_row += run
        rows.append(tuple(new_row))
    return replace(production, children=tuple(children), rows=tuple(rows))


def _merge(production: Production, first: int, second: int, helpers: Helpers) -> Production:
    """Put two children under one helper, which takes the index of the first."""
    rows = tuple(_helper_row(row, (first, second)) for row in production.rows)
    children = list(production.children)
    children[first] = helpers.label_for((children[first], children[second]), rows)
    del children[second]
    return replace(
        production, children=tuple(children), rows=_merged_rows(production.rows, first, second)
    )


def _helper_row(row: Row, pair: tuple[int, int]) -> Row:
    """The runs of two children in a row, with a gap between every two."""
    runs = (run for is_ours, run in groupby(row, key=pair.__contains__) if is_ours)
    return tuple(entry for run in runs for entry in (GAP, *map(pair.index, run)))[1:]


def _merged_rows(rows: tuple[Row, ...], first: int, second: int) -> tuple[Row, ...]:
    def merged(row: Row) -> Iterator[int]:
        for is_ours, run in groupby(row, key=(first, second).__contains__):
            yield from [first] if is_ours else (int(x) - (int(x) > second) for x in run)

    return tuple(tuple(merged(row)) for row in rows)


def _plan(rows: tuple[Row, ...], children: int) -> list[tuple[int, int]] | None:
    """Merges without gaps if there are such, since they parse far faster."""
    if children <= 2:
        return []
    is_continuous = all(GAP not in row and len(set(row)) == len(row) for row in rows)
    merges = _find_merges(rows, children) if is_continuous else None
    return merges or _find_merges_with_gaps(rows, children, set())


def _find_merges_with_gaps(
    rows: tuple[Row, ...], children: int, tried: set[tuple[Row, ...]]
) -> list[tuple[int, int]] | None:
    if children <= 2:
        return []
    if rows in tried or len(tried) > _MAX_TRIES:
        return None
    tried.add(rows)
    gaps = {
        pair: [_helper_row(row, pair).count(GAP) for row in rows]
        for pair in combinations(range(children), 2)
    }
    for pair in sorted((pair for pair in gaps if max(gaps[pair]) <= 1), key=lambda p: sum(gaps[p])):
        rest = _find_merges_with_gaps(_merged_rows(rows, *pair), children - 1, tried)
        if rest is not None:
            return [pair, *rest]
    return None


def _find_merges(rows: tuple[Row, ...], children: int) -> list[tuple[int, int]] | None:
    """Pairs of children to merge in turn until two are left, or None if there is no way."""
    merges: list[tuple[int, int]] = []
    while children > 2:
        pair = next(_safe_pairs(rows), None)
        if pair is None:
            break
        merges.append(pair)
        rows, children = _merged_rows(rows, *pair), children - 1
    if children <= 2:
        return merges
    # Any other merge ties components together that were free, so it may be a dead end.
    for pair in combinations(range(children), 2):
        if _are_neighbours(rows, *pair):
            rest = _find_merges(_merged_rows(rows, *pair), children - 1)
            if rest is not None:
                return [*merges, pair, *rest]
    return None


def _safe_pairs(rows: tuple[Row, ...]) -> Iterator[tuple[int, int]]:
    """Neighbours of which one is active wherever the other is: merging them loses nothing."""
    for row in rows:
        for pair in pairwise(row):
            first, second = sorted(map(int, pair))
            ours, theirs = (
                {k for k, other in enumerate(rows) if child in other} for child in (first, second)
            )
            if (ours <= theirs or theirs <= ours) and _are_neighbours(rows, first, second):
                yield first, second


def _are_neighbours(rows: tuple[Row, ...], first: int, second: int) -> bool:
    shared = (row for row in rows if first in row and second in row)
    return all(abs(row.index(first) - row.index(second)) == 1 for row in shared)
