"""Options that several commands share."""

import argparse


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    """For every command that calls `files.check_outputs`."""
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output file")
