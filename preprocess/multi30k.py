"""Make a data directory of Multi30k English-German from its raw text.

    python -m preprocess.multi30k FOLDER --destdir DATA [preprocess options]

FOLDER is data/task1/raw of the repository multi30k/dataset (Elliott et al. 2016), which is for
non-commercial research. valid is val and test is the 2016 Flickr set. The source is parsed.
"""

import argparse
from pathlib import Path

from syntax_nmt import cli
from syntax_nmt.files import find_file


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0],
        epilog="Other options go to `syntax-nmt preprocess`.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", type=Path, help="holds train.en, train.de, val.en...")
    parser.add_argument("--destdir", required=True, metavar="DATA")
    args, options = parser.parse_known_args(argv)
    test = "test2016" if find_file(args.folder / "test2016.en") else "test_2016_flickr"
    return cli.main(
        [
            *("preprocess", "-s", "en", "-t", "de"),
            *("--trainpref", str(args.folder / "train")),
            *("--validpref", str(args.folder / "val")),
            *("--testpref", str(args.folder / test)),
            *("--destdir", args.destdir, *options),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main())
