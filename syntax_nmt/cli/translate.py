"""`syntax-nmt translate`."""

import argparse
import atexit
import gc
import logging
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from syntax_nmt.cli.options import add_translating, translating_options
from syntax_nmt.errors import InputError
from syntax_nmt.files import STDIN, display_name

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import Translator

logger = logging.getLogger(__name__)

LINES_AT_ONCE = 2000
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def add_model_arguments(
    parser: argparse.ArgumentParser,
    required: bool = True,
    formats: Sequence[str] = ("text", "trees", "conllu"),
) -> None:
    """The options of every command that runs an exported model."""
    parser.add_argument(
        "--model", required=required, help="the folder that `train` or `export` wrote"
    )
    parser.add_argument("input", nargs="?", default=STDIN, help="a file (default: standard input)")
    parser.add_argument(
        "--input-format",
        choices=formats,
        default="text",
        help="sentences or paragraphs (the default), one bracketed tree a line, or CoNLL-U, "
        "which a file named .conllu always is",
    )
    parser.add_argument("--tokenized", action="store_true", help="the text is Moses-tokenised")
    parser.add_argument(
        "--glossary", metavar="FILE", help="a source term, a tab and a target term on each line"
    )
    parser.add_argument("--no-split", action="store_true", help="translate each line in one piece")
    parser.add_argument(
        "--no-protect",
        action="store_true",
        help="give the model the text as it is, and search as fairseq-generate does",
    )
    parser.add_argument(
        "--no-detokenize", action="store_true", help="write tokens as the corpus has them"
    )
    add_translating(parser)


def load_translator(args: argparse.Namespace) -> "Translator":
    # Imports make a million lasting objects. At Python's threshold of 700 they are searched for
    # garbage again and again, and once more at the exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from syntax_nmt.inference.translator import Translator
    from syntax_nmt.kernels.process import tune_process

    tune_process()
    return Translator.load(
        args.model,
        glossary=args.glossary,
        tokenized=args.tokenized,
        detokenize=not args.no_detokenize,
        split=not args.no_split,
        protect=not args.no_protect,
        **translating_options(args),
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--scores", action="store_true", help="start each line with a confidence and a tab"
    )


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from syntax_nmt.inference.stream import translate_file

    translator = load_translator(args)
    number = refused = 0
    with tqdm(unit=" lines", leave=False, disable=sys.stdout.isatty() or None) as progress:
        for batch in translate_file(translator, args.input, args.input_format, LINES_AT_ONCE):
            for line, translation in batch:
                number += 1
                if translation.refusal:
                    refused += 1
                    logger.error("%s:%d: %s", display_name(args.input), line, translation.refusal)
                score = f"{translation.confidence:.3f}\t" if args.scores else ""
                sys.stdout.buffer.write(f"{score}{translation.text}\n".encode())
            sys.stdout.buffer.flush()
            progress.update(len(batch))
    if refused:
        raise InputError(f"{refused} of {number} lines were refused, and are blank in the output.")
