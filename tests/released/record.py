"""Write `stored/` and `expected.json`: a release's files, and what that release does with them.

Copy this folder into a checkout of the release, and there run

    PYTHONPATH=$PWD python -c "from tests.released.record import record; record()"

The files here come from commit babccff. Never write them again with later code.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import torch
from sacremoses import MosesTokenizer

from tests.commands import PLUGIN
from tests.released.outlines import STORED, restore, write_outline
from tests.released.uses import RUNS, USES, syntax_nmt, train
from tests.tiny_parser import write_bert

PAIRS = [
    (
        "The boy saw the boat.",
        "Cậu bé thấy chiếc thuyền.",
        "(S (NP (DT The) (NN boy)) (VP (VBD saw) (NP (DT the) (NN boat))) (. .))",
    ),
    (
        "The boat isn't late.",
        "Chiếc thuyền không trễ.",
        "(S (NP (DT The) (NN boat)) (VP (VBZ is) (RB n't) (ADJP (JJ late))) (. .))",
    ),
    (
        'Tom & Mai said "yes".',
        'Tom & Mai nói "vâng".',
        "(S (NP (NNP Tom) (CC &) (NNP Mai)) (VP (VBD said) (`` ``) (UH yes) ('' '')) (. .))",
    ),
    (
        "Is the boy (Tom) late?",
        "Cậu bé (Tom) có trễ không?",
        "(SQ (VBZ Is) (NP (DT the) (NN boy) (PRN (-LRB- -LRB-) (NNP Tom) (-RRB- -RRB-))) "
        "(ADJP (JJ late)) (. ?))",
    ),
]
GRAMMAR = """NP -> ADJ NP / NP ADJ | N / N
N -> "boat" / "chiếc thuyền" | "boy" / "cậu bé"
ADJ -> "red" / "đỏ" | "late" / "trễ"
"""


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_texts():
    *texts, trees = zip(*PAIRS, strict=True)
    for language, lines in zip(("en", "vi"), texts, strict=True):
        tokenize = MosesTokenizer(language).tokenize
        write(f"text.{language}", lines)
        write(f"words.{language}", [tokenize(line, return_str=True) for line in lines])
    write("text.en.trees", trees)
    write("words.en.trees", trees)
    write("phrases.en", ["red boat", "late red boy", "boat"])
    write("phrases.vi", ["chiếc thuyền đỏ", "cậu bé đỏ trễ", "chiếc thuyền"])
    write("first.gmtg", GRAMMAR.splitlines())


def store():
    """Run the release's commands in the current directory."""
    write_texts()
    preprocess = "preprocess -s en -t vi --bpe-merges 20"
    syntax_nmt(f"{preprocess} --trainpref text --destdir raw")
    syntax_nmt(f"{preprocess} --trainpref words --destdir tokenized --tokenized")
    Path("syntax_nmt").symlink_to(PLUGIN[1])  # so that checkpoints hold no absolute path
    for arch in RUNS:
        train(arch, 1, plugin=["--user-dir", "syntax_nmt", *PLUGIN[2:]])
    write_bert(Path("encoder"), ["the", "boy", "boat"])
    trees = "--train text.en.trees --dev text.en.trees"
    syntax_nmt(f"train-parser {trees} --encoder encoder -l en --epochs 1 -o parser")
    syntax_nmt("export raw --path syntax_stacked_lstm/checkpoint_last.pt --parser parser -o model")
    syntax_nmt("multitext train words.en words.vi -o multitext.npz")
    syntax_nmt("multitext train phrases.en phrases.vi --grammar first.gmtg -o grammar.gmtg")
    for name in ("syntax_nmt", "first.gmtg", "words.en.trees", "text.vi"):
        Path(name).unlink()
    for name in ("encoder", "parser"):
        shutil.rmtree(name)
    for pattern in ("*.pt", "*.safetensors", "benepar_model.bin", "*.npz"):
        for path in list(Path().rglob(pattern)):
            write_outline(path)


def record():
    torch.manual_seed(0)
    if not STORED.exists():
        STORED.mkdir()
        with contextlib.chdir(STORED):
            store()
    expected = {}
    for name, use in USES.items():
        with tempfile.TemporaryDirectory() as work, contextlib.chdir(restore(Path(work, "files"))):
            expected[name] = use()
    text = json.dumps(expected, indent=1, ensure_ascii=False)
    STORED.with_name("expected.json").write_text(text + "\n", encoding="utf-8")
