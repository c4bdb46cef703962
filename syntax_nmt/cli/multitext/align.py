"""Align the words of a bitext, and write Pharaoh links."""

import argparse
from contextlib import ExitStack

from syntax_nmt.cli.multitext.options import (
    add_max_mismatches,
    add_threads,
    positive,
    workers,
)
from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SRC")
    add("target", metavar="TGT")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--trees", metavar="FILE", help="a tree for each source line, for the links to respect")
    either("--treebank", metavar="FILE", help="any trees of the source language, to learn to parse")
    either("--word-model-only", action="store_true", help="write its links, and do not parse")
    add("--multitrees", metavar="FILE", help="also write the multitreebank")
    add("--target-trees", metavar="FILE", help="also write the trees projected onto the target")
    add("--beam", type=positive, metavar="N", help="items for each width (default: 20)")
    add_max_mismatches(parser)
    add_overwrite(parser)
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    outputs = [args.multitrees, args.target_trees]
    check_outputs(outputs, [args.source, args.target, args.trees, args.treebank], args.overwrite)
    if args.word_model_only and any(outputs):
        raise InputError("the word model alone makes no trees. Leave out --word-model-only.")

    from syntax_nmt.multitext.alignment.aligner import Aligner
    from syntax_nmt.multitext.alignment.biparser import DEFAULT_BEAM
    from syntax_nmt.multitext.alignment.labelling import target_tree
    from syntax_nmt.multitext.alignment.structure_model import StructureModel
    from syntax_nmt.multitext.multitree import format_links, format_multitree
    from syntax_nmt.multitext.texts import read_constituents, read_multitext
    from syntax_nmt.trees.brackets import format_tree
    from syntax_nmt.trees.formats import read_trees

    with ExitStack() as stack:
        multitrees, target_trees = (
            path and stack.enter_context(atomic_file(path)) for path in outputs
        )
        source, target = read_multitext([args.source, args.target])
        trees = args.trees and read_constituents(
            args.trees, args.source, source, args.max_mismatches
        )
        structure = args.treebank and StructureModel(read_trees(args.treebank))
        aligner = Aligner(
            source, target, trees or structure, args.beam or DEFAULT_BEAM, workers(args)
        )
        if args.word_model_only:
            for number in range(len(source)):
                print(format_links(aligner.word_model.links(number)))
            return
        for alignment in aligner:
            print(format_links(alignment.links))
            tree = alignment.multitree() if any(outputs) else None
            if multitrees:
                print(format_multitree(tree) if tree else "", file=multitrees)
            if target_trees:
                words = alignment.target
                print(format_tree(target_tree(tree, words)) if words else "", file=target_trees)
