"""Runs of `syntax-nmt train` that end after a few updates, however slow the machine is."""

import csv
from pathlib import Path

from syntax_nmt.cli import main

LANGUAGES = ["-s", "en", "-t", "vi"]
SMALL = [
    part
    for side in ("encoder", "decoder")
    for name, size in (("layers", 1), ("embed-dim", 32), ("ffn-embed-dim", 32))
    for part in (f"--{side}-{name}", str(size))
]


def shorten(monkeypatch, updates=6):
    from syntax_nmt.training import grammar, plan, speed

    usual = plan.Plan.training_flags
    monkeypatch.setattr(plan.Plan, "shape_flags", lambda _: SMALL)
    monkeypatch.setattr(
        plan.Plan,
        "training_flags",
        lambda own: [*usual(own), "--max-update", str(updates), "--max-tokens", "500"],
    )
    monkeypatch.setattr(speed, "_PROBE_SECONDS", 0.01)
    monkeypatch.setattr(grammar, "compile_kernels", lambda: None)


def raw_pairs(sample_text, split, count, start=0):
    sides = [(sample_text / f"{split}.{x}").read_text("utf-8").splitlines() for x in ("en", "vi")]
    pairs = [[side.replace(" .", ".") for side in pair] for pair in zip(*sides, strict=True)]
    return pairs[start : start + count]


def write_table(path, rows, header=("English", "Vietnamese")):
    """As a spreadsheet saves it."""
    with Path(path).open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows([*filter(None, [header]), *rows])
    return path


def train(corpus, output, *options):
    return main(["train", *map(str, [corpus, *LANGUAGES, "-o", output, *options])])


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
