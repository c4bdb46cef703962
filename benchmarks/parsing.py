"""`syntax-nmt parse` against benepar's own `parse_sents`, and a parser's accuracy.

    python -m benchmarks.parsing speed PARSER TREEBANK
    python -m benchmarks.parsing memory PARSER TOKENIZED_TEXT
    python -m benchmarks.parsing accuracy PARSER TREEBANK...

Times are those of whole processes, with their imports and the loading of the model.
"""

import argparse
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.measure import Cost
from syntax_nmt.files import read_lines
from syntax_nmt.parsing.evalb import bracket_score
from syntax_nmt.parsing.spans import Bracketing, read_treebank
from syntax_nmt.parsing.words import line_words

LINES = 1000

# Under transformers 5 benepar does not start without the first two lines.
STOCK = """
from syntax_nmt.parsing.benepar_fixes import restore_tokenizer_method
restore_tokenizer_method()
import sys, benepar
folder, text, output = sys.argv[1:]
sentences = [line.split() for line in open(text, encoding="utf-8")]
with open(output, "w", encoding="utf-8") as trees:
    for tree in benepar.Parser(folder).parse_sents(sentences):
        print(tree.pformat(margin=sys.maxsize), file=trees)
"""


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def as_text(gold: list[Bracketing], path: Path) -> Path:
    """The words as `parse` reads them, so that both parsers are given the very same."""
    return write(path, [" ".join(line_words(" ".join(tree.words), "en", True)) for tree in gold])


def ours(parser: Path, text: Path, trees: Path, precision: str = "auto") -> Cost:
    cost = Cost()
    options = ("--parser", parser, "--tokenized", "--precision", precision)
    cost.run("syntax-nmt", "parse", text, "-o", trees, *options)
    return cost


def speed(parser: Path, treebank: Path, scratch: Path) -> None:
    gold = read_treebank(treebank)[:LINES]
    text = as_text(gold, scratch / "text")
    stock = Cost()
    stock.run(Path(sys.executable).name, "-c", STOCK, parser, text, scratch / "parse_sents")
    costs = {"parse_sents": stock}
    costs |= {name: ours(parser, text, scratch / name, name) for name in ("fp32", "bf16")}
    expected = read_treebank(scratch / "parse_sents")
    for name, cost in costs.items():
        found = read_treebank(scratch / name)
        same = sum(one == other for one, other in zip(found, expected, strict=True))
        print(
            f"{name:12}{cost}  {stock.seconds / cost.seconds:4.1f}x  "
            f"F1 {bracket_score(gold, found).f1:.2f}  {same} of {len(gold)} trees the same"
        )


def memory(parser: Path, text: Path, scratch: Path) -> None:
    for count in (LINES, 10 * LINES):
        part = write(scratch / "text", list(islice(read_lines(text), count)))
        print(f"{count:6} lines {ours(parser, part, scratch / 'trees')}")


def accuracy(parser: Path, treebank: Path, scratch: Path) -> None:
    gold = read_treebank(treebank)
    ours(parser, as_text(gold, scratch / "text"), scratch / "trees")
    print(f"{treebank}: {len(gold)} trees, {bracket_score(gold, read_treebank(scratch / 'trees'))}")


def main(argv: list[str] | None = None) -> None:
    jobs = {job.__name__: job for job in (speed, memory, accuracy)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=jobs)
    parser.add_argument("parser", type=Path, help="a parser's folder")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args(argv)
    for path in args.files:
        with tempfile.TemporaryDirectory() as scratch:
            jobs[args.job](args.parser, path, Path(scratch))


if __name__ == "__main__":
    main()
