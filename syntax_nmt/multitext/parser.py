"""Parsing multitexts under a grammar: Scan and Load from its lexicon, then the chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.chart.records import EXACT, UNLIMITED, Beam, Records
from syntax_nmt.multitext.chart.rules import index_rules
from syntax_nmt.multitext.chart.scanning import index_terminals, scan, spans_of
from syntax_nmt.multitext.chart.search import Brackets, Forest, TooLarge, check_lengths, search
from syntax_nmt.multitext.grammars.grammar import Grammar, Production, Sentence, is_helper
from syntax_nmt.multitext.grammars.notation import format_label
from syntax_nmt.multitext.grammars.tables import UNKNOWN, Tables, tabulate
from syntax_nmt.multitext.multitree import Multitree
from syntax_nmt.multitext.semirings import Derivation

# By default a search is exact up to this many inferences, a fraction of a second's work.
EXACT_LIMIT = 1 << 23
FALLBACK_BEAM = Beam(200)


@dataclass(frozen=True)
class Parse:
    forest: Forest
    is_exact: bool


def build_multitree(
    derivation: Derivation, production_of: Callable[[int], Production]
) -> Multitree:
    """A derivation's multitree, without the helper nodes of the binary form."""
    built: list[Multitree] = []
    for number in reversed(derivation.productions.tolist()):
        production = production_of(number)
        children = [built.pop() for _ in production.children]
        built.append(Multitree.build(production.label, children, production.rows))
    return built[0]


class Parser:
    """A parser for the components `inputs` of a grammar (all, by default). It loads the others."""

    def __init__(self, grammar: Grammar | Tables, inputs: Sequence[int] | None = None) -> None:
        self.tables = tabulate(grammar) if isinstance(grammar, Grammar) else grammar
        self.inputs = list(range(self.tables.dimension) if inputs is None else inputs)
        self.rules = index_rules(self.tables, self.inputs)
        self._lexicon = index_terminals(self.tables, self.inputs)
        copies = np.flatnonzero(np.all([side[:, 0] == UNKNOWN for side in self.tables.phrases], 0))
        self._copy = self.tables.rule_count + copies[0] if len(copies) else None

    def axioms(self, texts: Sequence[Sentence]) -> Records:
        """What Scan and Load infer."""
        if len(texts) != len(self.inputs):
            raise InputError(f"this parser takes {len(self.inputs)} texts, not {len(texts)}.")
        check_lengths([len(text) for text in texts])
        vocabularies = (self.tables.vocabularies[component] for component in self.inputs)
        encoded = [words.encode(text) for words, text in zip(vocabularies, texts, strict=True)]
        axioms = scan(self._lexicon, encoded, UNLIMITED)
        return axioms if self._copy is None else self._without_false_copies(axioms, texts)

    def _without_false_copies(self, axioms: Records, texts: Sequence[Sentence]) -> Records:
        """The production that has an unknown word in every text means the same word in each."""
        copies = np.flatnonzero(axioms["production"] == self._copy)
        starts = spans_of(axioms[copies], len(texts))[..., 0].tolist()
        differ = [len(set(map(list.__getitem__, texts, row))) > 1 for row in starts]
        return np.delete(axioms, copies[differ]) if any(differ) else axioms

    def parse(
        self, texts: Sequence[Sentence], beam: Beam | None = None, brackets: Brackets | None = None
    ) -> Parse:
        """Without a beam the search is exact if that is quick, and has a wide beam otherwise."""
        return self.compose(self.axioms(texts), [len(text) for text in texts], beam, brackets)

    def compose(
        self, axioms: Records, lengths: list[int], beam: Beam | None, brackets: Brackets | None
    ) -> Parse:
        """As `parse`, from axioms that the caller may have rescored."""
        if beam is None:
            try:
                forest = search(axioms, self.rules, lengths, brackets=brackets, limit=EXACT_LIMIT)
                return Parse(forest, is_exact=True)
            except TooLarge:
                beam = FALLBACK_BEAM
        return Parse(search(axioms, self.rules, lengths, beam, brackets=brackets), beam == EXACT)

    def multitree(self, derivation: Derivation) -> Multitree:
        return build_multitree(derivation, self.tables.production)

    def explain(self, texts: Sequence[Sentence], failed: Parse) -> str:
        """Why there is no parse: the unknown words, or the widest spans that were covered."""
        unknown = [
            f'"{word}" (text {number + 1})'
            for number, (component, text) in enumerate(zip(self.inputs, texts, strict=True))
            for word in dict.fromkeys(text)
            if word not in self.tables.vocabularies[component]
        ]
        if unknown:
            return f"the grammar does not have {', '.join(unknown[:5])}."
        named = np.array([not is_helper(label) for label in self.tables.labels], bool)
        pieces = failed.forest.pieces
        pieces = pieces[named[pieces["label"]] & (pieces["width"] > 0)]
        if not len(pieces):
            return "no production fits any of the words." if any(texts) else "the line is empty."
        widest = pieces[np.argsort(-pieces["width"], kind="stable")[:3]]
        covered = "; ".join(
            f"{format_label(self.tables.labels[label])} over "
            + " / ".join(_describe(text, *span) for text, span in zip(texts, spans, strict=True))
            for label, spans in zip(widest["label"], spans_of(widest, len(texts)), strict=True)
        )
        advice = "" if failed.is_exact else " The search was pruned: a wider beam may find one."
        return f"the widest spans covered are {covered}.{advice}"


def _describe(text: Sentence, start: int, end: int) -> str:
    if start == end:
        return "nothing"
    words = text[start:end] if end - start < 8 else [*text[start:][:3], "...", *text[:end][-3:]]
    return f'{start}-{end} "{" ".join(words)}"'
