"""Options that several multitext jobs share."""

import argparse
from collections.abc import Callable

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.workers import Workers


def natural(text: str) -> int:
    if not text.isdecimal() or int(text) > 1_000_000:
        raise argparse.ArgumentTypeError("expected a whole number up to 1000000")
    return int(text)


def positive(text: str) -> int:
    if natural(text) == 0:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="default: one for each core")


def add_max_mismatches(parser: argparse.ArgumentParser) -> None:
    summary = "ignore up to N trees that do not spell their line"
    parser.add_argument("--max-mismatches", type=natural, default=0, metavar="N", help=summary)


def add_languages(parser: argparse.ArgumentParser) -> None:
    summary = "for a corpus named by its prefix, or with more than two languages"
    parser.add_argument("-s", "--source-lang", metavar="CODE", help=summary)
    parser.add_argument("-t", "--target-lang", metavar="CODE")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _is_given(args: argparse.Namespace, name: str) -> bool:
    value = getattr(args, name)
    return value is not None and value is not False and (name, value) != ("max_mismatches", 0)


def check_unused(args: argparse.Namespace, mode: str, *names: str) -> None:
    """Refuse options that this mode would ignore."""
    for name in names:
        if _is_given(args, name):
            raise InputError(f"{_flag(name)} has no effect {mode}. Leave it out.")


def check_needs(args: argparse.Namespace, **needs: str) -> None:
    """Refuse each option that comes without the one that it needs."""
    for name, needed in needs.items():
        if not _is_given(args, needed):
            check_unused(args, f"without {_flag(needed)}", name)


def _languages(args: argparse.Namespace) -> tuple[str, str] | None:
    check_needs(args, source_lang="target_lang", target_lang="source_lang")
    return (args.source_lang, args.target_lang) if args.source_lang else None


def input_files(paths: list[str], args: argparse.Namespace) -> list[str]:
    """With the files for which a corpus's prefix stands."""
    from syntax_nmt.text.parallel.corpus import find_corpus

    if len(paths) == 1 and (languages := _languages(args)):
        return [str(file) for file in find_corpus(paths[0], languages).files]
    return paths


def read_texts(
    paths: list[str], count: int, args: argparse.Namespace, split: Callable[[str], list[str]]
) -> list[list[list[str]]]:
    """`count` texts, from a file for each or, if there are two, from one corpus."""
    from syntax_nmt.multitext.texts import read_corpus, read_multitext

    if len(paths) < count:
        return read_corpus(paths[0], _languages(args), split)
    if _languages(args) and count == len(getattr(args, "valid", None) or paths) == len(args.texts):
        raise InputError("-s and -t have no effect when each text is a file. Leave them out.")
    return read_multitext(paths, split)


def workers(args: argparse.Namespace) -> Workers:
    return Workers(args.threads or 0, progress=True)
