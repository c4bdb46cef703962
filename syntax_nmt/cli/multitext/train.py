"""Train a probabilistic grammar on a multitext."""

import argparse
import logging
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING, TypeVar

from syntax_nmt.cli.multitext.options import (
    add_languages,
    add_max_mismatches,
    add_threads,
    check_needs,
    check_unused,
    input_files,
    natural,
    positive,
    read_texts,
    workers,
)
from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, check_outputs

if TYPE_CHECKING:
    from syntax_nmt.multitext.grammars.grammar import Grammar
    from syntax_nmt.multitext.texts import Constituents

logger = logging.getLogger(__name__)

Line = TypeVar("Line")
Lines = list[tuple[list[str], ...]]
_SIDES = {"both": (0, 1), "forward": (0,), "reverse": (1,), "none": ()}
_MAX_HELD_OUT, _HELD_OUT_ONE_IN = 800, 20
_MIN_LINES_TO_HOLD_OUT = 200
_SMOOTHING, _ORDER = 0.1, 4
_FOR_LANGUAGE_MODELS = ("lm", "lm_order", "monolingual")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="+", metavar="TEXT", help="a sentence a line, split into words; or a corpus")
    add("-o", "--output", required=True, metavar="MODEL")
    add("--valid", nargs="+", metavar="TEXT", help="held-out files (default: up to 800 lines)")
    add("--valid-trees", metavar="FILE", help="the trees of the first of these")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--trees", metavar="FILE", help="a tree for each line of the first text")
    either("--paraphrases", action="store_true", help="the texts are raw, and in one language")
    either("--grammar", metavar="FILE", help="re-estimate this grammar, and write a grammar file")
    add("--as-model", action="store_true", help="write it as a model, with language models")
    add(
        "--iterations",
        type=natural,
        metavar="N",
        help="of inside-outside (default: 1; with --grammar or --paraphrases, 2)",
    )
    add("--beam", type=positive, metavar="N", help="default: 15; with --grammar, as for parse")
    add("--smoothing", type=float, metavar="COUNT", help="with --grammar (default: 0.1)")
    add("--lowercase", action="store_true", help="learn and translate in lower case")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--lm", metavar="ARPA", help="a language model of the second text")
    either("--monolingual", metavar="FILE", help="more text for that language model")
    add("--lm-order", type=natural, metavar="N", help="default: 4; 0 for none")
    add("--directions", choices=_SIDES, help="those that get a lexicalised grammar (default: both)")
    add("--tune", choices=_SIDES, help="those of them to tune (default: both)")
    add_languages(parser)
    add_max_mismatches(parser)
    add_overwrite(parser)
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    with atomic_file(args.output, "wb") as file:
        (_reestimate if args.grammar else _train)(args, file)


def _check(args: argparse.Namespace) -> None:
    others = [args.trees, args.valid_trees, args.grammar, args.lm, args.monolingual]
    texts = [*input_files(args.texts, args), *input_files(args.valid or [], args)]
    check_outputs([args.output], [*texts, *others], args.overwrite)
    check_needs(args, smoothing="grammar", as_model="grammar", max_mismatches="trees")
    check_needs(args, valid_trees="trees")
    check_needs(args, valid_trees="valid")
    if args.grammar:
        check_unused(args, "with --grammar", "lowercase", "directions", "tune")
    if args.grammar and not args.as_model:
        check_unused(args, "on a grammar file", *_FOR_LANGUAGE_MODELS)
    if args.paraphrases:
        check_unused(args, "with --paraphrases", *_FOR_LANGUAGE_MODELS, "directions", "tune")
    if args.lm_order == 0:
        check_unused(args, "with --lm-order 0", "monolingual")
    if args.tune != "both" and not {*_SIDES[args.tune or "none"]} <= {*_sides(args.directions)}:
        raise InputError(f"--tune {args.tune} has no effect with --directions {args.directions}.")
    if len(args.texts) > 2 and not (args.grammar or args.paraphrases):
        raise InputError("give two texts. More need --paraphrases or --grammar.")
    if not 0 <= (args.smoothing or 0) < float("inf"):
        raise InputError("--smoothing is a count, from 0 up.")


def _sides(choice: str | None) -> tuple[int, ...]:
    return _SIDES[choice or "both"]


def _iterations(args: argparse.Namespace) -> int:
    """A grammar that was counted from alignments gains next to nothing from a second."""
    if args.iterations is not None:
        return args.iterations
    return 2 if args.grammar or args.paraphrases else 1


def _order(args: argparse.Namespace) -> int:
    return _ORDER if args.lm_order is None else args.lm_order


def _train(args: argparse.Namespace, file: IO[bytes]) -> None:
    from syntax_nmt.multitext.texts import read_sentences
    from syntax_nmt.multitext.trainer import Recipe, train
    from syntax_nmt.multitext.translation.arpa import read_arpa

    lines, valid = _read(args, max(len(args.texts), 2))
    trees, held_out_trees = _split(_trees(args.trees, args.texts[0], lines, args), args)
    if args.valid:
        held_out_trees = _trees(args.valid_trees, args.valid[0], valid, args)
    recipe = Recipe(
        iterations=_iterations(args),
        beam=args.beam or Recipe.beam,
        lowercase=args.lowercase,
        paraphrases=args.paraphrases,
        order=_order(args),
        language_model=args.lm and read_arpa(args.lm),
        sides=_sides(args.directions),
        tuned_sides=_sides(args.tune),
    )
    model = train(
        *_corpora(lines, valid, args),
        trees or None,
        recipe,
        workers(args),
        held_out_trees=held_out_trees or None,
        monolingual=list(read_sentences(args.monolingual)) if args.monolingual else (),
    )
    model.write(file)


def _trees(
    path: str | None, text: str, lines: Lines, args: argparse.Namespace
) -> "list[Constituents]":
    from syntax_nmt.multitext.texts import read_constituents

    return read_constituents(path, text, [x[0] for x in lines], args.max_mismatches) if path else []


def _reestimate(args: argparse.Namespace, file: IO[bytes]) -> None:
    from syntax_nmt.multitext.chart.records import Beam
    from syntax_nmt.multitext.grammars.notation import format_grammar, read_grammar
    from syntax_nmt.multitext.grammars.tables import tabulate
    from syntax_nmt.multitext.training.em import reestimate, with_weights

    grammar = read_grammar(args.grammar)
    if grammar.dimension != len(args.texts) and (grammar.dimension, len(args.texts)) != (2, 1):
        raise InputError(
            f"{args.grammar} has {grammar.dimension} components. Give a text for each."
        )
    if args.as_model and grammar.dimension < 2:
        raise InputError("a model translates, so --as-model needs a grammar of two components.")
    corpus, held_out = _corpora(*_read(args, grammar.dimension), args)
    tables = reestimate(
        tabulate(grammar),
        corpus,
        _iterations(args),
        beam=args.beam and Beam(args.beam),
        prior=_SMOOTHING if args.smoothing is None else args.smoothing,
        held_out=held_out,
        workers=workers(args),
    )
    grammar = with_weights(grammar, tables)
    if args.as_model:
        _write_as_model(grammar, corpus, args, file)
    else:
        file.write(format_grammar(grammar).encode())


def _write_as_model(
    grammar: "Grammar", corpus: Lines, args: argparse.Namespace, file: IO[bytes]
) -> None:
    from syntax_nmt.multitext.texts import read_sentences
    from syntax_nmt.multitext.trainer import Recipe, model_of_grammar
    from syntax_nmt.multitext.translation.arpa import read_arpa

    recipe = Recipe(order=_order(args), language_model=args.lm and read_arpa(args.lm))
    monolingual = list(read_sentences(args.monolingual)) if args.monolingual else []
    model_of_grammar(grammar, corpus, recipe, monolingual).write(file)


def _read(args: argparse.Namespace, count: int) -> tuple[Lines, Lines]:
    """The lines of the texts and of --valid, each with `count` sentences."""
    from syntax_nmt.multitext.evaluation.metric import split_raw
    from syntax_nmt.multitext.texts import split_words

    def read(paths: list[str]) -> Lines:
        texts = read_texts(paths, count, args, split_raw if args.paraphrases else split_words)
        return list(zip(*texts, strict=True))

    if args.valid and len(args.valid) != count and (count, len(args.valid)) != (2, 1):
        raise InputError(f"--valid needs {count} files, one for each text.")
    return read(args.texts), read(args.valid) if args.valid else []


def _split(lines: Sequence[Line], args: argparse.Namespace) -> tuple[list[Line], list[Line]]:
    """Without --valid, evenly spaced lines are held out, unless there are very few."""
    if args.valid or len(lines) < _MIN_LINES_TO_HOLD_OUT:
        return list(lines), []
    step = max(_HELD_OUT_ONE_IN, -(-len(lines) // _MAX_HELD_OUT))
    return [line for n, line in enumerate(lines, 1) if n % step], list(lines[step - 1 :: step])


def _corpora(lines: Lines, valid: Lines, args: argparse.Namespace) -> tuple[Lines, Lines]:
    corpus, held_out = _split(lines, args)
    held_out = held_out or valid
    logger.info("%s lines to train on, %s held out", f"{len(corpus):,}", f"{len(held_out):,}")
    return corpus, held_out
