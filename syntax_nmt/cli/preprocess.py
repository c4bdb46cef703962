"""`syntax-nmt preprocess`."""

import argparse
import gc
from pathlib import Path

from syntax_nmt.cli.options import add_hardware
from syntax_nmt.corpus.options import DEFAULT_MAX_LENGTH, DEFAULT_MERGES, Options, PairFilter


def natural(text: str) -> int:
    """A whole number, zero or more."""
    if int(text) < 0:
        raise argparse.ArgumentTypeError("must not be negative")
    return int(text)


def add_subword_models(group: argparse._ActionsContainer) -> None:
    group.add_argument("--bpe-codes", type=Path, metavar="FILE", help="your own BPE codes")
    group.add_argument("--spm-model", type=Path, metavar="FILE", help="a SentencePiece model")


def add_max_mismatches(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--max-mismatches",
        type=natural,
        default=0,
        metavar="N",
        help="give flat graphs to up to N lines a split whose trees do not match, and list them",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files = parser.add_argument_group(
        "files",
        'A corpus P is a .tsv, .csv, .tmx or "source ||| target" file, or the prefix of P.SRC and '
        "P.TGT. Its trees, if any, are P.LANG.trees or P.LANG.conllu. All may be .gz or .xz.",
    )
    files.add_argument("-s", "--source-lang", required=True, metavar="SRC")
    files.add_argument("-t", "--target-lang", required=True, metavar="TGT")
    files.add_argument("--trainpref", metavar="P")
    for name in ("--validpref", "--testpref"):
        files.add_argument(name, type=lambda text: text.split(","), default=[], metavar="P[,P]")
    files.add_argument(
        "--hold-out",
        type=natural,
        default=0,
        metavar="N",
        help="validate on N training pairs whose source is not in the rest",
    )
    files.add_argument("--destdir", type=Path, required=True, metavar="DATA")
    files.add_argument("--tokenized", action="store_true", help="the text is Moses-tokenised")

    trees = parser.add_argument_group("trees")
    trees.add_argument(
        "--parser",
        metavar="NAME_OR_DIR",
        help="parses the splits that have no trees (default: benepar's model for SRC)",
    )
    trees.add_argument("--no-trees", action="store_true", help="give the source no trees")
    trees.add_argument(
        "--target-parser", metavar="NAME_OR_DIR", help="parses the training set's target side"
    )
    add_hardware(parser)
    add_max_mismatches(trees)

    vocabulary = parser.add_argument_group("subwords and dictionaries")
    subwords = vocabulary.add_mutually_exclusive_group()
    subwords.add_argument(
        "--bpe-merges",
        type=natural,
        metavar="N",
        help=f"learn N joint merges; 0 keeps whole words (default: {DEFAULT_MERGES})",
    )
    add_subword_models(subwords)
    vocabulary.add_argument("--joined-dictionary", action="store_true", help="one for both sides")
    vocabulary.add_argument("--srcdict", type=Path, metavar="FILE", help="your source dictionary")
    vocabulary.add_argument("--tgtdict", type=Path, metavar="FILE", help="your target dictionary")
    vocabulary.add_argument(
        "--like",
        type=Path,
        metavar="DATA",
        help="reuse the treatment and dictionaries of a data directory or a model folder",
    )

    filters = parser.add_argument_group("filters for training pairs")
    filters.add_argument(
        "--max-length",
        type=natural,
        default=DEFAULT_MAX_LENGTH,
        metavar="N",
        help="drop a pair with more than N subwords on a side (default: %(default)s)",
    )
    filters.add_argument(
        "--max-ratio",
        type=float,
        metavar="R",
        help="drop a pair with one side over R times as long as the other (default: no limit)",
    )


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.corpus.preprocess import preprocess

    options = Options(
        source_lang=args.source_lang,
        target_lang=args.target_lang,
        destdir=args.destdir,
        trainpref=args.trainpref,
        validprefs=args.validpref,
        testprefs=args.testpref,
        hold_out=args.hold_out,
        tokenized=args.tokenized,
        parser=args.parser,
        no_trees=args.no_trees,
        target_parser=args.target_parser,
        device=args.device,
        precision=args.precision,
        bpe_merges=args.bpe_merges,
        bpe_codes=args.bpe_codes,
        spm_model=args.spm_model,
        joined_dictionary=args.joined_dictionary,
        srcdict=args.srcdict,
        tgtdict=args.tgtdict,
        like=args.like,
        pair_filter=PairFilter(args.max_length, args.max_ratio),
        max_mismatches=args.max_mismatches,
    )
    gc.set_threshold(50_000)  # at the default, collecting takes a tenth of the time
    for summary in preprocess(options):
        print(summary)
