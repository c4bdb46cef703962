"""Parsing every line of a multitext, and putting each result into words."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, islice

from syntax_nmt.errors import InputError
from syntax_nmt.multitext import semirings
from syntax_nmt.multitext.alignment.corpus_parser import CorpusParser
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.chart.search import Brackets, Forest, TooLarge
from syntax_nmt.multitext.grammars.grammar import Grammar, Sentence
from syntax_nmt.multitext.multitree import Multitree, format_links, format_multitree
from syntax_nmt.multitext.semirings import Derivation
from syntax_nmt.multitext.workers import EVERY_CORE, Workers
from syntax_nmt.trees.brackets import format_tree

logger = logging.getLogger(__name__)

_VALUES: dict[str, Callable[[Forest], object]] = {
    "boolean": lambda forest: str(forest.has_parse).lower(),
    "count": semirings.count,
    "inside": semirings.inside,
    "entropy": semirings.entropy,
}


@dataclass(frozen=True)
class Report:
    """What to write for each line."""

    semiring: str = "viterbi"
    output: str = "multitree"  # or "trees", or "links"
    scores: bool = False
    nbest: int | None = None

    def lines(
        self, number: int, forest: Forest, build: Callable[[Derivation], Multitree]
    ) -> list[str]:
        if self.semiring in _VALUES:
            return [str(_VALUES[self.semiring](forest))]
        if self.nbest:
            derivations = islice(semirings.k_best(forest), self.nbest)
            return [f"{number}\t{d.score}\t{self._format(build(d))}" for d in derivations]
        best = semirings.viterbi(forest)
        if best is None:
            return ["-inf\t" if self.scores else ""]
        return [f"{best.score}\t" * self.scores + self._format(build(best))]

    def _format(self, tree: Multitree) -> str:
        components = range(len(tree.label))
        if self.output == "trees":
            return "\t".join(format_tree(tree.project(component)) for component in components)
        if self.output == "links":
            return "\t".join(
                format_links(tree.links(*pair)) for pair in combinations(components, 2)
            )
        return format_multitree(tree)


def report_parses(
    grammar: Grammar,
    texts: Sequence[Sequence[Sentence]],
    report: Report = Report(),
    beam: Beam | None = None,
    brackets: Sequence[Brackets] | None = None,
    workers: Workers = EVERY_CORE,
) -> Iterator[str]:
    """The lines of output. Why a line has no parse, or no exact one, is logged."""
    parser = CorpusParser(grammar, texts, workers)

    def handle(line: int) -> tuple[list[str], str | None]:
        try:
            parse = parser.parse(line, beam, brackets[line] if brackets else None)
            lines = report.lines(line, parse.forest, partial(parser.multitree, parse))
        except TooLarge as error:
            return [] if report.nbest else [""], f"not parsed: {error}"
        except InputError as error:
            raise InputError(f"{grammar.name}, on line {line + 1} of the text: {error}") from None
        if not parse.forest.has_parse:
            return lines, f"no parse: {parser.explain(parse)}"
        if beam is None and not parse.is_exact:
            return lines, "too large for a quick exact search, so it was pruned. See --exact."
        return lines, None

    results = workers.map(handle, range(len(texts[0])), "parsing", batch=8)
    for number, (lines, note) in enumerate(results, start=1):
        if note:
            logger.warning("line %d: %s", number, note)
        yield from lines
