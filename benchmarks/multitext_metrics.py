"""Evaluation by parsing: speed, and agreement with experts beside BLEU, chrF and TER.

python -m benchmarks.multitext_metrics metric MQM_TSV [--model MODEL] [--parser NAME_OR_DIR]
python -m benchmarks.multitext_metrics exactness MQM_TSV
python -m benchmarks.multitext_metrics catalogue TREEBANK
"""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
import sacrebleu
from rapidfuzz.distance import Levenshtein
from scipy.stats import kendalltau

from benchmarks.multitext import dispatch, timed
from syntax_nmt.files import read_lines
from syntax_nmt.multitext.evaluation.alternations import ENGLISH, CatalogueMetric, read_alternations
from syntax_nmt.multitext.evaluation.edit_distance import (
    InversionEditMetric,
    inversion_distance,
    substitution_costs,
)
from syntax_nmt.multitext.evaluation.graded import GradedMetric
from syntax_nmt.multitext.evaluation.metric import tokenize
from syntax_nmt.multitext.evaluation.paraphrases import ParaphraseMetric
from syntax_nmt.multitext.grammars.estimation import as_multitree
from syntax_nmt.multitext.model import load_model
from syntax_nmt.text.normalize import normalize
from syntax_nmt.trees.brackets import read_trees
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.tree import Tree


def read_rows(mqm_tsv: str) -> list[dict[str, str]]:
    return list(csv.DictReader(read_lines(mqm_tsv), delimiter="\t", quoting=csv.QUOTE_NONE))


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


def metric(mqm_tsv: str, model: str | None = None, parser: str | None = None) -> None:
    """Agreement with the experts against ref-B, and speed."""
    rows = sorted(read_rows(mqm_tsv), key=lambda row: row["seg_id"])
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
    if parser:
        from syntax_nmt.parsing.parser import Parser as TreeParser

        lines = sorted({normalize(row["ref-B"]) for row in rows})
        trees = dict(zip(lines, TreeParser.load(parser).parse_lines(lines), strict=True))
        metrics["graded"] = GradedMetric(read_alternations(ENGLISH), trees).sentence_score
    scores = {}
    for name, score in metrics.items():
        scores[name], rate = timed(lambda pair, score=score: score(*pair), pairs)
        print(f"{name:12} {rate:9,.0f} sentences/s")
    agreement(scores, rows)
    if parser:
        print(f"alternations raise {np.greater(scores['graded'], scores['invEdit']).mean():.1%}")


def exactness(mqm_tsv: str) -> None:
    """How often the default beam is exact. Above 25 words, a very wide beam stands in for that."""
    outcomes = defaultdict(list)
    for row in read_rows(mqm_tsv)[::14]:
        costs = substitution_costs(tokenize(row["ref-B"]), tokenize(row["hypothesis"]))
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


if __name__ == "__main__":
    dispatch(metric, exactness, catalogue)
