"""`syntax-nmt average`."""

import argparse
from pathlib import Path

from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.files import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", metavar="CKPT", help="those of one run")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], args.paths, args.overwrite)

    from syntax_nmt.inference.checkpoints import average

    average(args.paths, args.output)
