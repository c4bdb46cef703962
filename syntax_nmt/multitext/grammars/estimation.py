"""Reading a probabilistic grammar off a treebank or a multitreebank."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.grammars.derived_tree import Multitree
from syntax_nmt.multitext.grammars.grammar import Grammar, Label, Production
from syntax_nmt.trees.tree import Tree


def as_multitree(tree: Tree) -> Multitree:
    """An ordinary tree is a multitree of one component."""
    subtrees = [child for child in tree.children if isinstance(child, Tree)]
    indices = iter(range(len(subtrees)))
    row = tuple(child if isinstance(child, str) else next(indices) for child in tree.children)
    return Multitree((tree.label,), tuple(map(as_multitree, subtrees)), (row,))


def estimate_grammar(trees: Iterable[Multitree]) -> Grammar:
    """The trees' productions, each weighted by its relative frequency given its label."""
    counts: Counter[Production] = Counter()
    roots: Counter[Label] = Counter()
    for tree in trees:
        roots[tree.label] += 1
        counts.update(node.production() for node in tree.nodes())
    if not roots:
        raise InputError("there are no trees to estimate a grammar from.")
    start = next(iter(roots))
    if len(roots) > 1:
        start = ("START",) * len(start)
        for root, count in roots.items():
            rows = tuple(() if name is None else (0,) for name in root)
            counts[Production(start, (root,), rows)] += count
    totals: Counter[Label] = Counter()
    for production, count in counts.items():
        totals[production.label] += count
    weighted = (replace(p, weight=count / totals[p.label]) for p, count in counts.items())
    return Grammar(start, tuple(weighted))
