"""fairseq's commands, each in a new process that has imported fairseq but not the plugin."""

import importlib
import multiprocessing
import os
import re
import sys
import tempfile
from pathlib import Path

PLUGIN = ["--user-dir", Path(__file__).parents[1] / "syntax_nmt", "--task", "syntax_translation"]

# Forking from a server that has the imports done saves seconds on every command.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["fairseq_cli.train"])


class CommandFailed(Exception):
    pass


def _child(command, arguments, directory):
    import torch

    torch.set_num_threads(1)
    for descriptor, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(Path(directory, name), os.O_WRONLY | os.O_CREAT), descriptor)
    sys.stdin = Path(directory, "in").open(encoding="utf-8")  # noqa: SIM115
    sys.argv = [f"fairseq-{command}", *map(str, arguments)]
    try:
        importlib.import_module(f"fairseq_cli.{command}").cli_main()
    except Exception:
        sys.excepthook(*sys.exc_info())  # as Python does, and multiprocessing does not
        sys.exit(1)


def fairseq(command, *arguments, stdin="", plugin=PLUGIN):
    """Run `fairseq-COMMAND` with the plugin and return its standard output."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "in").write_bytes(stdin.encode())
        process = PROCESSES.Process(target=_child, args=(command, [*arguments, *plugin], directory))
        process.start()
        process.join()
        if process.exitcode:
            raise CommandFailed(Path(directory, "err").read_text(encoding="utf-8"))
        return Path(directory, "out").read_text(encoding="utf-8")


def records(output, kind):
    """The fields of the lines that start `KIND-n`, in the order of n."""
    found = re.findall(rf"^{kind}-(\d+)\t(.*)$", output, re.MULTILINE)
    return [fields.split("\t") for _, fields in sorted(found, key=lambda pair: int(pair[0]))]


def translations(output, kind="H"):
    return [fields[-1] for fields in records(output, kind)]


def flags(options):
    return [
        part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)
    ]
