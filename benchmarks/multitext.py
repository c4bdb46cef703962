"""The generalized parser's speed and quality, beside its peers where they are installed.

python -m benchmarks.multitext parsing TREEBANK
python -m benchmarks.multitext source_model TRAIN_TREES DEV_TREES
python -m benchmarks.multitext biparsing SRC TGT [--trees TREES] [--model MODEL]
python -m benchmarks.multitext alignment SRC TGT GOLD
python -m benchmarks.multitext corpus SRC TGT [--trees TREES]
python -m benchmarks.multitext translation MODEL SRC REF [--trees TREES]

Rates are per second of CPU time on one thread, with the kernels already compiled.
"""

import argparse
import importlib.util
import inspect
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import nltk
import numpy as np

from benchmarks.measure import Cost
from syntax_nmt.files import read_lines
from syntax_nmt.multitext.alignment.aligner import Aligner
from syntax_nmt.multitext.alignment.biparser import DEFAULT_BEAM, biparse
from syntax_nmt.multitext.alignment.gold import Gold, error_rate, read_gold
from syntax_nmt.multitext.alignment.structure_model import StructureModel
from syntax_nmt.multitext.alignment.word_model import WordModel
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.chart.search import Brackets
from syntax_nmt.multitext.grammars.estimation import as_multitree, estimate_grammar
from syntax_nmt.multitext.grammars.grammar import Grammar, Sentence
from syntax_nmt.multitext.model import load_model
from syntax_nmt.multitext.multitree import Link
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import best_score, expected_counts, viterbi
from syntax_nmt.multitext.texts import read_constituents, read_multitext
from syntax_nmt.multitext.trainer import Recipe
from syntax_nmt.multitext.workers import Workers
from syntax_nmt.parsing.evalb import bracket_score
from syntax_nmt.parsing.spans import Bracketing
from syntax_nmt.reports.compare import compare
from syntax_nmt.trees.brackets import format_tree, read_trees
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.tree import Tree

ONE_THREAD = Workers(1)
WIDE_BEAM = 500


def timed(
    work: Callable[[Any], Any], tasks: Sequence[Any], warm: bool = True
) -> tuple[list, float]:
    """The results, and tasks per second."""
    if warm:
        work(tasks[0])
    start = time.process_time()
    results = list(map(work, tasks))
    return results, len(tasks) / (time.process_time() - start)


def as_nltk(grammar: Grammar) -> nltk.PCFG:
    productions = [
        nltk.ProbabilisticProduction(
            nltk.Nonterminal(p.label[0]),
            [x if isinstance(x, str) else nltk.Nonterminal(p.children[x][0]) for x in p.rows[0]],
            prob=p.weight,
        )
        for p in grammar.productions
    ]
    return nltk.PCFG(nltk.Nonterminal(grammar.start[0]), productions)


def parsing(treebank: str) -> None:
    """Five sentences of 15 words under the grammar of the first 2,900 trees, against NLTK."""
    trees = [clean(tree) for tree in islice(read_trees(treebank), 2900)]
    grammar = estimate_grammar(map(as_multitree, trees))
    sentences = [tree.leaves() for tree in trees if len(tree.leaves()) == 15][:5]
    parser, peer = Parser(grammar), nltk.ViterbiParser(as_nltk(grammar), max_time=None)

    def parse(words: Sentence) -> tuple[str, float]:
        best = viterbi(parser.parse([words]).forest)
        return format_tree(parser.multitree(best).project(0)), math.exp(best.score)

    ours, our_rate = timed(parse, sentences)
    theirs, their_rate = timed(lambda words: next(peer.parse(words)), sentences, warm=False)
    pairs = list(zip(ours, theirs, strict=True))
    weights = sum(math.isclose(weight, tree.prob()) for (_, weight), tree in pairs)
    same = sum(nltk.Tree.fromstring(text) == nltk.Tree.convert(tree) for (text, _), tree in pairs)
    print(f"{len(grammar.productions):,} productions; {weights} equal weights, {same} equal trees")
    ratio = our_rate / their_rate
    print(f"ours {1000 / our_rate:.1f} ms, NLTK {1 / their_rate:.1f} s: {ratio:.0f}x")


def source_model(train: str, dev: str) -> None:
    """The aligner's own parser, on every eighth sentence of up to 40 words."""
    model = StructureModel(read_trees(train))
    gold = [tree for tree in map(clean, read_trees(dev)) if len(tree.leaves()) <= 40][::8]
    parses, rate = timed(lambda tree: model.parse(tree.leaves()), gold)
    found = (
        best[0][0] if best else Tree("TOP", tuple(tree.leaves()))
        for best, tree in zip(parses, gold, strict=True)
    )
    score = bracket_score(map(Bracketing.from_tree, gold), map(Bracketing.from_tree, found))
    print(f"{score}; {parses.count([])} of {len(gold)} not parsed; {rate:.0f} sentences/s")


def biparsing(source: str, target: str, trees: str | None = None, model: str | None = None) -> None:
    """Pairs of up to 40 words: the rate, and how many of 300 reach a very wide beam's score."""
    texts = read_multitext([source, target])
    constituents = trees and read_constituents(trees, source, texts[0])[:20_000]
    texts = [text[:20_000] for text in texts]
    lines = [n for n in range(len(texts[0])) if all(0 < len(t[n]) <= 40 for t in texts)][:3000]

    def report(name: str, run: Callable, score: Callable, beam: int) -> None:
        _, rate = timed(lambda n: run(n, Beam(beam)), lines)
        reached = [score(n, Beam(beam)) >= score(n, Beam(WIDE_BEAM)) - 1e-5 for n in lines[:300]]
        print(f"{name}, beam {beam}: {rate:,.0f} pairs/s, {np.mean(reached):.1%} reach {WIDE_BEAM}")

    words = WordModel(*texts, ONE_THREAD)
    for name, given in {"aligner": None, "aligner under trees": constituents}.items():

        def align(n: int, beam: Beam, given: Any = given) -> float:
            brackets = given and Brackets(given[n].phrases)
            return biparse(words.link_probabilities(n), beam, brackets).score

        if given or name == "aligner":
            report(name, align, align, DEFAULT_BEAM)
    if model:
        loaded = load_model(model)
        parser = Parser(loaded.tables)

        def forest(n: int, beam: Beam) -> Any:
            return parser.parse(
                [loaded.prepare(texts[side][n], side) for side in (0, 1)], beam
            ).forest

        report(
            "trained grammar, with inside-outside",
            lambda *task: expected_counts(forest(*task)),
            lambda *task: best_score(forest(*task)),
            Recipe.beam,
        )


def eflomal_links(source: str, target: str) -> list[list[Link]]:
    """The links that both of its directions find."""
    import eflomal

    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/forward", f"{folder}/reverse"]
        texts = (list(read_lines(path)) for path in (source, target))
        eflomal.Aligner().align(*texts, links_filename_fwd=paths[0], links_filename_rev=paths[1])
        lines = zip(*(Path(path).read_text().splitlines() for path in paths), strict=True)
        agreed = [set(forward.split()) & set(reverse.split()) for forward, reverse in lines]
    return [[tuple(map(int, link.split("-"))) for link in links] for links in agreed]


def alignment(source: str, target: str, gold: str) -> None:
    """Alignment error rate, trained on these pairs alone. Settings were chosen on every third."""
    texts = read_multitext([source, target])
    marked, found = read_gold(gold, texts), list(Aligner(*texts, workers=ONE_THREAD))
    systems = {
        "align": [own.links for own in found],
        "its multitrees": [own.parse.links() if own.parse else own.links for own in found],
    }
    if importlib.util.find_spec("eflomal"):
        systems["eflomal"] = eflomal_links(source, target)
    for name, links in systems.items():
        counts = np.array(list(map(Gold.compare, marked, links)))
        whole, rest = error_rate(counts.sum(0)), error_rate(counts.sum(0) - counts[::3].sum(0))
        print(f"{name}: {whole:.2f} on all, {rest:.2f} on the other two thirds")


def corpus(source: str, target: str, trees: str | None = None) -> None:
    """The align command on a whole corpus, on every core."""
    cost = Cost()
    cost.run(
        "syntax-nmt", "multitext", "align", source, target, *(["--trees", trees] if trees else [])
    )
    print(cost)


def translation(model: str, source: str, reference: str, trees: str | None = None) -> None:
    """Lower-cased BLEU and speed. With trees, also the test of their gain."""
    translator = load_model(model, [0]).translator()
    sources, references = read_multitext([source, reference])
    readings: dict[str, Any] = {"without trees": [None] * len(sources)}
    if trees:
        readings["with trees"] = read_constituents(trees, source, sources)
    systems = {}
    for name, given in readings.items():
        tasks = list(zip(sources, given, strict=True))
        found, rate = timed(lambda task: translator.translate(task[0], 1, task[1]), tasks)
        systems[name] = [[" ".join(best[0].words) if best else "" for best in found]]
        print(f"{name}: {rate:,.0f} sentences/s")
    compared = compare([list(map(" ".join, references))], systems, tokenizer="none")
    for name, results in compared.systems.items():
        bleu, chrf = results["BLEU-lc"], results["chrF"]
        print(f"{name}: BLEU {bleu.score:.2f}, p = {bleu.p_value}; chrF {chrf.score:.2f}")


def dispatch(*benchmarks: Callable[..., None]) -> None:
    """Run the one that the command line names. Its parameters are the arguments."""
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)
    for benchmark in benchmarks:
        command = commands.add_parser(benchmark.__name__, help=benchmark.__doc__.splitlines()[0])
        command.set_defaults(benchmark=benchmark)
        for name, parameter in inspect.signature(benchmark).parameters.items():
            command.add_argument(f"--{name}" if parameter.default is None else name)
    arguments = vars(parser.parse_args())
    arguments.pop("benchmark")(**arguments)


if __name__ == "__main__":
    dispatch(parsing, source_model, biparsing, alignment, corpus, translation)
