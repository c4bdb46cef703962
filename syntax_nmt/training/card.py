"""The model card, and the learning curve that it shows."""

from pathlib import Path

from syntax_nmt.files import atomic_file
from syntax_nmt.inference.folder import BOTH, BY_GRAMMAR, BY_NETWORK
from syntax_nmt.training.request import Request
from syntax_nmt.training.workspace import SUMMARY, State
from syntax_nmt.version import VERSION

CARD, CURVE = "README.md", "learning-curve.png"
SYSTEMS = {
    BY_GRAMMAR: "the grammar (translation by parsing)",
    BY_NETWORK: "the network",
    BOTH: "the network and the grammar together",
}


def score_rows(state: State) -> list[tuple[str, str, str]]:
    rows = [
        (f"Development: {name}{' (chosen)' * (name == state.chosen)}", point)
        for name, point in state.best.items()
    ]
    rows += [("Test", state.test)] if state.test else []
    return [(label, f"{point.bleu:.1f}", f"{point.chrf:.1f}") for label, point in rows]


def write_card(folder: Path, request: Request, state: State) -> None:
    assert state.chosen is not None
    facts = dict(state.facts)
    command = facts.pop("Command", None)
    minutes = f"{state.seconds / 60:.1f} of {request.minutes:g} minutes"
    ending = "" if state.finished else ", and was stopped"
    lines = [
        f"# A translator from {request.source_lang} to {request.target_lang}",
        "",
        f"syntax-nmt {VERSION} trained it in {minutes}{ending}.",
        f"It translates with {SYSTEMS[state.chosen]}.",
        "",
        "    syntax-nmt translate --model THIS_FOLDER letter.txt",
        "",
        "## Scores",
        "",
        "| | BLEU | chrF |",
        "|---|--:|--:|",
        *(f"| {' | '.join(row)} |" for row in score_rows(state)),
        "",
        "The choices were made on the development pairs, so those scores are a little high. Text",
        "that is unlike the training pairs will be translated less well.",
        "",
        f"![Development scores by the minute]({CURVE})",
        "",
        "## Data and settings",
        "",
        *(f"    {name}: {' '.join(value.split())}" for name, value in facts.items()),
        *(["", "The network was trained by:", "", f"    {command}"] if command else []),
    ]
    _draw_curve(state, folder / CURVE)
    with atomic_file(folder / CARD) as stream:
        print(*lines, sep="\n", file=stream)
    state.save(folder / SUMMARY)


def _draw_curve(state: State, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    curve = [point for point in state.points if point.system in (BY_NETWORK, "old network")]
    for axes, title, name in zip(
        figure.subplots(1, 2), ("BLEU", "chrF"), ("bleu", "chrf"), strict=True
    ):
        grammar = state.best[BY_GRAMMAR]
        span = [grammar.minutes, state.seconds / 60]
        axes.plot(span, [getattr(grammar, name)] * 2, "C1o--", markevery=[0], label=BY_GRAMMAR)
        if curve:
            scores = [getattr(point, name) for point in curve]
            axes.plot([point.minutes for point in curve], scores, "C0o-", label=BY_NETWORK)
        if both := state.best.get(BOTH):
            axes.plot(both.minutes, getattr(both, name), "C2*", markersize=12, label=BOTH)
        axes.set(
            title=f"Development {title}",
            xlabel="minutes",
            xlim=(0, None),
            ylim=(0, 1.1 * axes.get_ylim()[1]),
        )
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with atomic_file(path, "wb") as stream:
        figure.savefig(stream, format="png", dpi=110)
