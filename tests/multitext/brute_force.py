"""Random grammars, and their derivations by plain enumeration: the slow twin of the chart."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod

from hypothesis import strategies as st

from syntax_nmt.multitext.grammars.grammar import GAP, Grammar, Production
from syntax_nmt.multitext.multitree import Multitree

WASH = """
S -> V NP / NP V
V -> WASH / MIT
NP -> D N / N
N -> DISH / PAS
WASH -> "Wash" / ()
D -> "the" / ()
DISH -> "dishes" / ()
PAS -> () / "Pasudu"
MIT -> () / "moy"
"""


@st.composite
def grammars(draw, dimensions=(1, 2, 3), gaps=True):
    """Only a production with a word refers back, so a multitext has finitely many derivations."""
    dimension = draw(st.sampled_from(dimensions))
    components = st.sets(st.integers(0, dimension - 1), min_size=1)
    actives = [set(range(dimension)), draw(components), draw(components)]
    labels = [
        tuple(name if k in active else None for k in range(dimension))
        for name, active in zip("SAB", actives, strict=True)
    ]
    may_have_gaps = gaps and draw(st.booleans())
    gapped = {
        label: draw(st.sets(st.sampled_from(sorted(active)))) if may_have_gaps and number else set()
        for number, (label, active) in enumerate(zip(labels, actives, strict=True))
    }
    productions = []
    for number, label in enumerate(labels):
        for most_children in (0, 2, 3 if dimension < 3 and not may_have_gaps else 2):
            words = [draw(st.lists(st.sampled_from("ab"), max_size=1)) if n else [] for n in label]
            if not most_children and not any(words):
                words[min(actives[number])] = ["a", "b"]
            allowed = [
                other
                for n, other in enumerate(labels)
                if actives[n] <= actives[number] and (n > number or any(words))
            ]
            if most_children and not allowed:
                continue
            sizes = {"min_size": min(most_children, 1), "max_size": most_children}
            children = draw(st.lists(st.sampled_from(allowed), **sizes)) if most_children else []
            if may_have_gaps and children:  # with words too, it might need two gaps to binarise
                children = children[: 1 if any(words) else 2]
                first = next((k for k, own in enumerate(words) if own), None)
                words = [own if k == first else [] for k, own in enumerate(words)]
            elif may_have_gaps:
                words[min(actives[number])] = ["a", "b"]
            rows = []
            for k, own in enumerate(words):
                below = [
                    n for n, c in enumerate(children) if c[k] for _ in range(1 + (k in gapped[c]))
                ]
                rows.append(
                    tuple(draw(st.permutations([*own, *below, *[GAP] * (k in gapped[label])])))
                )
            weight = draw(st.sampled_from([0.1, 0.35, 0.8, 1.0, 1.7]))
            productions.append(Production(label, tuple(children), tuple(rows), weight))
    return Grammar(labels[0], tuple(productions))


@dataclass(frozen=True)
class Derived:
    tree: Multitree
    weight: float
    used: tuple[int, ...]
    words: int


def enumerate_language(grammar, most_words):
    """Each multitext of up to so many words in all, with its derivations."""

    @cache
    def derive(label, budget):
        found = []
        for number, rule in enumerate(grammar.productions):
            own = sum(isinstance(entry, str) for row in rule.rows for entry in row)
            left = budget - own - max(len(rule.children) - 1, 0)
            if rule.label != label or left < 0:
                continue
            for parts in product(*(derive(child, left) for child in rule.children)):
                words = own + sum(part.words for part in parts)
                if words <= budget:
                    tree = Multitree.build(label, [part.tree for part in parts], rule.rows)
                    weight = rule.weight * prod(part.weight for part in parts)
                    used = sum((part.used for part in parts), (number,))
                    found.append(Derived(tree, weight, used, words))
        return found

    language = defaultdict(list)
    for derived in derive(grammar.start, most_words):
        texts = tuple(tuple(derived.tree.words(k)) for k in range(grammar.dimension))
        language[texts].append(derived)
    return language


def most_ambiguous(language, count=4):
    ranked = sorted(language.items(), key=lambda entry: -len(entry[1]))
    return [([list(text) for text in texts], derived) for texts, derived in ranked[:count]]
