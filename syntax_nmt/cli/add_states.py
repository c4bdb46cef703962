"""`syntax-nmt add-states`."""

import argparse
from pathlib import Path

from syntax_nmt.cli.options import add_hardware


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a data directory")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--parser", metavar="NAME_OR_DIR", help="default: the one that made DATA's trees")
    either("--encoder", metavar="HF_NAME", help="a Hugging Face model or its folder")
    parser.add_argument("-s", "--source-lang", metavar="SRC", help="if DATA has several pairs")
    parser.add_argument("-t", "--target-lang", metavar="TGT", help="if DATA has several pairs")
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.corpus.add_states import add_states
    from syntax_nmt.text.pipeline import Pipeline

    pipeline = Pipeline.load(args.data, args.source_lang, args.target_lang)
    add_states(args.data, pipeline, args.parser, args.encoder, args.device, args.precision)
