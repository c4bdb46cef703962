"""What users do with stored files, through the documented interface only.

Each use runs in a directory that `restore` made, and returns text and numbers.
"""

import contextlib
import io
import re
from functools import partial
from pathlib import Path

from syntax_nmt import Translator
from syntax_nmt.cli import main
from tests.commands import fairseq, flags, records

FP32 = ["--precision", "fp32"]
_STACK = "--encoder-layers 1 --encoder-ffn-embed-dim 16 --encoder-attention-heads 2 "
_STACK += _STACK.replace("encoder", "decoder")
# For each run: its data directory and its own flags.
RUNS = {
    "syntax_lstm": (
        "raw",
        "--encoder-hidden-size 16 --decoder-hidden-size 16 --attention-dim 8 "
        "--graph-attention-dim 8 --optimizer adam",
    ),
    "syntax_lightconv": ("tokenized", f"{_STACK} --optimizer adam"),
    "syntax_transformer": ("tokenized", f"{_STACK} --optimizer adam --graph-mode none"),
    "syntax_stacked_lstm": (
        "raw",
        f"{_STACK} --optimizer muon --share-decoder-input-output-embed --graph-context "
        "--graph-transforms prune --lr-scheduler polynomial_decay --total-num-update 9",
    ),
}
NEW_TEXT = ['The boy didn\'t see "the boat" (twice) at 10:30.', "Zoë's café is late, isn't it?"]


def syntax_nmt(command):
    """The lines that a command prints."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(output):
        assert main(command.split()) == 0
    return output.buffer.getvalue().decode().splitlines()


def train(arch, updates, **keywords):
    data, own = RUNS[arch]
    options = {"arch": arch, "encoder_embed_dim": 16, "decoder_embed_dim": 16, "graph_dim": 8}
    options |= {"lr": 0.003, "dropout": 0, "batch_size": 2, "num_workers": 0, "save_dir": arch}
    options |= {"max_update": updates, "log_format": "json", "log_interval": 1}
    quick = ["--disable-validation", "--no-epoch-checkpoints", *FP32]
    return fairseq("train", data, *flags(options), *own.split(), *quick, **keywords)


def resume(arch):
    log = train(arch, 4)
    return [float(each) for each in re.findall(r'"(?:loss|num_updates)": "(.*?)"', log)]


def _search(command, arch, *more, **keywords):
    options = {"path": f"{arch}/checkpoint_last.pt", "beam": 2, "min_len": 8, "max_len_b": 12}
    return fairseq(command, RUNS[arch][0], *flags(options), *FP32, *more, **keywords)


def _hypotheses(output, kind):
    return [part for score, text in records(output, kind) for part in (float(score), text)]


def generate(arch):
    output = _search("generate", arch, "--gen-subset", "train")
    # On a raw corpus, the release printed these lines in Moses' tokens and not as plain text.
    others = re.findall(r"^(?:[ST]-|Generate).*", output, re.MULTILINE)
    return _hypotheses(output, "H") + (others if RUNS[arch][0] == "tokenized" else [])


def interactive():
    text = "".join(f"{line}\n" for line in NEW_TEXT)
    return _hypotheses(_search("interactive", "syntax_transformer", stdin=text), "D")


def _translate(model, *arguments, **keywords):
    translator = Translator.load(model, beam=2, precision="fp32", protect=False)
    found = translator.nbest(*arguments, n=1, **keywords)
    return [
        part
        for (best,) in found
        for part in (" ".join(best.sentences[0].source), best.score, best.text)
    ]


def _lines(name):
    return Path(name).read_text(encoding="utf-8").splitlines()


def export(arch):
    syntax_nmt(f"export {RUNS[arch][0]} --path {arch}/checkpoint_last.pt -o exported")
    return _translate("exported", _lines("text.en"), trees=_lines("text.en.trees"))


def exported_model():
    return _translate("model", NEW_TEXT) + _translate("model", trees=_lines("text.en.trees"))


def parser():
    return syntax_nmt("parse text.en --parser model/parser --precision fp32")


def _scored(command):
    rows = (line.split("\t") for line in syntax_nmt(f"multitext {command}"))
    return [part for *_, score, text in rows for part in (float(score), text)]


def multitext_model():
    command = "translate --model multitext.npz --nbest 1"
    return _scored(f"{command} words.en") + _scored(f"{command} --reverse words.vi")


def grammar():
    return _scored("parse --grammar grammar.gmtg --scores phrases.en phrases.vi")


USES = {f"{use.__name__}-{arch}": partial(use, arch) for use in (generate, export) for arch in RUNS}
USES |= {f"resume-{arch}": partial(resume, arch) for arch in ("syntax_lstm", "syntax_stacked_lstm")}
USES |= {use.__name__: use for use in (interactive, exported_model, parser)}
USES |= {use.__name__: use for use in (multitext_model, grammar)}
