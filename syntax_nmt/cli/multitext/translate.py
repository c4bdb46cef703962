"""Translate standard input by parsing it."""

import argparse
import logging
import sys
from contextlib import nullcontext
from typing import IO, TYPE_CHECKING

from tqdm import tqdm

from syntax_nmt.cli.multitext.options import add_max_mismatches, add_threads, check_needs, positive
from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.errors import InputError
from syntax_nmt.files import STDIN, atomic_file, check_outputs, display_name
from syntax_nmt.multitext.workers import Workers

if TYPE_CHECKING:
    from syntax_nmt.multitext.model import ModelTranslator
    from syntax_nmt.multitext.texts import Line
    from syntax_nmt.multitext.translation.grammar_translator import GrammarTranslator
    from syntax_nmt.multitext.translation.lines import Translation

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="?", default=STDIN, metavar="TEXT", help="default: standard input")
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--model", help="a file that train wrote")
    either("--grammar", metavar="FILE")
    add("--reverse", action="store_true", help="from the second component into the first")
    add("--trees", metavar="FILE", help="a tree for each line")
    add("--nbest", type=positive, metavar="K", help="write up to K translations for each line")
    add("--multitrees", metavar="FILE", help="also write the multitree of each translation")
    add("--lm", metavar="ARPA", help="a language model of the output, in place of the model's own")
    add("--beam", type=positive, metavar="N", help="items a span (default: 20, for a grammar 200)")
    add_max_mismatches(parser)
    add_overwrite(parser)
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    inputs = [args.text, args.model, args.grammar, args.trees, args.lm]
    check_outputs([args.multitrees], inputs, args.overwrite)
    check_needs(args, max_mismatches="trees", overwrite="multitrees")

    from syntax_nmt.multitext.texts import stream_lines

    translator, workers, refused, done = _translator(args), Workers(args.threads or 0), 0, 0

    def handle(line: "Line") -> "list[Translation] | None":
        try:
            return translator.translate(line.words, args.nbest or 1, line.tree)
        except InputError as error:
            logger.warning("%s:%d: %s", display_name(args.text), line.number, error)
            return None

    is_quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    with (
        atomic_file(args.multitrees) if args.multitrees else nullcontext() as multitrees,
        tqdm(desc="translating", unit=" lines", leave=False, disable=is_quiet) as progress,
    ):
        for lines in stream_lines(args.text, args.trees, args.max_mismatches):
            for translations in workers.map(handle, lines, "translating", batch=4):
                _write(done, translations or [], bool(args.nbest), multitrees)
                refused, done = refused + (translations is None), done + 1
            sys.stdout.flush()
            progress.update(len(lines))
    if refused:
        raise InputError(f"{refused} of {done} lines were refused, and have no translation.")


def _write(line: int, found: "list[Translation]", as_list: bool, multitrees: IO | None) -> None:
    from syntax_nmt.multitext.multitree import format_multitree

    for translation in found:
        print(f"{line}\t{translation.score}\t" * as_list + " ".join(translation.words))
        if multitrees:
            print(format_multitree(translation.multitree()), file=multitrees)
    if not found and not as_list:
        for file in filter(None, (sys.stdout, multitrees)):
            print(file=file)


def _translator(args: argparse.Namespace) -> "ModelTranslator | GrammarTranslator":
    from syntax_nmt.multitext.grammars.notation import read_grammar
    from syntax_nmt.multitext.model import load_model
    from syntax_nmt.multitext.translation.arpa import read_arpa
    from syntax_nmt.multitext.translation.grammar_translator import DEFAULT_BEAM, GrammarTranslator

    source, language_model = int(args.reverse), args.lm and read_arpa(args.lm)
    if args.model:
        return load_model(args.model, [source]).translator(source, language_model, args.beam)
    grammar = read_grammar(args.grammar)
    return GrammarTranslator(grammar, source, 1 - source, language_model, args.beam or DEFAULT_BEAM)
