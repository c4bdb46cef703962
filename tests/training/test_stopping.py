import importlib
import os
import signal
from pathlib import Path

import pytest

from syntax_nmt import Translator
from syntax_nmt.training.workspace import SUMMARY, State
from tests.commands import PROCESSES
from tests.training.runs import raw_pairs, shorten, train, write_table

# The call at which each run dies, the signal, and whether there must be a translator by then.
DEATHS = [
    ("corpus.encoding:SplitEncoder.add_trees", 1, signal.SIGKILL, False),
    ("training.grammar:write_pairs", 1, signal.SIGKILL, False),
    ("training.judging:Judge.grammar", 1, signal.SIGINT, False),
    ("corpus.parse_cache:ParseCache._copy", 1, signal.SIGKILL, True),
    ("corpus.add_states:write_states", 2, signal.SIGTERM, True),
    ("inference.folder:_write_record", 2, signal.SIGKILL, True),  # as the network moves in
    ("optimization.muon:MatrixOptimizer.step", 2, signal.SIGINT, True),
    ("training.judging:Judge.both", 1, signal.SIGKILL, True),
    ("training.run:_Run._try_folder", 1, signal.SIGKILL, True),
    ("training.card:_draw_curve", 1, signal.SIGKILL, True),
]


def _die_at(place, call, number):
    module, _, path = place.partition(":")
    owner = importlib.import_module(f"syntax_nmt.{module}")
    *classes, name = path.split(".")
    owner = getattr(owner, classes[0]) if classes else owner
    usual, calls = getattr(owner, name), []

    def dying(*args, **kwargs):
        calls.append(None)
        if len(calls) == call:
            os.kill(os.getpid(), number)
        return usual(*args, **kwargs)

    setattr(owner, name, dying)


def _die_and_go_on(home, options, reports):
    """Each run is forked from here, where the imports are done."""
    import matplotlib.figure  # noqa: F401
    import torch

    import syntax_nmt.parsing.parser
    import syntax_nmt.training.run  # noqa: F401
    from syntax_nmt.optimization.clock import ClockSchedule
    from syntax_nmt.training import grammar, sides

    torch.set_num_threads(1)
    os.chdir(home)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    grammar.compile_kernels()
    sides._identifier()
    shorten(pytest.MonkeyPatch(), updates=4)
    ClockSchedule.claim_saving = lambda _: True
    for place, call, number, _ in [*DEATHS, (None,) * 4]:
        if (child := os.fork()) == 0:
            try:
                if place:
                    _die_at(place, call, number)
                os._exit(train("corpus.csv", "model", *options))
            except SystemExit as stop:
                os._exit(stop.code)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        text = Path("model").exists() and Translator.load("model").translate("The boy slept.")
        reports.put((status, text))


def test_a_run_that_dies_in_every_phase_still_ends(sample_text, tiny_parser, tmp_path):
    write_table(tmp_path / "corpus.csv", raw_pairs(sample_text, "train", 150))
    write_table(tmp_path / "test.csv", raw_pairs(sample_text, "test", 10))
    reports = PROCESSES.SimpleQueue()
    options = ["--parser", tiny_parser, "--test", "test.csv"]
    process = PROCESSES.Process(target=_die_and_go_on, args=(tmp_path, options, reports))
    process.start()
    process.join()
    assert process.exitcode == 0

    for place, _, number, has_translator in DEATHS:
        status, text = reports.get()
        assert status == (-number if number == signal.SIGKILL else 128 + number), place
        assert text.startswith("Cậu bé đã ngủ") if has_translator else not text, place
    assert reports.get()[0] == 0
    state = State.load(tmp_path / "model" / SUMMARY)
    assert state.finished and state.test
    assert "--word-states" in state.flags
    assert (tmp_path / "model" / "parser" / "config.json").exists()
    log = (tmp_path / "model.training" / "train.log").read_text("utf-8")
    assert "lines were parsed before" in log
    assert log.count("lexicalised productions") == 2  # the first was cut short
    assert log.count("Finished saving checkpoint") == 4
    assert sorted(path.name for path in tmp_path.glob("*model*")) == ["model", "model.training"]
