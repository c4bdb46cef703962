"""`syntax-nmt train-parser`: a treebank and an encoder to a parser's folder."""

import argparse

from syntax_nmt.cli.options import add_hardware
from syntax_nmt.parsing.recipe import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--train", required=True, metavar="TREES", help="brackets or .conllu to learn from")
    add("--dev", required=True, metavar="TREES", help="trees to report F1 on")
    add("--encoder", required=True, metavar="HF_NAME", help="a Hugging Face model or its folder")
    add("-o", "--output", required=True, metavar="DIR", help="the new parser's folder")
    add("-l", "--language", help="such as en; it decides how raw text is split into words")
    add("--epochs", type=int, default=Recipe.epochs, help="default: %(default)s")
    add(
        "--learning-rate",
        type=float,
        default=Recipe.learning_rate,
        metavar="R",
        help="the encoder's, relative to the size of each weight (default: %(default)s)",
    )
    add(
        "--batch-subwords",
        type=int,
        default=Recipe.batch_subwords,
        metavar="N",
        help="default: %(default)s",
    )
    add("--seed", type=int, default=Recipe.seed)
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    recipe = Recipe(args.epochs, args.learning_rate, args.batch_subwords, args.seed)

    from syntax_nmt.kernels.process import tune_process
    from syntax_nmt.parsing.training import train_parser

    tune_process()
    score = train_parser(
        args.train,
        args.dev,
        args.encoder,
        args.output,
        language=args.language,
        recipe=recipe,
        device=args.device,
        precision=args.precision,
    )
    print(f"{args.dev}: labelled {score}")
