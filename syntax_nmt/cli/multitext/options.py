"""Options that several multitext jobs share."""

import argparse

from syntax_nmt.multitext.workers import Workers


def natural(text: str) -> int:
    if not text.isdecimal() or int(text) > 1_000_000:
        raise argparse.ArgumentTypeError("expected a whole number up to 1000000")
    return int(text)


def positive(text: str) -> int:
    if natural(text) == 0:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="default: one for each core")


def add_max_mismatches(parser: argparse.ArgumentParser) -> None:
    summary = "ignore up to N trees that do not spell their line"
    parser.add_argument("--max-mismatches", type=natural, default=0, metavar="N", help=summary)


def workers(args: argparse.Namespace) -> Workers:
    return Workers(args.threads or 0, progress=True)
