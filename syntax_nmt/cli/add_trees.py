"""`syntax-nmt add-trees`."""

import argparse
from dataclasses import replace
from pathlib import Path

from syntax_nmt.cli.preprocess import add_max_mismatches, add_subword_models
from syntax_nmt.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a fairseq data directory")
    parser.add_argument("--split", required=True, help="train, valid, test, test1...")
    parser.add_argument("--trees", type=Path, metavar="FILE", help="the trees of its source side")
    parser.add_argument(
        "--target-trees", type=Path, metavar="FILE", help="those of its target side"
    )
    add_max_mismatches(parser)
    parser.add_argument("-s", "--source-lang", metavar="SRC", help="if DATA has several pairs")
    parser.add_argument("-t", "--target-lang", metavar="TGT", help="if DATA has several pairs")
    raw = parser.add_argument_group(
        "to translate raw text later", "Name, once, the subword model that split the text."
    )
    add_subword_models(raw.add_mutually_exclusive_group())
    raw.add_argument(
        "--tokenized", action="store_true", help="Moses tokenised the text before SentencePiece"
    )


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.corpus.add_trees import add_trees, with_subword_model
    from syntax_nmt.text.moses import Moses
    from syntax_nmt.text.pipeline import Pipeline
    from syntax_nmt.text.subwords import load_subwords

    if not (args.trees or args.target_trees):
        raise InputError("There is nothing to add. Give --trees, --target-trees or both.")
    pipeline = Pipeline.load(args.data, args.source_lang, args.target_lang)
    if args.tokenized and pipeline.lossless:
        raise InputError(f"{args.data} was made from raw text. Leave out --tokenized.")
    sides = {pipeline.source_lang: args.trees, pipeline.target_lang: args.target_trees}
    paths = {language: path for language, path in sides.items() if path}
    model = load_subwords(args.bpe_codes, args.spm_model)
    if model:
        pipeline = with_subword_model(args.data, args.split, pipeline, model)
    if args.tokenized:
        pipeline = replace(pipeline, moses=pipeline.moses or Moses())
    summary = add_trees(args.data, args.split, paths, pipeline, args.max_mismatches)
    if model or args.tokenized:
        pipeline.save(args.data)
    print(summary)
