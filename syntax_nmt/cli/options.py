"""Options that several commands share."""

import argparse
from typing import Any


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    """For every command that calls `files.check_outputs`."""
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output file")


def add_hardware(parser: argparse.ArgumentParser, *more_precisions: str) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.add_argument(
        "--precision",
        choices=("auto", "fp32", "bf16", *more_precisions),
        default="auto",
        help="auto takes the fastest type that the hardware has",
    )


def add_translating(parser: argparse.ArgumentParser) -> None:
    """For every command that loads a Translator. `translating_options` reads them."""
    add = parser.add_argument
    add("--parser", metavar="NAME_OR_DIR", help="in place of the model's own")
    add("--beam", type=int, default=5, help="(default: %(default)s)")
    add("--lenpen", type=float, help="above 1 favours longer output (default: the model's)")
    add_hardware(parser, "int8")


def translating_options(args: argparse.Namespace) -> dict[str, Any]:
    named = {name: getattr(args, name) for name in ("parser", "beam", "device", "precision")}
    return named | {"length_penalty": args.lenpen}
