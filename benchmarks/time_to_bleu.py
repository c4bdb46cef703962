"""The minutes until a development BLEU is reached: the recommended recipe against stock fairseq.

    python -m benchmarks.time_to_bleu DATA [--targets 10 15 20] [--minutes 60]

The minutes count from the command's start, without the validations, whose search is greedy.
The peer is the Transformer of `benchmarks.train`. DATA needs a joined dictionary.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.measure import one_card
from benchmarks.train import STOCK, TRANSFORMER
from syntax_nmt.recipes import THIS_PLUGIN, recipe_flags

SYSTEMS = {
    "ours": [*recipe_flags("recommended"), *THIS_PLUGIN],
    "stock": [*TRANSFORMER.split(), *STOCK, "--eval-bleu-remove-bpe"],
}
SEARCH = json.dumps({"beam": 1, "max_len_a": 2, "max_len_b": 10})


def curve(data: Path, flags: Sequence[object], every: int) -> Iterator[tuple[float, float]]:
    """Minutes and BLEU at each validation, for as long as the caller goes on."""
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("fairseq-train"), data, *flags, "--no-save"]
        command += ["--eval-bleu", "--eval-tokenized-bleu", "--eval-bleu-args", SEARCH]
        command += ["--validate-interval-updates", every, "--validate-interval", 10**6]
        command += ["--save-interval", 10**6, "--save-interval-updates", 0]
        command += ["--log-format", "json", "--save-dir", folder]
        with subprocess.Popen(
            [*map(str, command)], stdout=subprocess.PIPE, text=True, env=one_card()
        ) as child:
            spent, since = 0.0, time.perf_counter()
            try:
                for line in child.stdout:
                    if "begin validation" in line:
                        spent += time.perf_counter() - since
                    elif found := re.search(r'"valid_bleu": "(.*?)"', line):
                        since = time.perf_counter()
                        yield spent / 60, float(found[1])
            finally:
                child.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--targets", type=float, nargs="+", default=[10, 15, 20])
    parser.add_argument("--minutes", type=float, default=60, help="the most for each system")
    parser.add_argument("--every", type=int, default=30, help="updates between validations")
    args = parser.parse_args()
    for name, flags in SYSTEMS.items():
        left = sorted(args.targets)
        with closing(curve(args.data, flags, args.every)) as points:
            for minutes, bleu in points:
                while left and bleu >= left[0]:
                    print(f"{name}: {left.pop(0):g} BLEU after {minutes:.1f} minutes", flush=True)
                if not left or minutes > args.minutes:
                    print(f"{name}: stopped at {bleu:.1f} after {minutes:.1f} minutes", flush=True)
                    break


if __name__ == "__main__":
    main()
