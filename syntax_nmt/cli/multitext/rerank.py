"""Choose from the n-best lists of fairseq-generate with the multiparser's help."""

import argparse
import logging

from syntax_nmt.cli.multitext.options import add_threads, workers

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("nbest", metavar="NBEST", help="the output of fairseq-generate --nbest N")
    add("source", metavar="SRC", help="the text that it translated, split into words")
    add("--model", required=True, help="a file that train wrote")
    add("--reverse", action="store_true", help="the source is in the model's second language")
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--weight", type=float, help="of the parser's score, where the system's has 1")
    either("--tune", nargs=3, metavar=("NBEST", "SRC", "REF"), help="find it on a development set")
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.multitext.model import load_model
    from syntax_nmt.multitext.reranking import Reranker, choose, tune_weight
    from syntax_nmt.multitext.texts import read_multitext, read_sentences

    reranker = Reranker(load_model(args.model, sources=()), int(args.reverse), workers(args))
    lists, weight = reranker.score(args.nbest, list(read_sentences(args.source))), args.weight
    if args.tune:
        sources, references = read_multitext(args.tune[1:])
        weight = tune_weight(reranker.score(args.tune[0], sources), references)
        logger.info("the best weight is %.4g", weight)
    for candidates in lists:
        print(choose(candidates, weight).text)
