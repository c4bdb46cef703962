"""Write a grammar in Generalized Chomsky Normal Form."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--grammar", required=True, metavar="FILE")


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.multitext.grammars.normal_form import to_normal_form
    from syntax_nmt.multitext.grammars.notation import format_grammar, read_grammar

    print(format_grammar(to_normal_form(read_grammar(args.grammar))), end="")
