"""Making fairseq's commands read, write and fail as `syntax-nmt` does."""

import argparse
import io
import sys
from pathlib import Path
from typing import Any, NoReturn

from syntax_nmt.errors import InputError

_FOR_TPUS = "is fairseq's flag for a TPU. For bf16 on a CPU or GPU, use --precision bf16."
# fairseq fails on these before it sets up a task, or with another cause.
REFUSED = {
    "--bf16": _FOR_TPUS,
    "--memory-efficient-bf16": _FOR_TPUS,
    "--replace-unk": "needs a word-level model and unbinarized data, so syntax_translation has "
    "none. Text that `syntax-nmt preprocess` splits by default has no unknown words.",
}


class _Refuse(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> NoReturn:
        flag = self.option_strings[0]
        parser.exit(2, f"{parser.prog}: {flag} {REFUSED[flag]}\n")


def refuse_flags(parser: argparse.ArgumentParser) -> None:
    actions = parser._option_string_actions
    for flag in REFUSED.keys() & actions.keys():
        actions[flag] = _Refuse([flag], actions[flag].dest, nargs=actions[flag].nargs)


def fairseq_command() -> str | None:
    """Its name, unless this is a program of the user's own."""
    program = Path(sys.argv[0] if sys.argv else "")
    is_command = program.name.startswith("fairseq-") or program.parent.name == "fairseq_cli"
    return program.name if is_command else None


def prepare() -> None:
    """Use UTF-8 under any locale, and print an InputError without a traceback.

    A program of the user's own, which only imports the plugin, is left as it is.
    """
    if not (program := fairseq_command()):
        return
    for stream, errors in (
        (sys.stdin, "surrogateescape"),  # so that only the line with a bad byte is refused
        (sys.stdout, "backslashreplace"),
        (sys.stderr, "backslashreplace"),
    ):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    usual = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        if isinstance(error, InputError):
            print(f"{program}: {error}", file=sys.stderr)
        else:
            usual(kind, error, traceback)

    sys.excepthook = report
