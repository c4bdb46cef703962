"""Parsing the lines of any number of texts under a grammar of any dimension."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from syntax_nmt.multitext.alignment.aligner import MAX_WORDS
from syntax_nmt.multitext.alignment.lifting import MAX_FERTILITY, lift, link, link_scores
from syntax_nmt.multitext.alignment.word_model import WordModel
from syntax_nmt.multitext.chart.records import Beam, Records, field_bits
from syntax_nmt.multitext.chart.scanning import repacked, spans_of
from syntax_nmt.multitext.chart.search import Brackets, TooLarge, check_lengths
from syntax_nmt.multitext.grammars.derived_tree import Multitree
from syntax_nmt.multitext.grammars.grammar import HELPER, Grammar, Sentence
from syntax_nmt.multitext.grammars.tables import NONE, Vocabulary
from syntax_nmt.multitext.parser import Parse, Parser
from syntax_nmt.multitext.semirings import Derivation
from syntax_nmt.multitext.texts import UNTAGGED
from syntax_nmt.multitext.workers import EVERY_CORE, Workers


@dataclass(frozen=True)
class LineParse(Parse):
    line: int
    axioms: Records  # with the grammar's own productions; a derivation names them by their place


class CorpusParser:
    """Components beyond the texts are loaded. Texts beyond the components are aligned, by word
    models that are estimated from all their lines.
    """

    def __init__(
        self, grammar: Grammar, texts: Sequence[Sequence[Sentence]], workers: Workers = EVERY_CORE
    ) -> None:
        own, further = texts[: grammar.dimension], range(grammar.dimension, len(texts))
        self._texts, self._own = texts, Parser(grammar, range(len(own)))
        self._models = {n: [WordModel(text, texts[n], workers) for text in own] for n in further}
        self._label_counts, tables = {}, self._own.tables
        leaves = np.unique(tables.parents[tables.rule_count :])
        for number in further:
            count = self._label_counts[number] = len(tables.labels)
            tables, leaves = lift(tables, leaves), np.concatenate([leaves, count + leaves])
            tables.vocabularies[number] = Vocabulary(chain.from_iterable(texts[number]))
        self._parser = Parser(tables) if further else self._own

    def parse(
        self, line: int, beam: Beam | None = None, brackets: Brackets | None = None
    ) -> LineParse:
        texts, own = [text[line] for text in self._texts], len(self._own.inputs)
        lengths = [len(text) for text in texts]
        if self._models and max(lengths) > MAX_WORDS:
            raise TooLarge(f"a text has over {MAX_WORDS} words, the limit for aligning. Split it.")
        check_lengths(lengths)
        axioms = numbered = self._own.axioms(texts[:own])
        if self._models:
            axioms = repacked(axioms, own, len(texts))
            for further in self._models:
                axioms = self._linked(axioms, line, further)
            numbered = axioms.copy()
            numbered["production"] = self._parser.tables.rule_count + np.arange(len(axioms))
        parse = self._parser.compose(numbered, lengths, beam, brackets)
        return LineParse(parse.forest, parse.is_exact, line, axioms)

    def _linked(self, axioms: Records, line: int, further: int) -> Records:
        """A word links to a terminal production as well as to the likeliest of its words."""
        inputs, columns = len(self._texts), len(self._texts[further][line])
        spans, scores = (
            spans_of(axioms, inputs),
            np.full((len(axioms), columns), -np.inf, np.float32),
        )
        for number, model in enumerate(self._models[further]):
            if columns and self._texts[number][line]:
                for word, row in enumerate(link_scores(model.link_probabilities(line))):
                    covers = (spans[:, number, 0] <= word) & (word < spans[:, number, 1])
                    scores[covers] = np.maximum(scores[covers], row)
        widest, shift = np.full(len(axioms), MAX_FERTILITY, np.int32), further * field_bits(inputs)
        return link(axioms, scores, widest, self._label_counts[further], shift, True)

    def explain(self, failed: LineParse) -> str:
        return self._parser.explain([text[failed.line] for text in self._texts], failed)

    def multitree(self, parse: LineParse, derivation: Derivation) -> Multitree:
        if not self._models:
            return self._parser.multitree(derivation)
        tables, built = self._parser.tables, []
        for number in reversed(derivation.productions.tolist()):
            if number >= tables.rule_count:
                built.append(self._leaf(parse, number - tables.rule_count))
                continue
            rule = tables.production(number)
            children = [built.pop() for _ in rule.children]
            if any(children[-1].label[: self._own.tables.dimension]):
                built.append(Multitree.build(rule.label, children, rule.rows))
            else:
                firsts = [row[0] if row else 0 for row in rule.rows]
                built.append(_with_unlinked(children[0], children[1], firsts))
        return built[0]

    def _leaf(self, parse: LineParse, number: int) -> Multitree:
        axiom, own = parse.axioms[number : number + 1], self._own.tables
        production, spans = int(axiom["production"][0]), spans_of(axiom, len(self._texts))[0]
        rows = ((),) * own.dimension if production == NONE else own.production(production).rows
        words = (tuple(self._texts[n][parse.line][slice(*spans[n])]) for n in self._models)
        return Multitree(self._parser.tables.labels[axiom["label"][0]], (), (*rows, *words))


def _with_unlinked(node: Multitree, word: Multitree, firsts: Sequence[str | int]) -> Multitree:
    """The word becomes a child that is active wherever the node is, so that it links to nothing."""
    children = [
        replace(node, label=(HELPER,) * len(node.label)),
        replace(word, label=tuple(name and UNTAGGED for name in node.label)),
    ]
    rows = [
        () if name is None else (1, 0) if first else (0, 1)
        for name, first in zip(node.label, firsts, strict=True)
    ]
    return Multitree.build(node.label, children, rows)
