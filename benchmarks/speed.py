"""syntax_nmt with its graph, against stock fairseq without one.

    python -m benchmarks.speed DATA --models DIR [--trees TREES --text TEXT [--parser PARSER]]

Within each group of rows the first is the peer, and the runs take turns. Decoding needs trained
models: DIR/ARCH-{stock,syntax,none,gcn,...}/checkpoint_last.pt, trained first if missing.
With --length, all outputs have that many tokens, and the models need no training.
On a GPU the peer runs with --fp16. CTranslate2 is a second peer, if it is installed.
"""

import argparse
import json
import os
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import torch

from benchmarks import parsing, preprocessing
from benchmarks.measure import Cost
from syntax_nmt.files import read_lines
from syntax_nmt.recipes import recipe_flags
from syntax_nmt.text.pipeline import Pipeline

# The peer gets the user directory too: without it, torch refuses fairseq's own checkpoints.
USER_DIR = f"--user-dir={Path(__file__).parents[1] / 'syntax_nmt'}"
OURS = [USER_DIR, "--task=syntax_translation"]
STOCK = [USER_DIR, "--required-batch-size-multiple=1"] + ["--fp16"] * torch.cuda.is_available()
TRAINING = "--optimizer adam --lr 0.001 --max-tokens 3500 --clip-norm 1 --dropout 0.3"
WARM_UP = 3
AVX2 = {  # for oneDNN, MKL, torch's own kernels and CTranslate2
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
}


def both_sides(flags: str) -> str:
    return f"{flags.format('encoder')} {flags.format('decoder')}"


SIZES = both_sides("--{0}-layers 3 --{0}-ffn-embed-dim 1024 --{0}-attention-heads 4")
CONVOLUTIONS = both_sides("--{0}-conv-type lightweight --{0}-kernel-size-list [3,7,15]")
PRE_NORM = both_sides("--{0}-normalize-before")
STACKED = both_sides("--{0}-layers 2 --{0}-embed-dim 256 --{0}-hidden-size 256")
ARCHITECTURES = {  # stock's flags and ours
    "lstm": ("--arch lstm --encoder-bidirectional", "--arch syntax_lstm"),
    "lightconv": (f"--arch lightconv {SIZES} {CONVOLUTIONS} {PRE_NORM}", "--arch syntax_lightconv"),
    "transformer": (
        f"--arch transformer {SIZES} {PRE_NORM}",
        f"--arch syntax_transformer {SIZES} {PRE_NORM}",
    ),
    # fairseq has no such model. Its own LSTM at this depth and width has about as many weights.
    "stacked": (
        f"--arch lstm --encoder-bidirectional {STACKED} --decoder-out-embed-dim 256",
        "--arch syntax_stacked_lstm",
    ),
}

# Each prints the median seconds that one of the first 50 lines of a file takes.
TIME_CALLS = """
import itertools, statistics, sys, time
import syntax_nmt
{setup}
times = []
for line in itertools.islice(open(sys.argv[2], encoding="utf-8"), 50):
    start = time.perf_counter()
    {call}
    times.append(time.perf_counter() - start)
print(statistics.median(times))
"""
OUR_API = "model = syntax_nmt.Translator.load(sys.argv[1])"
STOCK_API = """syntax_nmt.register()
from fairseq.models import BaseFairseqModel
model = BaseFairseqModel.from_pretrained(sys.argv[1], "checkpoint_last.pt", sys.argv[3],
    tokenizer="moses", bpe="subword_nmt", bpe_codes=sys.argv[3] + "/bpe.codes").eval()"""


@dataclass(frozen=True)
class Result:
    rate: float
    cost: Cost
    note: str = ""


Group = tuple[str, dict[str, Callable[[], Result]]]  # a title with the unit, and its rows


def system_flags(arch: str, system: str) -> list[str]:
    if arch == "recipe":
        return [*recipe_flags("recommended"), *OURS, f"--graph-mode={system}"]
    stock, ours = ARCHITECTURES[arch]
    if system == "stock":
        return [*STOCK, *stock.split(), *TRAINING.split()]
    option = "mode" if system in ("syntax", "none") else "aggregator"
    return [*OURS, *ours.split(), *TRAINING.split(), f"--graph-{option}={system}"]


class Benchmark:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch

    def train(self, arch: str, system: str, *more: str) -> Result:
        """Target tokens a second, on the same batches for every system."""
        cost = Cost()
        quiet = ["--no-save", "--disable-validation", "--log-format=json", "--log-interval=1"]
        limit = [f"--max-update={WARM_UP + self.args.updates}", f"--save-dir={self.scratch}"]
        flags = [*system_flags(arch, system), *quiet, *limit, *more]
        log = cost.run("fairseq-train", self.args.data, *flags)
        updates = [json.loads(line) for line in re.findall(r"train_inner\W+(\{.*)", log)][WARM_UP:]
        tokens = sum(float(update["wpb"]) for update in updates)
        return Result(tokens / sum(float(u["wpb"]) / float(u["wps"]) for u in updates), cost)

    def checkpoint(self, arch: str, system: str) -> Path:
        path = self.args.models / f"{arch}-{system}" / "checkpoint_last.pt"
        if not path.exists():
            saving = [f"--save-dir={path.parent}", "--no-epoch-checkpoints"]
            brief = ["--max-update=1", "--batch-size=1", "--disable-validation"]
            limit = brief if self.args.length else [f"--max-epoch={self.args.epochs}"]
            flags = [*system_flags(arch, system), *saving, *limit]
            Cost().run("fairseq-train", self.args.data, *flags)
        return path

    def generate(self, arch: str, system: str, *more: str) -> Result:
        """Sentences a second, as fairseq-generate reports them."""
        cost = Cost()
        flags = [*STOCK, "--post-process"] if system == "stock" else OURS
        search = [
            "--path",
            self.checkpoint(arch, system),
            "--beam=5",
            "--gen-subset",
            self.args.split,
        ]
        if length := self.args.length:
            search += [f"--min-len={length}", f"--max-len-b={length}"]
        log = cost.run("fairseq-generate", self.args.data, *flags, *search, *more)
        ((tokens, rate),) = re.findall(r"sentences \(([\d,]+) tokens\).*?([\d.]+) sentences/s", log)
        bleu = re.findall(r"BLEU4 = ([\d.]+)", log)[-1]
        return Result(float(rate), cost, f"{tokens} tokens, BLEU {bleu}")

    def ctranslate(self, compute_type: str) -> Result:
        cost, args = Cost(), self.args
        peer = [args.data, args.split, self.checkpoint("transformer", "stock"), compute_type]
        (rate,) = cost.output("python", "-m", "benchmarks.ctranslate", *peer, args.length)
        return Result(float(rate), cost)

    def exported(self) -> Path:
        folder = self.scratch / "exported"
        if not folder.exists():
            flags = ["--path", self.checkpoint("lstm", "syntax"), "-o", folder]
            flags += ["--parser", self.args.parser] if self.args.parser else []
            Cost().run("syntax-nmt", "export", self.args.data, *flags)
        return folder

    def translate(self, path: Path, *more: str) -> Result:
        """Lines a second of the whole command, start-up included."""
        cost = Cost()
        cost.run("syntax-nmt", "translate", "--model", self.exported(), path, *more)
        return Result(len(list(read_lines(path))) / cost.seconds, cost)

    def interactive(self, path: Path) -> Result:
        cost, data = Cost(), self.args.data
        pipeline = Pipeline.load(data)
        flags = ["-s", pipeline.source_lang, "-t", pipeline.target_lang, "--tokenizer=moses"]
        flags += ["--bpe=subword_nmt", f"--bpe-codes={data / 'bpe.codes'}", f"--input={path}"]
        flags += ["--buffer-size=2000", "--max-tokens=12000", "--beam=5"]
        cost.run(
            "fairseq-interactive", data, *STOCK, *flags, "--path", self.checkpoint("lstm", "stock")
        )
        return Result(len(list(read_lines(path))) / cost.seconds, cost)

    def call(self, path: Path, keyword: str | None) -> Result:
        """One line at a time through a Python API: ours with the keyword, or fairseq's hub."""
        cost = Cost()
        model = self.exported() if keyword else self.checkpoint("lstm", "stock").parent
        code = TIME_CALLS.format(
            setup=OUR_API if keyword else STOCK_API,
            call=f"model.translate({keyword or 'sentences'}=line.strip())",
        )
        log = cost.run("python", "-c", code, model, path, self.args.data.resolve())
        return Result(1 / float(log.split()[-1]), cost)

    def first_line(self, path: Path) -> Path:
        copy = self.scratch / f"first-{path.name}"
        copy.write_text(f"{next(read_lines(path))}\n", encoding="utf-8")
        return copy

    def groups(self) -> Iterator[Group]:
        for arch in ARCHITECTURES:
            systems = ("stock", "syntax", "none", "gcn", "mean" if arch == "lightconv" else "pool")
            for job, unit in ((self.train, "tokens/s"), (self.generate, "sentences/s")):
                rows = {system: partial(job, arch, system) for system in systems}
                rows["fp32"] = partial(job, arch, "syntax", "--precision=fp32")
                if job == self.generate and not torch.cuda.is_available():
                    rows["int8"] = partial(job, arch, "syntax", "--precision=int8")
                if job == self.generate and arch == "transformer" and find_spec("ctranslate2"):
                    rows |= {f"ct2-{x}": partial(self.ctranslate, x) for x in ("float32", "int8")}
                yield f"{job.__name__} {arch} ({unit})", rows
        recipe = partial(self.train, "recipe")
        rows = {"stock": partial(self.train, "stacked", "stock", "--max-tokens=2500")}
        rows["syntax"] = partial(recipe, "syntax")
        rows["adam"] = partial(recipe, "syntax", "--optimizer=adam", "--lr=0.001")
        rows["none"] = partial(recipe, "none", "--subtree-exchange=0")
        if any(self.args.data.glob("train.*.states")):
            rows["states"] = partial(recipe, "syntax", "--word-states")
        yield "train recipe (tokens/s)", rows
        text, trees = self.args.text, self.args.trees
        if text and trees:
            yield "translate (lines/s)", self.from_files(text, trees)
            yield "start-up (runs/s)", self.from_files(*map(self.first_line, (text, trees)))
            rows = {
                "stock": partial(self.call, text, None),
                "trees": partial(self.call, trees, "trees"),
            }
            if self.args.parser:
                rows["text"] = partial(self.call, text, "text")
            yield "API (calls/s)", rows

    def from_files(self, text: Path, trees: Path) -> dict[str, Callable[[], Result]]:
        rows = {
            "stock": partial(self.interactive, text),
            "trees": partial(self.translate, trees, "--input-format=trees"),
        }
        return rows | ({"text": partial(self.translate, text)} if self.args.parser else {})


def report(title: str, rows: dict[str, Callable[[], Result]], rounds: int) -> None:
    turns = [{name: run() for name, run in rows.items()} for _ in range(rounds)]
    rates = {name: statistics.median(turn[name].rate for turn in turns) for name in rows}
    for name, rate in rates.items():
        costs = [turn[name].cost for turn in turns]
        ratio = f"{rate / rates['stock']:.2f}" if "stock" in rates else ""
        seconds = statistics.median(cost.seconds for cost in costs)
        megabytes = max(cost.megabytes for cost in costs)
        cells = [title, name, f"{rate:,.{0 if rate > 500 else 2}f}", ratio, f"{seconds:.1f}"]
        print("|", " | ".join([*cells, f"{megabytes:,.0f}", turns[0][name].note]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a data directory of syntax-nmt preprocess")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--split", default="test", help="the split to decode")
    parser.add_argument("--text", type=Path, help="raw source text, for translate and the API")
    parser.add_argument("--trees", type=Path, help="the trees of that text")
    parser.add_argument("--parser", type=Path, help="adds the rows that parse")
    parser.add_argument("--treebank", help="with --parser, adds benchmarks.parsing")
    parser.add_argument("--corpus", help="IWSLT'15's folder; adds benchmarks.preprocessing")
    parser.add_argument("--only", default="", help='a pattern for "GROUP ROW", as "train.*stock"')
    parser.add_argument("--rounds", type=int, default=3, help="runs of each; the median counts")
    parser.add_argument("--updates", type=int, default=20, help="timed updates in a run")
    parser.add_argument("--epochs", type=int, default=2, help="for the models that are missing")
    parser.add_argument("--length", type=int, default=0, help="force outputs to this many tokens")
    parser.add_argument("--avx2", action="store_true", help="use no more than a laptop's CPU has")
    args = parser.parse_args()
    os.environ.update(AVX2 if args.avx2 else {})
    print("| Job | System | Rate | Ratio | Whole command, s | Peak MB | Output |")
    print("|---|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for title, rows in Benchmark(args, Path(scratch)).groups():
            chosen = {
                name: row for name, row in rows.items() if re.search(args.only, f"{title} {name}")
            }
            report(title, chosen, args.rounds)
    if args.corpus:
        preprocessing.main([args.corpus])
    if args.parser and args.treebank:
        parsing.main(["speed", str(args.parser), args.treebank])


if __name__ == "__main__":
    main()
