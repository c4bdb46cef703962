"""The generalized parser's speed and quality, beside its peers where they are installed.

python -m benchmarks.multitext parsing TREEBANK
python -m benchmarks.multitext biparsing SRC TGT [--trees TREES] [--model MODEL]
python -m benchmarks.multitext alignment SRC TGT GOLD
python -m benchmarks.multitext corpus SRC TGT [--trees TREES]
python -m benchmarks.multitext translation MODEL DEV_SRC DEV_REF TEST_SRC TEST_REF [--trees TREES]
python -m benchmarks.multitext metric MQM_TSV [--model MODEL]
python -m benchmarks.multitext catalogue TREEBANK

Rates are per second of CPU time on one thread, with the kernels already compiled.
"""

import argparse
import csv
import importlib.util
import inspect
import math
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import nltk
import numpy as np
import sacrebleu
from rapidfuzz.distance import Levenshtein
from scipy.stats import kendalltau

from benchmarks.preprocessing import Cost
from syntax_nmt.files import read_lines
from syntax_nmt.multitext.alignment.aligner import Aligner
from syntax_nmt.multitext.alignment.biparser import DEFAULT_BEAM, biparse
from syntax_nmt.multitext.alignment.word_model import WordModel
from syntax_nmt.multitext.chart.records import Beam
from syntax_nmt.multitext.chart.search import Brackets
from syntax_nmt.multitext.evaluation.alternations import ENGLISH, CatalogueMetric, read_alternations
from syntax_nmt.multitext.evaluation.edit_distance import (
    InversionEditMetric,
    inversion_distance,
    substitution_costs,
)
from syntax_nmt.multitext.evaluation.metric import tokenize
from syntax_nmt.multitext.evaluation.paraphrases import ParaphraseMetric
from syntax_nmt.multitext.grammars.estimation import as_multitree, estimate_grammar
from syntax_nmt.multitext.grammars.grammar import Grammar, Sentence
from syntax_nmt.multitext.grammars.tables import NONE
from syntax_nmt.multitext.grammars.transduction import RULE_COUNT
from syntax_nmt.multitext.model import Model, load_model
from syntax_nmt.multitext.multitree import Link
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.semirings import best_score, expected_counts, viterbi
from syntax_nmt.multitext.texts import read_constituents, read_multitext
from syntax_nmt.multitext.trainer import Recipe
from syntax_nmt.multitext.translation.translator import Translator
from syntax_nmt.multitext.translation.tuning import tune
from syntax_nmt.multitext.workers import Workers
from syntax_nmt.text.normalize import normalize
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
    same = sum(
        nltk.Tree.fromstring(text) == nltk.Tree.convert(tree) and math.isclose(weight, tree.prob())
        for (text, weight), tree in zip(ours, theirs, strict=True)
    )
    print(
        f"{len(grammar.productions):,} productions; the same tree and probability for {same} of 5"
    )
    print(
        f"ours {1000 / our_rate:.1f} ms, NLTK {1 / their_rate:.1f} s: {our_rate / their_rate:.0f}x"
    )


def biparsing(source: str, target: str, trees: str | None = None, model: str | None = None) -> None:
    """Pairs of up to 40 words: the rate, and how many of 500 reach a very wide beam's score."""
    texts = read_multitext([source, target])
    constituents = trees and read_constituents(trees, source, texts[0])[:20_000]
    texts = [text[:20_000] for text in texts]
    lines = [n for n in range(len(texts[0])) if all(0 < len(t[n]) <= 40 for t in texts)][:3000]

    def report(name: str, run: Callable, score: Callable, beam: int) -> None:
        _, rate = timed(lambda n: run(n, Beam(beam)), lines)
        reached = [score(n, Beam(beam)) >= score(n, Beam(WIDE_BEAM)) - 1e-5 for n in lines[:500]]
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
            return parser.parse([loaded.prepare(text[n]) for text in texts], beam).forest

        report(
            "trained grammar, with inside-outside",
            lambda *task: expected_counts(forest(*task)),
            lambda *task: best_score(forest(*task)),
            Recipe.beam,
        )


def error_rate(found: Sequence[list[Link]], gold: Sequence[str]) -> float:
    """Och and Ney (2003). Gold links count from 1: i-j is sure, ipj possible."""
    hits = total = 0
    for links, line in zip(found, gold, strict=True):
        marked = {(int(i) - 1, int(j) - 1): k for i, k, j in re.findall(r"(\d+)([-p])(\d+)", line)}
        sure = {link for link, kind in marked.items() if kind == "-"}
        hits += len(sure & set(links)) + len(marked.keys() & set(links))
        total += len(links) + len(sure)
    return 100 * (1 - hits / total)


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
    marked = list(read_lines(gold))
    aligner = Aligner(*read_multitext([source, target]), workers=ONE_THREAD)
    systems = {
        "parser": [found.links for found in aligner],
        "word model alone": [aligner.word_model.links(n) for n in range(len(marked))],
    }
    if importlib.util.find_spec("eflomal"):
        systems["eflomal"] = eflomal_links(source, target)
    for name, links in systems.items():
        rest = error_rate(links[1::3] + links[2::3], marked[1::3] + marked[2::3])
        print(f"{name}: {error_rate(links, marked):.1f} on all, {rest:.1f} on the other two thirds")


def corpus(source: str, target: str, trees: str | None = None) -> None:
    """The align command on a whole corpus, on every core."""
    cost = Cost()
    cost.run(
        "syntax-nmt", "multitext", "align", source, target, *(["--trees", trees] if trees else [])
    )
    print(cost)


def word_for_word(model: Model) -> Callable[[Sentence], Sentence]:
    """Each word's likeliest terminal production, in the order of the source."""
    (reads, writes), (sources, targets) = model.tables.phrases, model.tables.vocabularies
    rows = np.flatnonzero((reads[:, 0] != NONE) & (reads[:, 1] == NONE) & (writes[:, 0] != NONE))
    rows = rows[np.argsort(model.tables.log_weights[RULE_COUNT + rows])]
    best = {sources.words[reads[row, 0]]: targets.decode(writes[row]) for row in rows}
    return lambda words: [said for word in words for said in best.get(word, [word])]


def translation(
    model: str, dev_src: str, dev_ref: str, test_src: str, test_ref: str, trees: str | None = None
) -> None:
    """Lower-cased BLEU and speed. The run without a language model is tuned anew."""
    loaded = load_model(model)
    dev = [list(map(loaded.prepare, text[::3])) for text in read_multitext([dev_src, dev_ref])]
    sources, references = read_multitext([test_src, test_ref])
    constituents = trees and read_constituents(trees, test_src, sources)
    sources = list(map(loaded.prepare, sources))

    plain = replace(loaded.scoring(0), language_model=None)
    weights = tune(plain, loaded.directions[0].weights, list(zip(*dev, strict=True)), ONE_THREAD)
    full, without, by_word = loaded.translator(), Translator(plain, weights), word_for_word(loaded)
    systems = {
        "word for word": lambda n: by_word(sources[n]),
        "no language model": lambda n: without.translate(sources[n])[0].words,
        "full": lambda n: full.translate(sources[n])[0].words,
    }
    if constituents:
        systems["full, under trees"] = lambda n: (
            full.translate(sources[n], 1, Brackets(constituents[n].phrases))[0].words
        )
    metric = sacrebleu.BLEU(lowercase=True, tokenize="none", force=True)
    for name, translate in systems.items():
        outputs, rate = timed(translate, range(len(sources)))
        bleu = metric.corpus_score([*map(" ".join, outputs)], [[*map(" ".join, references)]])
        print(f"{name}: {bleu.score:.1f} BLEU, {rate:,.0f} sentences/s")


def agreement(scores: dict[str, list[float]], rows: list[dict[str, str]]) -> None:
    """Kendall's tau-b over all outputs, and its mean within segments, with 95% intervals.

    A segment on which a metric ties all outputs counts as 0. Intervals resample the segments.
    """
    experts, segments = np.array([float(row["mqm"]) for row in rows]), defaultdict(list)
    for number, row in enumerate(rows):
        segments[row["seg_id"]].append(number)
    groups = [numbers for numbers in segments.values() if np.ptp(experts[numbers]) > 0]
    samples = np.random.default_rng(0).integers(len(groups), size=(2000, len(groups)))

    def interval(values: np.ndarray) -> str:
        low, high = np.percentile(values[samples].mean(axis=1), [2.5, 97.5])
        return f"{values.mean():+.3f} ({low:+.3f} to {high:+.3f})"

    within = {
        name: np.nan_to_num([kendalltau(np.array(x)[g], experts[g]).statistic for g in groups])
        for name, x in scores.items()
    }
    for name, taus in within.items():
        overall = kendalltau(scores[name], experts).statistic
        print(f"{name:12} {overall:.3f}  within {interval(taus)}", end="")
        print(f"  less chrF {interval(taus - within['chrF'])}")


def metric(mqm_tsv: str, model: str | None = None) -> None:
    """Agreement with the experts against ref-B, speed, and how often the beam is exact."""
    rows = list(csv.DictReader(read_lines(mqm_tsv), delimiter="\t", quoting=csv.QUOTE_NONE))
    pairs = [(row["hypothesis"], [row["ref-B"]]) for row in rows]
    bleu, chrf, ter = sacrebleu.BLEU(effective_order=True), sacrebleu.CHRF(), sacrebleu.TER()
    metrics = {
        "invEdit": InversionEditMetric().sentence_score,
        "BLEU": lambda *pair: bleu.sentence_score(*pair).score,
        "chrF": lambda *pair: chrf.sentence_score(*pair).score,
        "TER": lambda *pair: -ter.sentence_score(*pair).score,
        "Levenshtein": lambda out, refs: Levenshtein.normalized_similarity(
            *map(tokenize, [out, *refs])
        ),
        "length": lambda out, _: -len(tokenize(out)),
    }
    if model:
        metrics["paraphrase"] = ParaphraseMetric(load_model(model)).sentence_score
    scores = {}
    for name, score in metrics.items():
        scores[name], rate = timed(lambda pair, score=score: score(*pair), pairs)
        print(f"{name:12} {rate:9,.0f} sentences/s")
    agreement(scores, rows)

    # The exact search takes minutes on the longest pairs, so a very wide beam stands in there.
    outcomes = defaultdict(list)
    for output, (reference,) in pairs[::14]:
        costs = substitution_costs(tokenize(reference), tokenize(output))
        beam = None if max(costs.shape) <= 25 else 3000
        outcomes[beam].append(
            math.isclose(inversion_distance(costs), inversion_distance(costs, beam))
        )
    for beam, same in outcomes.items():
        print(f"{sum(same)} of {len(same)} distances are those of {beam or 'no'} beam")


def frontings(tree: Tree) -> Iterator[tuple[bool, str]]:
    """A clause with one PP of its verb phrase, or of a noun phrase there, moved to the front."""
    (clause, *others) = tree.children
    if others or clause.is_tag or [child.label for child in clause.children] != ["NP", "VP", "."]:
        return
    subject, predicate, _ = clause.children
    (tag,) = islice((n.label[0] for n in as_multitree(subject).nodes() if not n.children), 1)
    words, start = tree.leaves(), len(subject.leaves())
    if not words[0].istitle() or not all(map(str.isalpha, words[:1] + words[-2:-1])):
        return
    if not tag.startswith("NNP") and words[0] != "I":
        words[0] = words[0].lower()
    for child in predicate.children:
        end = start + len(child.leaves())
        moved = child.children[-1] if child.label == "NP" else child
        if isinstance(moved, Tree) and moved.label == "PP":
            phrase = " ".join(moved.leaves())
            rest = words[: end - len(moved.leaves())] + words[end:]
            yield moved is child, f"{phrase[0].upper()}{phrase[1:]}, {' '.join(rest)}"
        start = end


def catalogue(treebank: str) -> None:
    """The English catalogue on a treebank's sentences, with a PP fronted rightly or wrongly."""
    trees = {" ".join(tree.leaves()): tree for tree in map(clean, read_trees(treebank))}
    judge = CatalogueMetric(read_alternations(ENGLISH), {normalize(k): v for k, v in trees.items()})
    cases = [(text, *case) for text, tree in trees.items() for case in frontings(tree)]
    scores, rate = timed(lambda case: judge.sentence_score(case[2], case[:1]), cases)
    for is_right, origin in ((True, "verb"), (False, "noun")):
        own = [score for score, case in zip(scores, cases, strict=True) if case[1] == is_right]
        print(f"fronted from a {origin} phrase: {sum(own):.0f} of {len(own)} accepted")
    print(f"{rate:.0f} sentences/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for benchmark in (parsing, biparsing, alignment, corpus, translation, metric, catalogue):
        command = commands.add_parser(benchmark.__name__, help=benchmark.__doc__.splitlines()[0])
        command.set_defaults(benchmark=benchmark)
        for name, parameter in inspect.signature(benchmark).parameters.items():
            command.add_argument(f"--{name}" if parameter.default is None else name)
    arguments = vars(parser.parse_args())
    arguments.pop("benchmark")(**arguments)


if __name__ == "__main__":
    main()
