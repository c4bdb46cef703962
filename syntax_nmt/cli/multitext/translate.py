"""Translate standard input by parsing it."""

import argparse
import logging
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from syntax_nmt.cli.multitext.options import (
    add_max_mismatches,
    add_threads,
    positive,
    workers,
)
from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.errors import InputError
from syntax_nmt.files import STDIN, atomic_file, check_outputs

if TYPE_CHECKING:
    from syntax_nmt.multitext.translation.translator import Translation

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="?", default=STDIN, metavar="TEXT", help="default: standard input")
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--model", help="a file that train wrote")
    either("--grammar", metavar="FILE")
    add("--reverse", action="store_true", help="from the second component into the first")
    add("--trees", metavar="FILE", help="a tree for each line, for the reordering to respect")
    add("--nbest", type=positive, metavar="K", help="write up to K translations for each line")
    add("--multitrees", metavar="FILE", help="also write the multitree of each translation")
    add("--lm", metavar="ARPA", help="a language model of the output, in place of the model's own")
    add("--beam", type=positive, metavar="N", help="items a span (default: 20, for a grammar 200)")
    add_max_mismatches(parser)
    add_overwrite(parser)
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    check_outputs(
        [args.multitrees],
        [args.text, args.model, args.grammar, args.trees, args.lm],
        args.overwrite,
    )

    from syntax_nmt.multitext.chart.search import Brackets
    from syntax_nmt.multitext.multitree import format_multitree
    from syntax_nmt.multitext.texts import read_constituents, read_sentences

    sentences = list(read_sentences(args.text))
    trees = args.trees and read_constituents(args.trees, args.text, sentences, args.max_mismatches)
    translate = _translator(args)

    def handle(line: int) -> "list[Translation]":
        try:
            return translate(
                sentences[line], args.nbest or 1, trees and Brackets(trees[line].phrases)
            )
        except InputError as error:
            logger.warning("line %d is left blank: %s", line + 1, error)
            return []

    results = workers(args).map(handle, range(len(sentences)), "translating", batch=8)
    with atomic_file(args.multitrees) if args.multitrees else nullcontext() as multitrees:
        for line, translations in enumerate(results):
            for found in translations:
                print(f"{line}\t{found.score}\t" * bool(args.nbest) + " ".join(found.words))
                if multitrees:
                    print(format_multitree(found.multitree()), file=multitrees)
            if not translations and not args.nbest:
                for file in filter(None, (sys.stdout, multitrees)):
                    print(file=file)


def _translator(args: argparse.Namespace) -> "Callable[..., list[Translation]]":
    from syntax_nmt.multitext.grammars.notation import read_grammar
    from syntax_nmt.multitext.model import load_model
    from syntax_nmt.multitext.translation.arpa import read_arpa
    from syntax_nmt.multitext.translation.grammar_translator import GrammarTranslator

    source, language_model = int(args.reverse), args.lm and read_arpa(args.lm)
    beam = {"beam": args.beam} if args.beam else {}
    if args.grammar:
        grammar = read_grammar(args.grammar)
        return GrammarTranslator(grammar, source, 1 - source, language_model, **beam).translate
    model = load_model(args.model)
    translator = model.translator(source, language_model, **beam)
    return lambda words, *options: translator.translate(model.prepare(words), *options)
