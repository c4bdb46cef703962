"""`syntax-nmt view`: trees, translations and attention as a web page or as SVG."""

import argparse
from pathlib import Path

from syntax_nmt.cli.options import add_overwrite
from syntax_nmt.cli.translate import add_model_arguments, load_translator
from syntax_nmt.errors import InputError
from syntax_nmt.files import check_outputs, is_stream, plain_suffix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without --model, trees or multitrees are drawn as they are."
    add_model_arguments(parser, required=False, formats=("text", "trees", "conllu", "multitrees"))
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help=".html or .svg (default: HTML to stdout)")
    add_overwrite(parser)
    add("--word", type=int, metavar="N", help="shade the tree for output word N, counting from 1")


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.reports import view
    from syntax_nmt.reports.drawing import page
    from syntax_nmt.trees.conllu import is_conllu

    check_outputs([args.output], [args.input], args.overwrite)
    named = args.output and not is_stream(args.output)
    if named and plain_suffix(args.output) not in (".html", ".htm", ".svg"):
        raise InputError(f"{args.output} must end in .html or .svg, which chooses the format.")
    if args.word is not None and args.word < 1:
        raise InputError("--word counts from 1.")
    if args.input_format == "multitrees":
        if args.model:
            raise InputError("multitrees are drawn as they are. Leave out --model.")
        view.write_figures(view.multitree_figures(args.input), args.output, page.MULTITREE_GUIDE)
    elif args.model:
        chosen = args.word and args.word - 1
        translator = load_translator(args)
        figures = view.translation_figures(translator, args.input, args.input_format, chosen)
        view.write_figures(figures, args.output, page.ATTENTION_GUIDE)
    elif args.input_format in ("trees", "conllu") or is_conllu(args.input):
        figures = view.tree_figures(args.input, args.input_format == "conllu")
        view.write_figures(figures, args.output)
    else:
        raise InputError("text needs a --model. For trees alone, add --input-format trees.")
