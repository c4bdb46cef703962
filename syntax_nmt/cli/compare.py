"""`syntax-nmt compare`: scores, significance and breakdowns."""

import argparse
import json
import os
from collections.abc import Sequence
from dataclasses import asdict

from syntax_nmt.errors import InputError

# Those of sacrebleu's tokenisers that need neither another package nor a download.
TOKENIZERS = ("none", "13a", "intl", "zh", "char")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "systems",
        nargs="+",
        metavar="[NAME=]FILE[,FILE...]",
        help="the baseline, then the other systems, each with one file for each seed; "
        "a file holds a translation a line, or the output of fairseq-generate",
    )
    add("--ref", action="append", required=True, metavar="FILE", help="may be repeated")
    add("--source", metavar="FILE", help="break the score down by source length")
    add("--trees", metavar="FILE", help="and by the depth of the source's trees")
    add("--tokenize", choices=TOKENIZERS, help="default: none for a tokenised reference, else 13a")
    add("--detokenize", metavar="LANG", help="first turn tokenised files into plain text")
    add("--parsing-metric", action="store_true", help="add the score of `multitext score`")
    add("--resamples", type=int, default=1000, metavar="N", help="default: %(default)s")
    add("--json", action="store_true", help="write a record in place of the tables")


def _exists(text: str) -> bool:
    return os.access(text, os.F_OK)  # Unlike Path.exists, it takes a text too long to be a name.


def named_systems(arguments: Sequence[str]) -> dict[str, list[str]]:
    """The files of each system. A file's own name may hold "=" and ","."""
    systems: dict[str, list[str]] = {}
    for argument in arguments:
        name, _, files = argument.partition("=")
        if not files or _exists(argument) or _exists(argument.split(",")[0]):
            name, files = "", argument
        paths = [files] if _exists(files) else files.split(",")
        if len(set(paths)) < len(paths):
            raise InputError(f"{argument} names a file twice. Give each run once.")
        name = name or paths[0]
        systems[f"{name} ({len(systems) + 1})" if name in systems else name] = paths
    return systems


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.reports.compare import compare
    from syntax_nmt.reports.tables import format_comparison

    comparison = compare(
        args.ref,
        named_systems(args.systems),
        source=args.source,
        trees=args.trees,
        tokenizer=args.tokenize,
        detokenize=args.detokenize,
        parsing_metric=args.parsing_metric,
        resamples=args.resamples,
    )
    print(json.dumps(asdict(comparison), indent=2) if args.json else format_comparison(comparison))
