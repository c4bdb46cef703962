"""`syntax-nmt preprocess` on text and trees, against subword-nmt and fairseq on the text alone.

    python -m benchmarks.preprocessing FOLDER

FOLDER holds IWSLT'15 as {train,tst2012,tst2013}.{en,vi,en.trees}. The peers get every core that
they can use. The benchmark also checks that both ways write the same bytes.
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


def shared_options(folder: Path, destdir: Path) -> list[object]:
    prefixes = [part for option, name in SPLITS.items() for part in (option, folder / name)]
    return ["-s", LANGUAGES[0], "-t", LANGUAGES[1], *prefixes, "--destdir", destdir]


def ours(folder: Path, destdir: Path) -> Cost:
    cost = Cost()
    options = shared_options(folder, destdir)
    cost.run("syntax-nmt", "preprocess", *options, "--tokenized", "--bpe-merges", MERGES)
    return cost


def peers(folder: Path, destdir: Path, scratch: Path, workers: int) -> Cost:
    cost = Cost()
    joint, codes = scratch / "joint", scratch / "codes"
    joint.write_bytes(b"".join((folder / f"train.{side}").read_bytes() for side in LANGUAGES))
    parallel = ("--num-workers", workers)
    cost.run("subword-nmt", "learn-bpe", "-i", joint, "-o", codes, "-s", MERGES, *parallel)
    for name in (f"{split}.{side}" for split in SPLITS.values() for side in LANGUAGES):
        files = ("-c", codes, "-i", folder / name, "-o", scratch / name)
        cost.run("subword-nmt", "apply-bpe", *files, *parallel)
    cost.run("fairseq-preprocess", *shared_options(scratch, destdir), "--workers", workers)
    codes.rename(destdir / "bpe.codes")
    return cost


def write_normalized(folder: Path, copy: Path) -> None:
    """Both sides get the text as syntax-nmt cleans it, so that their outputs can be compared."""
    from syntax_nmt.files import read_lines
    from syntax_nmt.text.normalize import normalize

    copy.mkdir()
    for split in SPLITS.values():
        (copy / f"{split}.en.trees").symlink_to((folder / f"{split}.en.trees").resolve())
        for name in (f"{split}.{side}" for side in LANGUAGES):
            with (copy / name).open("w", encoding="utf-8") as stream:
                stream.writelines(f"{normalize(line)}\n" for line in read_lines(folder / name))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="for the peers")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_normalized(args.folder, scratch / "text")
        our_cost = ours(scratch / "text", scratch / "ours")
        peer_cost = peers(scratch / "text", scratch / "peers", scratch, args.workers)
        names = [path.name for path in (scratch / "peers").iterdir() if path.suffix != ".log"]
        same, *others = filecmp.cmpfiles(scratch / "ours", scratch / "peers", names, shallow=False)
    print(f"subword-nmt + fairseq-preprocess, text alone  {peer_cost}")
    print(f"syntax-nmt preprocess, text and trees         {our_cost}")
    print(f"ratio of times: {peer_cost.seconds / our_cost.seconds:.2f}")
    print(f"identical files: {len(same)} of {len(names)}", *others[0], *others[1])


if __name__ == "__main__":
    main()
