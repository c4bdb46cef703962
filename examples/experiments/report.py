"""From finished runs to one record of a corpus, and from records to a table and figures."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from examples.experiments.runs import RECORD, Corpus
from examples.experiments.systems import BEST_AGGREGATORS, LAYERS, SYSTEMS, with_layers
from syntax_nmt.reports.compare import compare

Record = dict[str, Any]
RESAMPLES = 10_000
CHARTED = {"none": "No syntax", "control": "Control: flat trees, any spans", "syntax": "Syntax"}


def baselines(name: str) -> list[str]:
    """What a system is tested against: no syntax, and its control."""
    recipe = SYSTEMS[name].recipe
    names = ["none", "control"] if recipe == "recommended" else [f"{recipe}-none", f"{recipe}-flat"]
    if name == "states":
        return ["states-none", "syntax"]
    if name == "syntax":
        return [*names, "no-table"]
    return names[: names.index(name)] if name in names else names


def summarise(corpus: Corpus, out: Path) -> Record:
    """The scores and two-sided tests of all the finished runs under `out`."""
    found = {
        name: sorted(path.parent for path in out.glob(f"{name}/*/{RECORD}")) for name in SYSTEMS
    }
    runs = {name: folders for name, folders in found.items() if folders}

    def compared(split: str, *names: str, resamples: int = 1) -> Any:
        outputs = {name: [folder / f"{split}.txt" for folder in runs[name]] for name in names}
        reference = [corpus.references[split]]
        return compare(reference, outputs, tokenizer=corpus.tokenizer, resamples=resamples)

    scored = {split: compared(split, *runs) for split in corpus.references}
    systems: Record = {}
    for name, folders in runs.items():
        own = systems[name] = {"runs": [json.loads((f / RECORD).read_bytes()) for f in folders]}
        for split, comparison in scored.items():
            results = comparison.systems[name].items()
            own[split] = {key: [round(score, 2) for score in each.runs] for key, each in results}
        own["over"] = {}
        for other in filter(runs.__contains__, baselines(name)):
            result = compared("test", other, name, resamples=RESAMPLES).systems[name][corpus.metric]
            own["over"][other] = {key: asdict(result)[key] for key in ("gain", "p_value", "covers")}
    return {"metric": corpus.metric, "signatures": scored["test"].signatures, "systems": systems}


def _mean(scores: list[float]) -> float:
    return sum(scores) / len(scores)


def table(record: Record) -> str:
    lines = ["| System | Development | Test | Test, each seed | chrF | Gain on the test set |"]
    lines.append("|---|--:|--:|---|--:|---|")
    for name, own in record["systems"].items():
        valid, test = (own[split][record["metric"]] for split in ("valid", "test"))
        gains = [
            f"{each['gain']:+.2f} over `{other}` (p = {each['p_value']:.2g})"
            for other, each in own["over"].items()
        ]
        cells = [f"`{name}`", f"{_mean(valid):.2f}", f"{_mean(test):.2f}"]
        cells += [", ".join(f"{score:.2f}" for score in test), f"{_mean(own['test']['chrF']):.2f}"]
        lines.append(f"| {' | '.join(cells)} | {'; '.join(gains)} |")
    return "\n".join(lines)


def _test_scores(record: Record, name: str) -> list[float]:
    own = record["systems"].get(name)
    return own["test"][record["metric"]] if own else [float("nan")]


def _axes(height: float) -> Any:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams["svg.fonttype"] = "none"
    axes = Figure(figsize=(7, height), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def draw_gains(records: Mapping[str, Record], path: Path) -> None:
    """For each corpus, a bar for the mean of each system and a dot for each seed."""
    axes = _axes(0.9 + len(records))
    for place, (name, colour) in enumerate(
        zip(CHARTED, ("#c4c4c4", "#8fa9c4", "#e08a3c"), strict=True)
    ):
        rows = [row + 0.27 * (place - 1) for row in range(len(records))]
        scores = [_test_scores(record, name) for record in records.values()]
        bars = axes.barh(rows, [*map(_mean, scores)], 0.25, color=colour, label=CHARTED[name])
        axes.bar_label(bars, fmt="%.1f", padding=14)
        for row, seeds in zip(rows, scores, strict=True):
            axes.plot(seeds, [row] * len(seeds), "k.", markersize=3)
    axes.set(yticks=range(len(records)), yticklabels=list(records), xlabel="BLEU on the test set")
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.figure.legend(loc="outside upper center", ncols=len(CHARTED), frameon=False)
    axes.figure.savefig(path)


def draw_layers(record: Record, path: Path) -> None:
    """The paper's Figure 3. A point that was not run is left out."""
    axes = _axes(3.5)
    for recipe, aggregator in BEST_AGGREGATORS.items():
        scores = [_mean(_test_scores(record, with_layers(recipe, layers))) for layers in LAYERS]
        axes.plot(LAYERS, scores, "o-", label=f"{recipe}, {aggregator}")
    axes.set(xlabel="Graph layers", ylabel="BLEU on the test set", xticks=LAYERS)
    axes.legend(frameon=False)
    axes.figure.savefig(path)
