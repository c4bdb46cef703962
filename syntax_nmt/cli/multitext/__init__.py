"""`syntax-nmt multitext`: the jobs of the generalized parser, one module each."""

import argparse

from syntax_nmt.cli.multitext import align, normalize, parse, rerank, score, train, translate

JOBS = (parse, normalize, align, train, translate, score, rerank)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    jobs = parser.add_subparsers(metavar="JOB", required=True)
    for module in JOBS:
        name, summary = module.__name__.rpartition(".")[2], str(module.__doc__)
        job = jobs.add_parser(name, help=summary, description=summary)
        module.add_arguments(job)
        job.set_defaults(job=module.run)


def run(args: argparse.Namespace) -> None:
    args.job(args)
