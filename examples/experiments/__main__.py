"""Train and compare systems on any corpus.

    python -m examples.experiments run DATA OUT --valid REF --test REF [OPTIONS] [-- FLAGS]
    python -m examples.experiments report RECORD... [--gains gains.svg] [--layers layers.svg]

`run` resumes what is unfinished, and writes OUT/results.json, the record that `report` reads.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from examples.experiments import report
from examples.experiments.runs import Corpus, run
from examples.experiments.systems import SYSTEMS
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file


def run_all(args: argparse.Namespace, more: list[str]) -> int:
    corpus = Corpus(args.data, {"valid": args.valid, "test": args.test})
    threads = max(len(os.sched_getaffinity(0)) // args.jobs, 1)

    def succeeds(name: str, seed: int) -> bool:
        flags = [*SYSTEMS[name].flags, *more, "--seed", str(seed)]
        try:
            run(corpus, flags, args.out / name / f"seed{seed}", threads)
        except InputError as error:
            print(error, file=sys.stderr)
            return False
        return True

    with ThreadPoolExecutor(args.jobs) as pool:
        runs = [pool.submit(succeeds, name, seed) for seed in args.seeds for name in args.systems]
    if not all(each.result() for each in runs):
        return 1
    record = report.summarise(corpus, args.out)
    with atomic_file(args.out / "results.json") as stream:
        print(json.dumps(record, indent=1), file=stream)
    print(report.table(record))
    return 0


def report_all(args: argparse.Namespace) -> int:
    records = {path.stem: json.loads(path.read_bytes()) for path in args.records}
    for name, record in records.items():
        print(f"{name}, {record['metric']}:\n\n{report.table(record)}\n")
    if args.gains:
        report.draw_gains(records, args.gains)
    if args.layers:
        report.draw_layers(records[args.records[0].stem], args.layers)
    return 0


def main(argv: list[str]) -> int:
    end = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("run").add_argument
    add("data", type=Path, help="a data directory with valid and test splits")
    add("out", type=Path, help="a folder for the runs")
    for split in ("valid", "test"):
        add(
            f"--{split}", type=Path, required=True, metavar="REF", help="its reference translations"
        )
    add(
        "--systems",
        nargs="+",
        choices=SYSTEMS,
        default=["none", "control", "syntax"],
        metavar="NAME",
    )
    add("--seeds", type=int, nargs="+", default=[1, 2, 3])
    add("--jobs", type=int, default=1, help="runs side by side")
    add = commands.add_parser("report").add_argument
    add("records", type=Path, nargs="+")
    add("--gains", type=Path, help="draw what syntax gains on each corpus")
    add("--layers", type=Path, help="draw BLEU by graph layers, from the first record")
    args = parser.parse_args(argv[:end])
    return run_all(args, argv[end + 1 :]) if args.command == "run" else report_all(args)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
