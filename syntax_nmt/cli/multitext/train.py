"""Train a probabilistic grammar on a multitext."""

import argparse
import logging
from collections.abc import Sequence
from typing import TypeVar

from syntax_nmt.cli.multitext.options import (
    add_max_mismatches,
    add_threads,
    natural,
    positive,
    workers,
)
from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, check_outputs

logger = logging.getLogger(__name__)

Line = TypeVar("Line")
Lines = list[tuple[list[str], ...]]
_TUNED_SIDES = {"both": (0, 1), "forward": (0,), "reverse": (1,), "none": ()}
_MAX_HELD_OUT, _HELD_OUT_ONE_IN = 800, 20
_MIN_LINES_TO_HOLD_OUT = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="+", metavar="TEXT", help="a file with a sentence a line, split into words")
    add("-o", "--output", required=True, metavar="MODEL")
    add("--valid", nargs="+", metavar="TEXT", help="held-out files (default: up to 800 lines)")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--trees", metavar="FILE", help="a tree for each line of the first text")
    either("--paraphrases", action="store_true", help="the texts are raw, and in one language")
    either("--grammar", metavar="FILE", help="re-estimate this grammar, and write a grammar file")
    add("--iterations", type=natural, default=2, metavar="N", help="of inside-outside (default: 2)")
    add("--beam", type=positive, metavar="N", help="default: 15; with --grammar, as for parse")
    add(
        "--smoothing",
        type=float,
        default=0.1,
        metavar="COUNT",
        help="with --grammar (default: 0.1)",
    )
    add("--lowercase", action="store_true", help="learn and translate in lower case")
    add("--lm", metavar="ARPA", help="a language model of the second text")
    add("--lm-order", type=natural, default=4, metavar="N", help="default: 4; 0 for none")
    add("--tune", choices=_TUNED_SIDES, default="both", help="the directions to tune")
    add_max_mismatches(parser)
    add_overwrite(parser)
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    with atomic_file(args.output, "w" if args.grammar else "wb") as file:
        if args.grammar:
            file.write(_reestimated_grammar(args))
            return

        from syntax_nmt.multitext.texts import read_constituents
        from syntax_nmt.multitext.trainer import Recipe, train
        from syntax_nmt.multitext.translation.arpa import read_arpa

        lines, trees = _read(args.texts, args), None
        if args.trees:
            first_text = [texts[0] for texts in lines]
            trees, _ = _split(
                read_constituents(args.trees, args.texts[0], first_text, args.max_mismatches), args
            )
        recipe = Recipe(
            iterations=args.iterations,
            beam=args.beam or Recipe.beam,
            lowercase=args.lowercase,
            paraphrases=args.paraphrases,
            order=args.lm_order,
            language_model=args.lm and read_arpa(args.lm),
            tuned_sides=_TUNED_SIDES[args.tune],
        )
        train(*_corpora(lines, args), trees, recipe, workers(args)).write(file)


def _check(args: argparse.Namespace) -> None:
    check_outputs(
        [args.output],
        [*args.texts, *(args.valid or ()), args.trees, args.grammar, args.lm],
        args.overwrite,
    )
    if args.valid and len(args.valid) != len(args.texts):
        raise InputError(f"--valid needs {len(args.texts)} files, one for each text.")
    if not args.grammar and (len(args.texts) < 2 or len(args.texts) > 2 and not args.paraphrases):
        raise InputError("give two texts. More need --paraphrases or --grammar, and one --grammar.")
    if args.grammar and (args.lowercase or args.lm):
        raise InputError("--lowercase and --lm do not apply to a grammar file.")
    if not 0 <= args.smoothing < float("inf"):
        raise InputError("--smoothing is a count, from 0 up.")


def _reestimated_grammar(args: argparse.Namespace) -> str:
    from syntax_nmt.multitext.chart.records import Beam
    from syntax_nmt.multitext.grammars.notation import format_grammar, read_grammar
    from syntax_nmt.multitext.grammars.tables import tabulate
    from syntax_nmt.multitext.training.em import reestimate, with_weights

    grammar = read_grammar(args.grammar)
    if grammar.dimension != len(args.texts):
        raise InputError(
            f"{args.grammar} has {grammar.dimension} components. Give a text for each."
        )
    corpus, held_out = _corpora(_read(args.texts, args), args)
    tables = reestimate(
        tabulate(grammar),
        corpus,
        args.iterations,
        beam=args.beam and Beam(args.beam),
        prior=args.smoothing,
        held_out=held_out,
        workers=workers(args),
    )
    return format_grammar(with_weights(grammar, tables))


def _read(paths: list[str], args: argparse.Namespace) -> Lines:
    from syntax_nmt.multitext.evaluation.metric import read_tokenized
    from syntax_nmt.multitext.texts import read_multitext, read_sentences

    texts = read_multitext(paths, read_tokenized if args.paraphrases else read_sentences)
    return list(zip(*texts, strict=True))


def _split(lines: Sequence[Line], args: argparse.Namespace) -> tuple[list[Line], list[Line]]:
    """Without --valid, evenly spaced lines are held out, unless there are very few."""
    if args.valid or len(lines) < _MIN_LINES_TO_HOLD_OUT:
        return list(lines), []
    step = max(_HELD_OUT_ONE_IN, -(-len(lines) // _MAX_HELD_OUT))
    return [line for n, line in enumerate(lines, 1) if n % step], list(lines[step - 1 :: step])


def _corpora(lines: Lines, args: argparse.Namespace) -> tuple[Lines, Lines]:
    corpus, held_out = _split(lines, args)
    held_out = _read(args.valid, args) if args.valid else held_out
    logger.info("%s lines to train on, %s held out", f"{len(corpus):,}", f"{len(held_out):,}")
    return corpus, held_out
