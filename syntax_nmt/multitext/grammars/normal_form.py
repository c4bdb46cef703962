"""Conversion to Generalized Chomsky Normal Form (GCNF)."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.grammars.binarization import Helpers, binarize
from syntax_nmt.multitext.grammars.grammar import GAP, Grammar, Label, Production, Row, split_row
from syntax_nmt.multitext.grammars.tables import find_variants


def is_normal(production: Production) -> bool:
    """Whether it has one word in one active component, or two children and no word."""
    words = sum(isinstance(entry, str) for row in production.rows for entry in row)
    is_empty_somewhere = any(
        name is not None and not all(split_row(row))
        for name, row in zip(production.label, production.rows, strict=True)
    )
    return (len(production.children), words) in ((0, 1), (2, 0)) and not is_empty_somewhere


def to_normal_form(grammar: Grammar) -> Grammar:
    """A grammar in GCNF that gives every multitext the same total weight.

    As in Chomsky's form, a multitext with an empty component is lost. The parser does not need
    this conversion: it takes any grammar, and keeps its derivations as they are.
    """
    binary = binarize(_one_word_each(grammar)).grammar
    normal = _without_unary(_without_empty_components(binary))
    if not normal.productions:
        raise InputError(f"{grammar.name} derives no multitext with words in every component.")
    return normal


def _one_word_each(grammar: Grammar) -> Grammar:
    helpers = Helpers(grammar)
    productions = []
    for production in grammar.productions:
        children = list(production.children)
        rows: list[list[str | int]] = [list(row) for row in production.rows]
        for component, row in enumerate(rows):
            for position, word in enumerate(row):
                if isinstance(word, str):
                    alone = tuple((word,) if k == component else () for k in range(len(rows)))
                    row[position] = len(children)
                    children.append(helpers.label_for((), alone))
        if not children:
            raise InputError(
                f"{grammar.name}:{production.line}: a production with no word and no child has "
                "no normal form. The parser takes the grammar as it is."
            )
        productions.append(
            replace(production, children=tuple(children), rows=tuple(map(tuple, rows)))
        )
    return replace(grammar, productions=(*productions, *helpers.productions))


def _without_empty_components(grammar: Grammar) -> Grammar:
    """Make a label inactive wherever it yields no words, and whole where one piece has none."""
    taken = {production.label for production in grammar.productions}
    gaps, dimension = _gaps(grammar), grammar.dimension
    renamed: dict[tuple[Label, frozenset[int]], Label] = {}

    def narrowed(label: Label, filled: frozenset[int]) -> Label:
        if (label, filled) not in renamed:
            active = {place % dimension for place in filled}
            new = tuple(name if k in active else None for k, name in enumerate(label))
            is_same = new == label and all({k, dimension + k} <= filled for k in gaps[label])
            while not is_same and new in taken:
                new = tuple(name and f"{name}~" for name in new)
            taken.add(new)
            renamed[label, filled] = new
        return renamed[label, filled]

    productions = []
    for variant in find_variants(grammar):
        production = grammar.productions[variant.production]
        rows = tuple(
            _filled_row(row, (k, dimension + k), variant.children)
            for k, row in enumerate(production.rows)
        )
        label = narrowed(production.label, variant.filled)
        children = tuple(map(narrowed, production.children, variant.children))
        productions.append(replace(production, label=label, children=children, rows=rows))
    return replace(grammar, productions=tuple(productions))


def _gaps(grammar: Grammar) -> dict[Label, set[int]]:
    """The components in which each label is discontinuous."""
    return {p.label: {k for k, row in enumerate(p.rows) if GAP in row} for p in grammar.productions}


def _filled_row(row: Row, places: tuple[int, int], children: tuple[frozenset[int], ...]) -> Row:
    pieces = (
        [x for x, piece in parts if isinstance(x, str) or places[piece] in children[x]]
        for parts in split_row(row)
    )
    return tuple(entry for piece in pieces if piece for entry in (GAP, *piece))[1:]


def _without_unary(grammar: Grammar) -> Grammar:
    """Fold every chain of unary productions into the production that ends it."""
    unary = [production for production in grammar.productions if len(production.children) == 1]
    labels = list(dict.fromkeys(label for p in unary for label in (p.label, *p.children)))
    index = {label: number for number, label in enumerate(labels)}
    step = np.zeros((len(labels), len(labels)))
    for production in unary:
        step[index[production.label], index[production.children[0]]] += production.weight
    if labels and np.abs(np.linalg.eigvals(step)).max() > 1 - 1e-9:
        raise InputError(
            f"{grammar.name}: a cycle of unary productions has a weight of 1 or more, so the total "
            "weights are infinite. Give the cycle a lower weight."
        )
    # I + U + U^2 + ..., by squaring, which unlike an inverse leaves the zeros exact.
    chains = np.eye(len(labels))
    while step.any():
        chains, step = chains + step @ chains, step @ step

    gaps = _gaps(grammar)
    weights: dict[Production, float] = defaultdict(float)
    for production in grammar.productions:
        if len(production.children) == 1:
            continue
        tops = {production.label: 1.0}
        if production.label in index:
            column = chains[:, index[production.label]]
            tops = {labels[top]: float(column[top]) for top in np.flatnonzero(column)}
        for top, chain in tops.items():
            rows = tuple(  # A unary production may close a gap.
                tuple(entry for entry in row if entry != GAP or k in gaps[top])
                for k, row in enumerate(production.rows)
            )
            weights[Production(top, production.children, rows)] += chain * production.weight
    productions = [replace(production, weight=weight) for production, weight in weights.items()]
    return _reachable(replace(grammar, productions=tuple(productions)))


def _reachable(grammar: Grammar) -> Grammar:
    reached = {grammar.start}
    while True:
        kept = [production for production in grammar.productions if production.label in reached]
        children = {child for production in kept for child in production.children}
        if children <= reached:
            return replace(grammar, productions=tuple(kept))
        reached |= children
