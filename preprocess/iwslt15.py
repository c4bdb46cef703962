"""Make a data directory of IWSLT'15 English-Vietnamese, as tokenised by Stanford NLP.

    python -m preprocess.iwslt15 FOLDER [--download] --destdir DATA [preprocess options]

valid is tst2012, test is tst2013 and, if FOLDER has it, test1 is tst2015. Splits without an
.en.trees file are parsed. The talks are TED's, collected by WIT3, under CC BY-NC-ND 3.0.
"""

import argparse
import http.client
import io
import sys
import tarfile
import urllib.request
from pathlib import Path, PurePosixPath

from syntax_nmt import cli
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, find_file

BASE_URL = "https://github.com/stefan-it/nmt-en-vi/raw/master/data"
ARCHIVES = {
    "train": "train-en-vi.tgz",
    "tst2012": "dev-2012-en-vi.tgz",
    "tst2013": "test-2013-en-vi.tgz",
}
LANGUAGES = ("en", "vi")


def missing_files(folder: Path, split: str) -> list[str]:
    names = (f"{split}.{language}" for language in LANGUAGES)
    return [name for name in names if not find_file(folder / name)]


def download(url: str, names: list[str], folder: Path) -> None:
    """Take these files out of an archive. Its own paths never decide where anything is written."""
    print(f"Downloading {url}", file=sys.stderr)
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            packed = io.BytesIO(response.read())
        with tarfile.open(fileobj=packed) as archive:
            members = {PurePosixPath(each.name).name: each for each in archive if each.isfile()}
            contents = {name: archive.extractfile(members[name]).read() for name in names}
    except (OSError, EOFError, KeyError, tarfile.TarError, http.client.HTTPException) as error:
        raise InputError(
            f"Could not get {' and '.join(names)} from {url} ({error!r}). Try again, name a "
            f"mirror with --base-url, or put the files in {folder} yourself."
        ) from None
    for name, content in contents.items():
        with atomic_file(folder / name, "wb") as stream:
            stream.write(content)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0],
        epilog="Other options go to `syntax-nmt preprocess`.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", type=Path, help="holds train.en, train.vi, tst2012.en...")
    parser.add_argument("--destdir", required=True, metavar="DATA")
    parser.add_argument("--download", action="store_true", help="fetch what the folder lacks")
    parser.add_argument("--base-url", default=BASE_URL, help="where the three archives are")
    args, options = parser.parse_known_args(argv)
    try:
        for split, archive in ARCHIVES.items():
            if names := missing_files(args.folder, split):
                if not args.download:
                    raise InputError(f"{args.folder} has no {names[0]}. --download fetches it.")
                download(f"{args.base_url}/{archive}", names, args.folder)
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    tests = ["tst2013"] if missing_files(args.folder, "tst2015") else ["tst2013", "tst2015"]
    return cli.main(
        [
            *("preprocess", "-s", "en", "-t", "vi", "--tokenized"),
            *("--trainpref", str(args.folder / "train")),
            *("--validpref", str(args.folder / "tst2012")),
            *("--testpref", ",".join(str(args.folder / name) for name in tests)),
            *("--destdir", args.destdir, *options),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main())
