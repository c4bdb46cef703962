"""A comparison as Markdown tables that also line up in a terminal."""

from collections.abc import Sequence

from syntax_nmt.reports.compare import Comparison, Group
from syntax_nmt.reports.statistics.significance import Result

SIGNIFICANT = 0.05
CHANCES = {
    "sentences": "p covers the choice of test sentences, but not the luck of training: for that, "
    "give each system three or more runs.",
    "sentences and seeds": "p covers both the choice of test sentences and the luck of training, "
    "as the spread of the runs shows it.",
}


def format_comparison(comparison: Comparison) -> str:
    """One table for each metric and each breakdown, then how the figures were made."""
    headline = next(iter(comparison.signatures))
    parts = [_metric_table(comparison, metric) for metric in comparison.signatures]
    parts += [
        _breakdown_table(f"{headline} by {by}", groups)
        for by, groups in comparison.breakdowns.items()
    ]
    return "\n\n".join([*parts, "\n".join(f"- {note}" for note in _notes(comparison))])


def _metric_table(comparison: Comparison, metric: str) -> str:
    rows = [[metric, "score", "95% CI", "runs", "sd", "gain", "p", "significant"]]
    rows += [[name, *_cells(results[metric])] for name, results in comparison.systems.items()]
    return _table(rows)


def _cells(result: Result) -> list[str]:
    spread = "" if result.spread is None else f"{result.spread:.2f}"
    cells = [f"{result.score:.2f}", f"±{result.interval:.2f}", str(len(result.runs)), spread]
    if result.p_value is None:
        return [*cells, "", "", ""]
    verdict = "yes" if result.p_value < SIGNIFICANT else "no"
    return [*cells, f"{result.gain:+.2f}", f"{result.p_value:.3f}", verdict]


def _breakdown_table(title: str, groups: Sequence[Group]) -> str:
    baseline, *others = groups[0].scores
    rows = [[title, "sentences", baseline, *others]]
    for group in groups:
        base = group.scores[baseline]
        cells = [f"{group.scores[name]:.2f} ({group.scores[name] - base:+.2f})" for name in others]
        rows.append([group.name, str(group.sentences), f"{base:.2f}", *cells])
    return _table(rows)


def _notes(comparison: Comparison) -> list[str]:
    notes = [
        f"{comparison.sentences:,} sentences. Two-sided paired randomisation test, "
        f"{comparison.resamples:,} resamples; significant means p < {SIGNIFICANT}.",
    ]
    headline = next(iter(comparison.signatures))
    for chance, note in CHANCES.items():
        if names := [n for n, own in comparison.systems.items() if own[headline].covers == chance]:
            notes.append(f"For {', '.join(names)}, {note}")
    notes.append(comparison.treatment)
    return notes + [f"{name}: {signature}" for name, signature in comparison.signatures.items()]


def _table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header, and the first column is set left."""
    rows = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    first, *widths = (max(2, *map(len, column)) for column in zip(*rows, strict=True))
    lines = [[row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows]
    lines.insert(1, ["-" * first, *(":".rjust(width, "-") for width in widths)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
