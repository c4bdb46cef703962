"""`syntax-nmt parse`: one tree for each line of text."""

import argparse
from pathlib import Path

from syntax_nmt.cli.options import add_hardware, add_overwrite
from syntax_nmt.cli.starting import loading_models
from syntax_nmt.files import STDIN, check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="?", default=STDIN, metavar="TEXT", help="default: standard input")
    add("-o", "--output", type=Path, metavar="FILE", help="write here, and resume if interrupted")
    add_overwrite(parser)
    add("--parser", metavar="NAME_OR_DIR", help="default: benepar's model for the language")
    add("-l", "--language", help="of the text (default: the parser's, or en)")
    add("--tokenized", action="store_true", help="the text is already split into words")
    add("--num-shards", type=int, default=1, metavar="N", help="cut the text into N parts")
    add("--shard-id", type=int, default=0, metavar="I", help="parse only part I, counting from 0")
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.parsing.shards import Shard

    check_outputs([args.output], [args.text], args.overwrite)
    with Shard(args.shard_id, args.num_shards).open(args.text) as text:
        with loading_models():
            from syntax_nmt.parsing.parser import Parser
            from syntax_nmt.parsing.stream import parse_text

            parser = Parser.load(
                args.parser, language=args.language, device=args.device, precision=args.precision
            )
        # Another shard's job may have finished while the parser loaded.
        check_outputs([args.output], [args.text], args.overwrite)
        parse_text(parser, text, args.text, args.output, args.tokenized)
