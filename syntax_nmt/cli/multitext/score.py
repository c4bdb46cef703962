"""Score translations by parsing them together with their references."""

import argparse
from typing import TYPE_CHECKING

from syntax_nmt.cli.multitext.options import add_threads, check_unused, positive, workers
from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines

if TYPE_CHECKING:
    from syntax_nmt.multitext.evaluation.metric import Metric
    from syntax_nmt.trees.tree import Tree


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("hypotheses", metavar="HYP", help="raw text; - for standard input")
    add("--ref", action="append", required=True, help="once for each reference")
    add("--sentence-level", action="store_true", help="write a score from 0 to 1 for each line")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--model", help="score by this grammar of paraphrases, not by inversion edit distance")
    either("--grammar", metavar="FILE", help="accept or reject by these alternations, or: english")
    add("--graded", action="store_true", help="edit distance, with a catalogue's alternations free")
    add("--exact", action="store_true", help="compute the edit distance without pruning")
    add("--beam", type=positive, metavar="N", help="default: 120, and 30 with --model")
    add("--ref-trees", action="append", metavar="FILE", help="one for each --ref; alone, grades")
    add("--parser", metavar="NAME_OR_DIR", help="parses the references if there are no trees")
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    if args.model:
        check_unused(args, "with --model", "graded", "exact", "ref_trees", "parser")
    if args.grammar and not args.graded:
        check_unused(args, "with --grammar, unless it is --graded", "exact", "beam")
    if args.exact:
        check_unused(args, "with --exact", "beam")
    if args.ref_trees:
        check_unused(args, "with --ref-trees", "parser")

    from syntax_nmt.files import check_parallel

    paths = [args.hypotheses, *args.ref]
    hypotheses, *references = (list(read_lines(path)) for path in paths)
    check_parallel(paths, [hypotheses, *references])
    if not hypotheses:
        raise InputError(f"{display_name(args.hypotheses)} has no lines to score.")
    metric = _metric(args, references)
    scores = metric.sentence_scores(hypotheses, references, workers(args))
    if args.sentence_level:
        print("\n".join(f"{score:.6f}" for score in scores))
    else:
        print(f"{metric.name}|{metric.signature(len(references))} = {scores.mean():.4f}")


def _metric(args: argparse.Namespace, references: list[list[str]]) -> "Metric":
    from syntax_nmt.multitext.evaluation import alternations
    from syntax_nmt.multitext.evaluation.edit_distance import InversionEditMetric
    from syntax_nmt.multitext.evaluation.graded import GradedMetric

    beam = {"beam": args.beam} if args.beam or args.exact else {}
    if args.model:
        from syntax_nmt.multitext.evaluation.paraphrases import ParaphraseMetric
        from syntax_nmt.multitext.model import load_model

        return ParaphraseMetric(load_model(args.model, sources=()), **beam)
    if not (args.grammar or args.graded or args.ref_trees or args.parser):
        return InversionEditMetric(**beam)
    grammar = alternations.read_alternations(args.grammar or alternations.ENGLISH)
    if not alternations.reads_trees(grammar):
        check_unused(args, "with a grammar that reads no trees", "graded", "ref_trees", "parser")
        return alternations.GrammarMetric(grammar)
    if args.grammar and not args.graded:
        return alternations.CatalogueMetric(grammar, _trees(args, references))
    return GradedMetric(grammar, _trees(args, references), **beam)


def _trees(args: argparse.Namespace, references: list[list[str]]) -> "dict[str, Tree]":
    from syntax_nmt.multitext.evaluation.alternations import read_reference_trees
    from syntax_nmt.text.normalize import normalize

    if not args.ref_trees:
        from syntax_nmt.parsing.parser import Parser

        lines = sorted({normalize(line) for text in references for line in text} - {""})
        return dict(zip(lines, Parser.load(args.parser).parse_lines(lines), strict=True))
    if len(args.ref_trees) != len(references):
        raise InputError("give --ref-trees once for each --ref, in the same order.")
    trees: dict[str, Tree] = {}
    for path, text_path, text in zip(args.ref_trees, args.ref, references, strict=True):
        trees |= read_reference_trees(path, text_path, text)
    return trees
