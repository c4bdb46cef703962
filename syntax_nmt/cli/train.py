"""`syntax-nmt train`."""

import argparse
import math
import time
from pathlib import Path

from syntax_nmt.training.request import DEFAULT_MINUTES, Request


def _minutes(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a positive number")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help='a .tsv, .csv, .tmx or "source ||| target" file, or the prefix of two files',
    )
    parser.add_argument("-s", "--source-lang", required=True, metavar="SRC")
    parser.add_argument("-t", "--target-lang", required=True, metavar="TGT")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="MODEL",
        help="the new folder; MODEL.training beside it holds the work",
    )
    parser.add_argument("--valid", metavar="CORPUS", help="(default: pairs are held out)")
    parser.add_argument("--test", metavar="CORPUS", help="is translated and scored at the end")
    parser.add_argument(
        "--minutes",
        type=_minutes,
        default=DEFAULT_MINUTES,
        help="for everything, from start to end (default: %(default)g)",
    )
    parser.add_argument("--tokenized", action="store_true", help="the text is Moses-tokenised")
    syntax = parser.add_mutually_exclusive_group()
    syntax.add_argument(
        "--parser",
        metavar="NAME_OR_DIR",
        help="for either language (default: benepar's, unless trees lie beside the corpus)",
    )
    syntax.add_argument("--no-syntax", action="store_true", help="use no trees and no parser")
    parser.add_argument(
        "--monolingual", type=Path, metavar="FILE", help="more text in the target language"
    )
    parser.add_argument(
        "--glossary", type=Path, metavar="FILE", help="terms that the model will always follow"
    )
    parser.add_argument(
        "--from",
        dest="old_model",
        type=Path,
        metavar="OLD_MODEL",
        help="continue this model, which is left as it is",
    )


def run(args: argparse.Namespace) -> None:
    started = time.monotonic()
    from syntax_nmt.kernels.process import tune_process
    from syntax_nmt.training.card import score_rows
    from syntax_nmt.training.run import train

    tune_process()
    request = Request(**{name: value for name, value in vars(args).items() if name != "run"})
    for label, bleu, chrf in [("", "BLEU", "chrF"), *score_rows(train(request, started))]:
        print(f"{label:<32}{bleu:>6}{chrf:>6}")
