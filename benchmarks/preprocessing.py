"""`syntax-nmt preprocess` on text and trees, against the usual tools on the text alone.

    python -m benchmarks.preprocessing FOLDER [--raw]

FOLDER holds IWSLT'15 as {train,tst2012,tst2013}.{en,vi,en.trees}. The peers get every core that
they can use. With --raw the text is detokenised first, and the peers start with sacremoses.
Without it, the benchmark also checks that both ways write the same bytes.
"""

import argparse
import filecmp
import os
import tempfile
from pathlib import Path

from benchmarks.measure import Cost

SPLITS = {"--trainpref": "train", "--validpref": "tst2012", "--testpref": "tst2013"}
LANGUAGES = ("en", "vi")
MERGES = 8000
# Its command line, which reads and writes only the standard streams, between two files.
SACREMOSES = """import os, sys
from sacremoses.cli import cli
os.dup2(os.open(sys.argv[1], os.O_RDONLY), 0)
os.dup2(os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT), 1)
cli(sys.argv[3:])
"""


def shared_options(folder: Path, destdir: Path) -> list[object]:
    prefixes = [part for option, name in SPLITS.items() for part in (option, folder / name)]
    return ["-s", LANGUAGES[0], "-t", LANGUAGES[1], *prefixes, "--destdir", destdir]


def ours(folder: Path, destdir: Path, raw: bool) -> Cost:
    cost = Cost()
    options = shared_options(folder, destdir) + ([] if raw else ["--tokenized"])
    cost.run("syntax-nmt", "preprocess", *options, "--bpe-merges", MERGES)
    return cost


def peers(folder: Path, destdir: Path, scratch: Path, workers: int, raw: bool) -> Cost:
    cost = Cost()
    names = [f"{split}.{side}" for split in SPLITS.values() for side in LANGUAGES]
    if raw:
        text, folder = folder, scratch / "tokens"
        folder.mkdir()
        for name in names:
            options = ("-q", "-l", name[-2:], "-j", workers, "tokenize")
            cost.run("python", "-c", SACREMOSES, text / name, folder / name, *options)
    joint, codes = scratch / "joint", scratch / "codes"
    joint.write_bytes(b"".join((folder / f"train.{side}").read_bytes() for side in LANGUAGES))
    parallel = ("--num-workers", workers)
    cost.run("subword-nmt", "learn-bpe", "-i", joint, "-o", codes, "-s", MERGES, *parallel)
    for name in names:
        files = ("-c", codes, "-i", folder / name, "-o", scratch / name)
        cost.run("subword-nmt", "apply-bpe", *files, *parallel)
    cost.run("fairseq-preprocess", *shared_options(scratch, destdir), "--workers", workers)
    codes.rename(destdir / "bpe.codes")
    return cost


def write_normalized(folder: Path, copy: Path, raw: bool) -> None:
    """Both sides get the text as syntax-nmt cleans it, so that their outputs can be compared."""
    from syntax_nmt.files import read_lines
    from syntax_nmt.text.moses import Moses
    from syntax_nmt.text.normalize import normalize

    copy.mkdir()
    for split in SPLITS.values():
        (copy / f"{split}.en.trees").symlink_to((folder / f"{split}.en.trees").resolve())
        for side in LANGUAGES:
            with (copy / f"{split}.{side}").open("w", encoding="utf-8") as stream:
                for line in map(normalize, read_lines(folder / f"{split}.{side}")):
                    print(Moses().detokenize(line.split(), side) if raw else line, file=stream)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="for the peers")
    parser.add_argument("--raw", action="store_true", help="start from detokenised text")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_normalized(args.folder, scratch / "text", args.raw)
        our_cost = ours(scratch / "text", scratch / "ours", args.raw)
        peer_cost = peers(scratch / "text", scratch / "peers", scratch, args.workers, args.raw)
        names = [path.name for path in (scratch / "peers").iterdir() if path.suffix != ".log"]
        same, *others = filecmp.cmpfiles(scratch / "ours", scratch / "peers", names, shallow=False)
    print(f"the peers, text alone                  {peer_cost}")
    print(f"syntax-nmt preprocess, text and trees  {our_cost}")
    print(f"ratio of times: {peer_cost.seconds / our_cost.seconds:.2f}")
    print(f"ratio of CPU times: {peer_cost.cpu_seconds / our_cost.cpu_seconds:.2f}")
    if not args.raw:
        print(f"identical files: {len(same)} of {len(names)}", *others[0], *others[1])


if __name__ == "__main__":
    main()
