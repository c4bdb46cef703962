"""One run, phase by phase. A phase that an earlier run completed is passed over."""

import json
import logging
import math
from dataclasses import replace
from pathlib import Path

from syntax_nmt.corpus.splits import SOURCE
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_directory, atomic_file
from syntax_nmt.inference import folder
from syntax_nmt.inference.confidence import Calibration
from syntax_nmt.inference.translator import Translator
from syntax_nmt.protection.glossary import Glossary
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training import grammar
from syntax_nmt.training.card import CARD, SYSTEMS, write_card
from syntax_nmt.training.console import Console
from syntax_nmt.training.continuing import OldModel
from syntax_nmt.training.data import DataMaker
from syntax_nmt.training.forecast import Forecast
from syntax_nmt.training.judging import Judge, Scorer
from syntax_nmt.training.material import Material, digest_of, read_material
from syntax_nmt.training.network import NetworkTrainer
from syntax_nmt.training.publishing import Publisher
from syntax_nmt.training.request import Request
from syntax_nmt.training.speed import Speed
from syntax_nmt.training.syntax import Parsing, find_parser, try_parser
from syntax_nmt.training.workspace import SUMMARY, Point, State, Workspace, as_typed, earlier_state

logger = logging.getLogger(__name__)

_STARTING_SECONDS = 8
_READ_A_SECOND = 150_000  # words, twice over
_LINES_AT_ONCE = 2000


def train(request: Request, started: float) -> State:
    """Leave the best translator that the time allows in `request.output`.

    `started` is when the time began to count, by `time.monotonic`.
    """
    earlier = earlier_state(request.output)
    material = read_material(request)
    old = OldModel.open(request.old_model, request) if request.old_model else None
    glossary = Glossary.given(request.glossary, request.old_model or request.output)
    parser = request.parser and str(Path(request.parser).resolve().name)
    settings = [*request.languages, request.tokenized, request.no_syntax, parser, bool(old)]
    inputs = json.dumps([material.digest, *settings])
    if earlier and not earlier.chosen and earlier.inputs != inputs:
        earlier = None
    state = earlier or State(inputs)
    if state.inputs != inputs:
        raise InputError(
            f"{request.output} already exists, and was trained on other text or with other "
            "options. Choose another name, or remove it."
        )
    asked = [request.minutes, digest_of(material.test), len(glossary.entries)]
    if state.finished:
        if state.asked != asked:
            raise InputError(
                f"{request.output} already exists, and its training has ended. To train it "
                "further, name it with --from and choose another -o."
            )
        logger.info("%s is already trained, and stays as it is.", request.output)
        return state
    state.asked = asked
    workspace = Workspace(request.output, state, request.minutes, started)
    material = old.fair(material) if old else material
    if not state.chosen:
        _check_budget(request, material)
    parsing = _parser(request, material, old, state)
    workspace.check_room(_room(material, parsing, bool(state.chosen)))
    with workspace.opened(afresh=not earlier):
        console = Console(workspace)
        try:
            with console.shown():
                _Run(request, material, workspace, console, parsing, old).go(glossary)
        except (KeyboardInterrupt, SystemExit):
            _report_stop(request, workspace)
            raise
    return state


def _check_budget(request: Request, material: Material) -> None:
    """At a fixed speed, so that a command is refused always or never."""
    speed, words = Speed(), sum(material.words)
    seconds = _STARTING_SECONDS + words / _READ_A_SECOND
    seconds += grammar.least_seconds(material, speed)
    seconds += Forecast(material, speed).grammar_finishing()
    if not 60 * request.minutes >= seconds:
        raise InputError(
            f"--minutes {request.minutes:g} is too short to train on this corpus. Give at least "
            f"{math.ceil(seconds / 6) / 10:g}; the default of 60 gives a better translator."
        )


def _parser(
    request: Request, material: Material, old: OldModel | None, state: State
) -> Parsing | None:
    if state.parses is False:
        return None
    if old and old.content.reads_trees:
        return try_parser(request.parser or str(old.parser), request, material)
    if old and old.content.model and not request.parser:
        return None
    return find_parser(request, material)


def _room(material: Material, parsing: Parsing | None, resumed: bool) -> float:
    """Bytes, for checkpoints, two grammars, the word states and two copies of the parser."""
    needed = 500e6 + 2 * min(2700 * sum(material.words), 300e6)
    if parsing and parsing.side == SOURCE:
        parser = sum(path.stat().st_size for path in parsing.folder.iterdir())
        needed += 2 * parser + 700 * material.words[SOURCE]
    return 200e6 if resumed else needed


def _report_stop(request: Request, workspace: Workspace) -> None:
    state = workspace.state
    if state.chosen and (request.output / SUMMARY).exists():
        write_card(request.output, request, state)
        logger.warning(
            "Stopped. %s holds the best translator so far, with development BLEU %.1f. "
            "Run the same command to go on.",
            request.output,
            state.best[state.chosen].bleu,
        )
    else:
        logger.warning("Stopped before there was a translator. Run the same command to go on.")


class _Run:
    def __init__(
        self,
        request: Request,
        material: Material,
        workspace: Workspace,
        console: Console,
        parsing: Parsing | None,
        old: OldModel | None,
    ) -> None:
        self.request, self.material, self.workspace = request, material, workspace
        self.console, self.parsing, self.old = console, parsing, old
        self.state = workspace.state

    def go(self, glossary: Glossary) -> None:
        request, workspace = self.request, self.workspace
        self._introduce()
        maker = DataMaker(request, self.material, workspace)
        for summary in maker.preprocess()[:1]:
            if summary.dropped:
                self.console.say("\n".join(str(summary).split("\n  ")[: 1 + len(summary.dropped)]))
        pipeline = Pipeline.load(workspace.data)
        # An old model's treatment may have shown that the text is tokenised.
        request = self.request = replace(request, tokenized=not pipeline.raw)
        forecast = Forecast(self.material, Speed.measure(), maker.tokens())
        logger.info("%s", forecast.speed)
        judge = Judge(self.material.judging, pipeline, request.tokenized)
        self.state.facts["BLEU"] = judge.scorer.bleu.signature
        publisher = Publisher(workspace, judge, self.console)
        # With the old pairs at hand, the new grammar has all that the old one had.
        old_grammar = self.old.content.grammar if self.old and not self.old.pairs else None
        if not workspace.grammar.exists():
            self._learn_grammar(pipeline, forecast)
        if not (request.output / SUMMARY).exists():
            publisher.offer_grammars([workspace.grammar, *filter(None, [old_grammar])], glossary)
        elif request.glossary:
            glossary.save(request.output)
        old = self.old if self.old and self.old.content.model else None
        parts = workspace, self.console, maker, publisher, forecast
        if folder.BOTH not in self.state.best:
            NetworkTrainer(request, *parts, self.parsing, old).train()
        self._try_folder()
        self.state.seconds, self.state.finished = workspace.spent, True
        write_card(request.output, request, self.state)
        workspace.save()
        self.console.say(
            f"{request.output} translates with {SYSTEMS[str(self.state.chosen)]}. "
            f"Its model card is {request.output / CARD}."
        )

    def _introduce(self) -> None:
        request, material, facts = self.request, self.material, self.state.facts
        origin = request.valid or "the corpus"
        facts["Training pairs"] = f"{len(material.training):,} from {material.corpus}"
        facts["Development pairs"] = f"{len(material.judging):,} from {origin}"
        if request.test:
            facts["Test pairs"] = f"{len(material.test):,} from {request.test}"
        if request.monolingual:
            facts["Monolingual lines"] = f"{len(material.monolingual):,} from {request.monolingual}"
        if request.old_model:
            facts["Continued from"] = str(request.old_model)
        if self.state.chosen:
            self.console.say(f"Going on with {request.output} where it was stopped.")
            return
        self.console.say(
            f"{len(material.training):,} pairs to learn from, and {len(material.judging):,} from "
            f"{origin} to score on. The first:\n{material.training[0].show(request.languages)}"
        )
        self.console.say(f"The details go to {as_typed(self.workspace.log)}.")
        if not (self.parsing or request.no_syntax or any(material.corpus.trees) or self.old):
            self.console.say(
                f"There are no trees and no parser for {request.source_lang} or "
                f"{request.target_lang}, so training goes without syntax."
            )
        self.console.begin("Preparing the data")

    def _learn_grammar(self, pipeline: Pipeline, forecast: Forecast) -> None:
        self.console.begin("Learning the grammar")
        grammar.compile_kernels()
        logger.info("The kernels are compiled")
        material = self.material
        pairs = [*material.training, *(self.old.pairs_beside(material) if self.old else ())]
        seconds = max(self.workspace.left - forecast.grammar_finishing(), 0)
        plan = grammar.GrammarPlan.fitting(pairs, material, seconds, forecast.speed)
        self.state.facts["Grammar"] = f"learnt from {len(plan.pairs):,} of {len(pairs):,} pairs"
        if len(plan.pairs) < len(pairs):
            self.console.say(f"It takes an even sample of {len(plan.pairs):,} pairs.")
        self.workspace.save()
        with atomic_directory(self.workspace.grammar) as staging:
            grammar.learn_grammar(plan, pipeline, staging)
        self.workspace.save()

    def _try_folder(self) -> None:
        """As `syntax-nmt translate` would: for its confidences, and for the test score."""
        output, tokenized, test = self.request.output, self.request.tokenized, self.material.test
        self.console.begin("Translating the test set" if test else "Trying the translator")
        translator = Translator.load(output, tokenized=tokenized, detokenize=not tokenized)
        sources, references, *_ = zip(*self.material.judging, strict=True)
        found = translator.translate_lines(sources)
        logger.info("From the folder: %s", Scorer(references, tokenized)([x.text for x in found]))
        Calibration.fit(found, references).save(output)
        if not test:
            return
        texts = []
        for start in range(0, len(test), _LINES_AT_ONCE):
            lines = [pair.source for pair in test[start : start + _LINES_AT_ONCE]]
            texts += [each.text for each in translator.translate_lines(lines)]
        with atomic_file(self.workspace.folder / f"test.{self.request.target_lang}") as stream:
            print(*texts, sep="\n", file=stream)
        scores = Scorer([pair.target for pair in test], tokenized)(texts)
        self.state.test = Point(self.workspace.spent / 60, str(self.state.chosen), *scores)
