"""Scoring systems against a reference and against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import check_parallel
from syntax_nmt.reports.statistics import groups
from syntax_nmt.reports.statistics.metrics import Metric, build_metrics
from syntax_nmt.reports.statistics.outputs import Text, Treatment
from syntax_nmt.reports.statistics.significance import Result, paired_test, run_scores

File = str | Path
Lines = Sequence[str]


@dataclass(frozen=True)
class Group:
    """Some of the sentences, and each system's headline score on them."""

    name: str
    sentences: int
    scores: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    """Everything that `syntax-nmt compare` reports. The first system and metric lead."""

    sentences: int
    resamples: int
    treatment: str
    signatures: dict[str, str]  # by metric
    systems: dict[str, dict[str, Result]]  # by system, then by metric
    breakdowns: dict[str, list[Group]]  # by "source length" and "tree depth"
    version: int = 1  # of this record as JSON


def compare(
    references: Sequence[File | Lines],
    systems: Mapping[str, Sequence[File | Lines]],
    *,
    source: File | None = None,
    trees: File | None = None,
    tokenizer: str | None = None,
    detokenize: str | None = None,
    parsing_metric: bool = False,
    resamples: int = 1000,
) -> Comparison:
    """Compare named systems, each a list of runs, with the first of them.

    A reference or a run is a file or a list of lines.
    """
    if resamples < 1:
        raise InputError("--resamples must be 1 or more.")
    first, *more = _texts(references, "reference")
    if not any(first.lines):
        raise InputError(f"{first.name} has no text. Give the reference translations.")
    outputs = [_texts(runs, f"{name}, run") for name, runs in systems.items()]
    others = [run for runs in outputs for run in runs]
    treatment = Treatment.choose(first, [*more, *others], tokenizer, detokenize)
    groupings = _groupings(source, trees, first)

    treated = [treatment.apply(text).lines for text in (first, *more)]
    hypotheses = [treatment.apply(run).lines for run in others]
    ends = np.cumsum([len(runs) for runs in outputs])
    metrics = build_metrics(treated, treatment.tokenizer, parsing_metric)
    results: dict[str, dict[str, Result]] = {name: {} for name in systems}
    breakdowns = {}
    for metric in metrics:
        statistics = np.split(metric.statistics(hypotheses), ends[:-1])
        tested = paired_test(metric.score, statistics, resamples)
        for name, result in zip(systems, tested, strict=True):
            results[name][metric.name] = result
        if metric is metrics[0]:
            named = dict(zip(systems, statistics, strict=True))
            breakdowns = {by: _break_down(metric, named, each) for by, each in groupings.items()}
    signatures = {metric.name: metric.signature for metric in metrics}
    return Comparison(
        len(first.lines), resamples, treatment.description, signatures, results, breakdowns
    )


def _texts(given: Sequence[File | Lines], name: str) -> list[Text]:
    if isinstance(given, str) or not given:
        raise InputError(f"{name} 1 is missing. Give a list of files, or a list of lists of lines.")
    return [
        Text.read(each) if isinstance(each, File) else Text.of(f"{name} {number}", each)
        for number, each in enumerate(given, start=1)
    ]


def _groupings(
    source: File | None, trees: File | None, reference: Text
) -> dict[str, groups.Groups]:
    if source is None:
        if trees is not None:
            raise InputError("--trees needs --source, the text that they are the trees of.")
        return {}
    text = Text.read(source)
    check_parallel([text.name, reference.name], [text.lines, reference.lines])
    groupings = {"source length": groups.by_length(text)}
    if trees is not None:
        groupings["tree depth"] = groups.by_depth(text, trees)
    return groupings


def _break_down(
    metric: Metric, systems: Mapping[str, np.ndarray], grouping: groups.Groups
) -> list[Group]:
    def score(runs: np.ndarray, members: np.ndarray) -> float:
        return float(np.mean(run_scores(metric.score, runs[:, members])))

    return [
        Group(name, len(members), {key: score(runs, members) for key, runs in systems.items()})
        for name, members in grouping.items()
    ]
