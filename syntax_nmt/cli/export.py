"""`syntax-nmt export`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="the training data directory")
    parser.add_argument(
        "--path",
        type=Path,
        nargs="+",
        required=True,
        metavar="CKPT",
        help="a checkpoint, or several of one run to average",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.add_argument(
        "--parser",
        metavar="NAME_OR_DIR",
        help="the parser to pack (default: the one that made the training trees, if any)",
    )


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.inference.export import export

    export(args.data, args.path, args.output, args.parser)
