"""Keeping the best system so far in the output folder, which can be used at any moment."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from syntax_nmt.files import atomic_directory
from syntax_nmt.inference import folder
from syntax_nmt.inference.export import export
from syntax_nmt.inference.folder import BOTH, BY_GRAMMAR, BY_NETWORK, Choice
from syntax_nmt.protection.glossary import Glossary
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training.console import Console
from syntax_nmt.training.judging import Judge, Verdict
from syntax_nmt.training.workspace import SUMMARY, Point, Workspace

_SAMPLE_LETTERS = 60
_MARGIN = 5.0  # of BLEU, over the root of the number of lines


class Publisher:
    """The folder gets its grammar first, all at once. Later files replace earlier ones singly."""

    def __init__(self, workspace: Workspace, judge: Judge, console: Console) -> None:
        self._workspace, self._judge, self._console = workspace, judge, console
        self._state, self._output = workspace.state, workspace.output
        by_length = sorted(
            range(len(judge.pairs)),
            key=lambda at: abs(len(judge.pairs[at].source) - _SAMPLE_LETTERS),
        )
        self._samples = by_length[:3]

    def offer_grammars(self, directories: Sequence[Path], glossary: Glossary) -> None:
        """Begin the folder with the best of these."""
        verdicts = {each: self._judge.grammar(each) for each in directories}
        best = max(verdicts, key=lambda each: sum(verdicts[each].scores))
        self._state.points.clear()
        self._note(BY_GRAMMAR, verdicts[best])
        self._state.best[BY_GRAMMAR], self._state.chosen = self._state.points[-1], BY_GRAMMAR
        if best != directories[0]:
            self._state.facts["Grammar"] = f"that of {best}, which beat the new one"
        self._workspace.save()
        data = self._workspace.data
        with atomic_directory(self._output) as staging:
            folder.save_grammar(staging, best, Pipeline.load(data), data)
            self._state.save(staging / SUMMARY)
            if glossary.entries:
                glossary.save(staging)

    def offer_network(
        self, data: Path, checkpoints: Sequence[Path], parser: str | None, label: str = BY_NETWORK
    ) -> None:
        """Several checkpoints are averaged."""
        exported = self._workspace.empty_scratch() / "model"
        export(data, checkpoints, exported, parser)
        verdict, penalty = self._judge.network(folder.load(exported))
        point, state = self._note(label, verdict), self._state
        if point.beats(state.best.get(BY_NETWORK)):
            state.best[BY_NETWORK] = point
            state.chosen = BY_NETWORK if self._beats_grammar(point) else BY_GRAMMAR
            folder.adopt_network(self._output, exported, Choice(state.chosen, penalty))
        shutil.rmtree(exported)
        self._workspace.save()

    def offer_both(self) -> None:
        content, state = folder.load(self._output, every_part=True), self._state
        verdict, weights = self._judge.both(content)
        point = state.best[BOTH] = self._note(BOTH, verdict)
        if self._beats_grammar(point) and point.beats(state.best[BY_NETWORK]):
            state.chosen = BOTH
            folder.choose(self._output, replace(content.choice, system=BOTH, weights=weights))
        self._workspace.save()

    def _beats_grammar(self, point: Point) -> bool:
        """On a few lines a worse system often wins by luck."""
        return point.beats(self._state.best[BY_GRAMMAR], _MARGIN / len(self._judge.pairs) ** 0.5)

    def _note(self, system: str, verdict: Verdict) -> Point:
        """The first and the last scores come with three samples, and those between with one."""
        point = Point(self._workspace.spent / 60, system, *verdict.scores)
        self._state.points.append(point)
        if self._workspace.has_tensorboard:
            _to_tensorboard(point, self._workspace.tensorboard / system)
        lines = [f"{system}: development BLEU {point.bleu:.1f}, chrF {point.chrf:.1f}"]
        for at in self._samples:
            if system in (BY_GRAMMAR, BOTH):
                pair = self._judge.pairs[at]
                lines += [f"source  {normalize(pair.source)}", f"wanted  {normalize(pair.target)}"]
            elif at != self._samples[0]:
                continue
            lines.append(f"got     {verdict.texts[at]}")
        self._console.say("\n".join(f"{line:.200}" for line in lines))
        return point


def _to_tensorboard(point: Point, directory: Path) -> None:
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(directory)) as writer:
        for name, score in (("BLEU", point.bleu), ("chrF", point.chrf)):
            writer.add_scalar(f"development {name} by the second", score, round(60 * point.minutes))
