"""The `syntax-nmt` command.

Each subcommand is a module with `add_arguments(parser)` and `run(args)`. Only the chosen one is
imported, and it keeps heavy imports inside `run`, so that `--help` answers at once.
"""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
import warnings

from syntax_nmt.errors import InputError
from syntax_nmt.kernels.process import limit_kernel_caches
from syntax_nmt.version import VERSION

COMMANDS = {
    "train": "make a translator from a corpus, in the minutes that you give",
    "preprocess": "turn parallel text and trees into a data directory",
    "add-trees": "add graphs to a data directory that fairseq-preprocess made",
    "add-states": "add a pretrained encoder's word states to a data directory",
    "parse": "write one constituency tree for each line of text",
    "train-parser": "train a constituency parser on a treebank",
    "average": "average checkpoints into one that fairseq-generate reads",
    "export": "pack checkpoints into one folder that is enough to translate",
    "translate": "translate text with an exported model",
    "serve": "offer models through LibreTranslate's API and a web page",
    "compare": "score systems against a reference, with significance tests",
    "view": "draw trees, translations and attention as a web page",
    "multitext": "parse, align, train, translate and score with synchronous grammars",
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """The argument parser, with the options of the chosen subcommand only."""
    parser = argparse.ArgumentParser(
        prog="syntax-nmt", description="Syntax-aware machine translation."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _use_utf8() -> None:
    """Make text UTF-8 whatever the locale: in streams, in file names and in other libraries."""
    if sys.getfilesystemencoding() != "utf-8":  # fixed when Python starts
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def main(argv: list[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    if argv is None:
        _use_utf8()
        argv = sys.argv[1:]
    args = build_parser(argv[0] if argv else None).parse_args(argv)
    limit_kernel_caches()  # `preprocess` and `add-states` may run a parser too
    logging.basicConfig(stream=sys.stderr, format="%(message)s")
    logging.getLogger("syntax_nmt").setLevel(logging.INFO)
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")  # on importing fairseq
    # A scheduler's kill then unwinds the stack, which removes half-written files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        args.run(args)
        sys.stdout.flush()  # so that a full disk is reported like any other error
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (InputError, OSError) as error:
        print(f"syntax-nmt: {error}", file=sys.stderr)
        return 1
    return 0
