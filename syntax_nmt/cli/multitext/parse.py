"""Parse one or more texts together under a grammar."""

import argparse

from syntax_nmt.cli.multitext.options import (
    add_max_mismatches,
    add_threads,
    check_needs,
    positive,
    workers,
)
from syntax_nmt.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="+", metavar="TEXT", help="a file with a sentence a line, split into words")
    add("--grammar", required=True, metavar="FILE")
    add(
        "--semiring",
        choices=("boolean", "count", "viterbi", "inside", "entropy"),
        default="viterbi",
    )
    add(
        "--output",
        choices=("multitree", "trees", "links"),
        default="multitree",
        help="how to write the best derivation",
    )
    add("--scores", action="store_true", help="put its log weight and a tab before it")
    add("--nbest", type=positive, metavar="K", help="write K derivations for each line")
    add("--trees", metavar="FILE", help="a tree for each line, which no constituent may cross")
    add("--tree-text", type=positive, metavar="N", help="the text that they belong to (default: 1)")
    search = parser.add_mutually_exclusive_group()
    search.add_argument("--beam", type=positive, metavar="N", help="default: only on large inputs")
    search.add_argument("--exact", action="store_true", help="never prune")
    add_max_mismatches(parser)
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    if args.semiring != "viterbi" and (args.nbest or args.scores or args.output != "multitree"):
        raise InputError("--output, --scores and --nbest need --semiring viterbi.")
    check_needs(args, tree_text="trees", max_mismatches="trees")
    if (args.tree_text or 1) > len(args.texts):
        raise InputError(f"--tree-text is {args.tree_text}, but there are {len(args.texts)} texts.")

    from syntax_nmt.multitext.chart.records import EXACT, Beam
    from syntax_nmt.multitext.chart.search import Brackets
    from syntax_nmt.multitext.grammars.notation import read_grammar
    from syntax_nmt.multitext.parse_report import Report, report_parses
    from syntax_nmt.multitext.texts import read_constituents, read_multitext

    grammar, texts = read_grammar(args.grammar), read_multitext(args.texts)
    brackets = None
    if args.trees:
        text = (args.tree_text or 1) - 1
        trees = read_constituents(args.trees, args.texts[text], texts[text], args.max_mismatches)
        brackets = [Brackets(tree.phrases, text) for tree in trees]
    beam = EXACT if args.exact else args.beam and Beam(args.beam)
    report = Report(args.semiring, args.output, args.scores, args.nbest)
    for line in report_parses(grammar, texts, report, beam, brackets, workers(args)):
        print(line)
