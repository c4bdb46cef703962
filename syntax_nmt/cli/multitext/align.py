"""Align the words of a bitext, and write Pharaoh links."""

import argparse
import logging
from contextlib import ExitStack

from syntax_nmt.cli.multitext.options import (
    add_languages,
    add_max_mismatches,
    add_threads,
    check_needs,
    check_unused,
    input_files,
    positive,
    read_texts,
    workers,
)
from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, check_outputs

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="+", metavar="TEXT", help="the source and the target, or one corpus")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--trees", metavar="FILE", help="a tree for each source line, for the links to respect")
    either("--treebank", metavar="FILE", help="any trees of the source language, to learn to parse")
    either("--word-model-only", action="store_true", help="as by default, when no trees are named")
    add("--multitrees", metavar="FILE", help="also write the multitreebank")
    add("--target-trees", metavar="FILE", help="also write the trees projected onto the target")
    add("--beam", type=positive, metavar="N", help="items for each width (default: 20)")
    add("--gold", metavar="FILE", help="links of the first lines, to report the error rate against")
    add_languages(parser)
    add_max_mismatches(parser)
    add_overwrite(parser)
    add_threads(parser)


def _check(args: argparse.Namespace) -> None:
    inputs = [*input_files(args.texts, args), args.trees, args.treebank, args.gold]
    check_outputs([args.multitrees, args.target_trees], inputs, args.overwrite)
    check_needs(args, max_mismatches="trees")
    if len(args.texts) > 2:
        raise InputError("give two texts. `multitext parse` aligns more, under a grammar.")
    if not (args.trees or args.treebank or args.multitrees or args.target_trees):
        check_unused(args, "when no trees are read or written", "beam")
    if args.word_model_only:
        check_unused(args, "with --word-model-only", "multitrees", "target_trees")


def run(args: argparse.Namespace) -> None:
    _check(args)

    import numpy as np

    from syntax_nmt.multitext.alignment.aligner import Aligner
    from syntax_nmt.multitext.alignment.biparser import DEFAULT_BEAM
    from syntax_nmt.multitext.alignment.gold import error_rate, read_gold
    from syntax_nmt.multitext.alignment.labelling import target_tree
    from syntax_nmt.multitext.alignment.structure_model import StructureModel
    from syntax_nmt.multitext.multitree import format_links, format_multitree
    from syntax_nmt.multitext.texts import read_constituents, split_words
    from syntax_nmt.trees.brackets import format_tree
    from syntax_nmt.trees.formats import read_trees

    source, target = read_texts(args.texts, 2, args, split_words)
    gold, counts = read_gold(args.gold, [source, target]) if args.gold else [], np.zeros(4)
    trees = args.trees and read_constituents(args.trees, args.texts[0], source, args.max_mismatches)
    trees = trees or args.treebank and StructureModel(read_trees(args.treebank))
    parses = trees or args.multitrees or args.target_trees
    with ExitStack() as stack:
        multitrees, target_trees = (
            path and stack.enter_context(atomic_file(path))
            for path in (args.multitrees, args.target_trees)
        )
        aligner = Aligner(source, target, trees, args.beam or DEFAULT_BEAM, workers(args))
        for number, found in enumerate(aligner if parses else aligner.unparsed()):
            print(format_links(found.links))
            counts += gold[number].compare(found.links) if number < len(gold) else 0
            tree = found.multitree() if multitrees or target_trees else None
            if multitrees:
                print(format_multitree(tree) if tree else "", file=multitrees)
            if target_trees:
                words = found.target
                print(format_tree(target_tree(tree, words)) if words else "", file=target_trees)
    if gold:
        precision, recall = 100 * counts[[1, 0]] / np.maximum(counts[2:], 1)
        summary = "alignment error rate %.1f on %d lines (precision %.1f, recall %.1f)"
        logger.info(summary, error_rate(counts), len(gold), precision, recall)
