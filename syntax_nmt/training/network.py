"""The network of a run: deciding what fits the time, and training it by the clock."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.corpus.splits import SOURCE, TARGET
from syntax_nmt.files import atomic_file
from syntax_nmt.inference.folder import BY_NETWORK
from syntax_nmt.recipes import THIS_PLUGIN
from syntax_nmt.tasks.starting import LAST
from syntax_nmt.training import plan
from syntax_nmt.training.console import Console
from syntax_nmt.training.continuing import OldModel
from syntax_nmt.training.data import DataMaker
from syntax_nmt.training.fairseq_run import fairseq_train, seconds_trained
from syntax_nmt.training.forecast import Forecast
from syntax_nmt.training.grammar import BACK_TRANSLATED, read_pairs
from syntax_nmt.training.publishing import Publisher
from syntax_nmt.training.request import Request
from syntax_nmt.training.syntax import Parsing
from syntax_nmt.training.workspace import Workspace, as_typed

AVERAGED = 3
_PARSING_SHARE = 0.4  # of the time that is left
_BY_UPDATES = {"--total-num-update", "--save-interval-updates"}
_FOR_TREES = {"--tree-input", "--no-graph-attention"}
_ARCHITECTURE = {*_FOR_TREES, "--share-decoder-input-output-embed", "--word-table"}


@dataclass
class NetworkTrainer:
    request: Request
    workspace: Workspace
    console: Console
    maker: DataMaker
    publisher: Publisher
    forecast: Forecast
    parsing: Parsing | None
    old: OldModel | None  # if it has a network

    def train(self) -> None:
        """Offer each checkpoint to the publisher, and then the mean of the last ones."""
        state, workspace = self.workspace.state, self.workspace
        back_translated = read_pairs(workspace.grammar / BACK_TRANSLATED)
        self.forecast.add_pairs(back_translated)
        if state.parses is None and not self._decide():
            return
        parsing = self.parsing if state.parses else None
        if parsing:
            self.console.begin("Parsing")
        data = self.maker.complete(parsing, back_translated)
        parser = parsing.name if parsing and parsing.side == SOURCE else None
        self._add_states(data, parser)
        if not state.flags:
            state.flags = self._flags(data, parsing)
            if back_translated:
                state.facts["Back-translated pairs"] = f"{len(back_translated):,}"
        workspace.save()
        if self.old and BY_NETWORK not in state.best:
            self.old.write_checkpoint(self._start)
            self.publisher.offer_network(data, [self._start], parser, "old network")
        if not state.trained:
            self._run(data, parsing, parser)
        self.console.begin("Choosing the best system")
        if len(recent := self._recent()) > 1:
            self.publisher.offer_network(data, recent, parser, "averaged network")
        shutil.rmtree(workspace.recent, ignore_errors=True)
        self.publisher.offer_both()

    @property
    def _start(self) -> Path:
        return self.workspace.checkpoints / "old_model.pt"

    def _decide(self) -> bool:
        """Whether to parse, and whether there is time for a network at all."""
        state, left, parsing = self.workspace.state, self.workspace.left, self.parsing
        cost = self.forecast.parsing(parsing)
        needed = bool(self.old and self.old.content.reads_trees)
        if parsing and not needed and cost > _PARSING_SHARE * left:
            parsing = None
        seconds = left - self.forecast.parsing(parsing) - self.forecast.finishing(parsing)
        seconds -= self.forecast.aligning()
        least = plan.MIN_UPDATES * plan.SMALLEST_BATCH
        if seconds * self.forecast.speed.network_learns < least:
            state.facts["Network"] = "none, for lack of time"
            self.console.say("The time that is left is too short for a network. The grammar stays.")
            return False
        if self.parsing and not parsing:
            minutes = (self.workspace.spent + cost / _PARSING_SHARE) / 60
            self.console.say(
                f"Parsing would take {cost / 60:.1f} minutes, so the network learns without the "
                f"parser. With --minutes {1.2 * minutes + 0.5:.0f} it would fit."
            )
        state.parses = parsing is not None
        state.facts.pop("Network", None)
        return True

    def _add_states(self, data: Path, parser: str | None) -> None:
        if self.old is None:
            if parser:
                self.maker.add_states(data, parser, None)
        elif states := self.old.content.states:
            names = (states.name, None) if states.kind == "parser" else (None, states.name)
            self.maker.add_states(data, *names)

    def _flags(self, data: Path, parsing: Parsing | None) -> list[str]:
        seconds = max(self.workspace.left - self.forecast.finishing(parsing), 1)
        chosen = plan.Plan(self.forecast.tokens, seconds * self.forecast.speed.network_learns)
        reads_trees = bool(parsing and parsing.side == SOURCE)
        sides = [side for side in (SOURCE, TARGET) if self.maker.has_trees(data, side)]
        side = None if self.request.no_syntax or not sides else sides[0]
        if self.old:
            reads_trees = self.old.content.reads_trees
            flags = [*self.old.architecture(), "--lr", str(plan.CONTINUING_RATE)]
            flags += ["--finetune-from-model", str(self._start)]
        elif reads_trees:
            flags = [*chosen.shape_flags(), "--word-states"]
        else:
            flags = [*chosen.shape_flags(), "--graph-mode", "none"]
        flags += chosen.training_flags()
        flags += ["--exchange-trees", "none" if side is None else ("source", "target")[side]]
        flags += ["--lr-scheduler", "clock", "--distributed-world-size", "1"]
        flags += ["--source-lang", self.request.source_lang]
        flags += ["--target-lang", self.request.target_lang, "--log-format", "simple"]
        self._describe_syntax(parsing, side, reads_trees)
        unwanted = _ARCHITECTURE if self.old else set() if reads_trees else _FOR_TREES
        return plan.changed_recipe(flags, _BY_UPDATES | unwanted)

    def _describe_syntax(self, parsing: Parsing | None, side: int | None, reads: bool) -> None:
        facts = self.workspace.state.facts
        if parsing:
            facts["Parser"] = parsing.name
        if side is None:
            facts["Syntax"] = "none"
        elif reads:
            facts["Syntax"] = (
                "the network reads the source's trees, and the parser is in the folder"
            )
        else:
            language = self.request.languages[side]
            facts["Syntax"] = (
                f"the {language} trees varied the training pairs; translating needs none"
            )

    def _run(self, data: Path, parsing: Parsing | None, parser: str | None) -> None:
        workspace, last = self.workspace, self.workspace.checkpoints / LAST
        seconds = max(workspace.left - self.forecast.finishing(parsing), 1)
        hours = (seconds_trained(last) + seconds) / 3600
        arguments = [as_typed(data), *workspace.state.flags, "--stop-time-hours", f"{hours:.4g}"]
        arguments += ["--save-interval-minutes", f"{self.forecast.interval(seconds) / 60:.3g}"]
        arguments += ["--save-dir", as_typed(workspace.checkpoints)]
        if workspace.has_tensorboard:
            arguments += ["--tensorboard-logdir", as_typed(workspace.tensorboard)]
        command = workspace.state.facts["Command"] = shlex.join(["fairseq-train", *arguments])
        self.console.say(f"The network is trained by:\n{command}")
        self.console.begin("Training the network")

        def offer() -> None:
            self._keep(last)
            self.publisher.offer_network(data, [last], parser)

        fairseq_train([*arguments, *THIS_PLUGIN], offer)
        workspace.state.trained = True
        workspace.save()

    def _keep(self, checkpoint: Path) -> None:
        recent = self._recent()
        number = int(recent[-1].stem) + 1 if recent else 0
        self.workspace.recent.mkdir(exist_ok=True)
        with (
            checkpoint.open("rb") as source,
            atomic_file(self.workspace.recent / f"{number:06}.pt", "wb") as copy,
        ):
            shutil.copyfileobj(source, copy)
        for path in self._recent()[:-AVERAGED]:
            path.unlink()

    def _recent(self) -> list[Path]:
        return sorted(self.workspace.recent.glob("[0-9]*.pt"))
