"""`syntax-nmt train` against translation by parsing and a stock Transformer, at equal minutes.

    python -m benchmarks.train TRAIN DEV TEST -s en -t yo --work DIR --minutes 30 [-- TRAIN_OPTIONS]

The systems run one after the other and go by the clock, so the machine must be otherwise idle.
Those that DIR already holds are not run again. `--systems half monolingual` measures
`--monolingual`: half of the pairs, without and with the other half's target text.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.measure import Cost
from syntax_nmt.inference.grammar_words import GLUE, cut_signs, join_signs
from syntax_nmt.recipes import THIS_PLUGIN
from syntax_nmt.reports.compare import compare
from syntax_nmt.text.generated import read_hypotheses
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.parallel.corpus import find_corpus
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.text.pipeline import Pipeline

# Small, heavily regularised and with few subwords, as is usual for ten thousand pairs.
TRANSFORMER = """
--arch transformer --share-all-embeddings --encoder-normalize-before --decoder-normalize-before
--encoder-layers 3 --encoder-embed-dim 256 --encoder-ffn-embed-dim 1024 --encoder-attention-heads 4
--decoder-layers 3 --decoder-embed-dim 256 --decoder-ffn-embed-dim 1024 --decoder-attention-heads 4
--dropout 0.3 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
--optimizer adam --adam-betas (0.9,0.98) --weight-decay 0.0001 --clip-norm 1
--lr 0.001 --lr-scheduler inverse_sqrt --warmup-updates 400 --max-tokens 2048
--validate-interval 3 --save-interval 3 --no-epoch-checkpoints --num-workers 0
"""
# The plugin is loaded only so that torch accepts fairseq's checkpoints.
STOCK = (*THIS_PLUGIN, "--task", "translation", "--required-batch-size-multiple", 1)
MERGES = 4000
JOINER = "\uffed"  # the visible mark of a cut, as OpenNMT writes it


@dataclass(frozen=True)
class Setting:
    corpora: tuple[str, str, str]  # training, development and test
    languages: tuple[str, str]
    minutes: float
    tokenized: bool
    options: Sequence[str]  # for `syntax-nmt train`

    def pairs(self, split: int) -> list[Pair]:
        return list(find_corpus(self.corpora[split], self.languages).pairs())

    @property
    def flags(self) -> list[str]:
        return ["-s", self.languages[0], "-t", self.languages[1], *["--tokenized"] * self.tokenized]


def _write(path: Path, lines: Sequence[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def by_train(setting: Setting, folder: Path, cost: Cost, *changes: object) -> list[str]:
    """Translating comes on top of its minutes, and is left out of its cost."""
    corpus, *more = changes or setting.corpora[:1]
    more += ["--valid", setting.corpora[1], *setting.options]
    more += ["--minutes", setting.minutes, "-o", folder / "model"]
    cost.run("syntax-nmt", "train", corpus, *setting.flags, *more)
    text = _write(folder / "test", [pair.source for pair in setting.pairs(2)])
    tokens = ["--tokenized", "--no-detokenize"] * setting.tokenized
    return Cost().output("syntax-nmt", "translate", "--model", folder / "model", *tokens, text)


def by_half(setting: Setting, folder: Path, cost: Cost, *more: object) -> list[str]:
    for side, language in enumerate(setting.languages):
        _write(folder / f"half.{language}", [pair[side] for pair in setting.pairs(0)[::2]])
    return by_train(setting, folder, cost, folder / "half", *more)


def by_monolingual(setting: Setting, folder: Path, cost: Cost) -> list[str]:
    text = _write(folder / "monolingual", [pair.target for pair in setting.pairs(0)[1::2]])
    return by_half(setting, folder, cost, "--monolingual", text)


def by_parsing(setting: Setting, folder: Path, cost: Cost) -> list[str]:
    """`syntax-nmt multitext` with its defaults, for as long as it takes.

    Punctuation is cut loose as in `train`. Moses would also cut tone marks from their letters.
    """
    files = []
    for split in range(3):
        pairs = setting.pairs(split)
        for side, language in enumerate(setting.languages):
            lines = [normalize(pair[side]) for pair in pairs]
            if not setting.tokenized:
                lines = [" ".join(cut_signs(x.split())).replace(GLUE, JOINER) for x in lines]
            files.append(_write(folder / f"{split}.{language}", lines))
    model = folder / "grammar"
    options = ["--valid", *files[2:4], "--tune", "forward", "-o", model]
    cost.run("syntax-nmt", "multitext", "train", *files[:2], *options)
    lines = Cost().output("syntax-nmt", "multitext", "translate", "--model", model, files[4])
    return [" ".join(join_signs(line.replace(JOINER, GLUE).split())) for line in lines]


def by_transformer(setting: Setting, folder: Path, cost: Cost) -> list[str]:
    """It trains for all the minutes; preparing comes on top."""
    data, splits = folder / "data", ("--trainpref", "--validpref", "--testpref")
    options = [part for pair in zip(splits, setting.corpora, strict=True) for part in pair]
    options += ["--no-trees", "--joined-dictionary", "--bpe-merges", MERGES, "--max-length", 250]
    cost.run("syntax-nmt", "preprocess", *setting.flags, *options, "--destdir", data)
    options = [*TRANSFORMER.split(), "--stop-time-hours", setting.minutes / 60]
    options += ["--skip-invalid-size-inputs-valid-test", "--save-dir", folder]
    cost.run("fairseq-train", data, *STOCK, *options)
    search = ["--path", folder / "checkpoint_best.pt", "--beam", 5, "--max-tokens", 3000]
    log = Cost().output("fairseq-generate", data, *STOCK, *search)
    pipeline, found = Pipeline.load(data), read_hypotheses(log, "fairseq-generate")
    return [pipeline.decode_target(best.tokens.split(), setting.tokenized) for best, *_ in found]


SYSTEMS = {
    "parsing": by_parsing,
    "transformer": by_transformer,
    "train": by_train,
    "half": by_half,
    "monolingual": by_monolingual,
}


def measure(name: str, setting: Setting, work: Path) -> tuple[list[str], Cost]:
    folder = work / f"{name}-{'-'.join(setting.languages)}-{setting.minutes:g}"
    record = folder / "result.json"
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)  # a resumed run would not show its whole cost
        folder.mkdir(parents=True)
        cost = Cost()
        lines = SYSTEMS[name](setting, folder, cost)
        record.write_text(json.dumps([lines, asdict(cost)]))
    lines, cost = json.loads(record.read_bytes())
    return lines, Cost(**cost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs=3, metavar="CORPUS")
    parser.add_argument("-s", required=True)
    parser.add_argument("-t", required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--tokenized", action="store_true")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=[*SYSTEMS][:3])
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args, options = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    setting = Setting(args.corpora, (args.s, args.t), args.minutes, args.tokenized, options)

    results = {name: measure(name, setting, args.work) for name in args.systems}
    references = [normalize(pair.target) for pair in setting.pairs(2)]
    runs = {name: [lines] for name, (lines, _) in results.items()}
    tokenizer, metric = ("none", "BLEU-lc") if args.tokenized else ("13a", "BLEU")
    systems = compare([references], runs, tokenizer=tokenizer).systems
    print(f"| System | {metric} | chrF | p against the first | Minutes | CPU minutes | GB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (_, cost) in results.items():
        bleu, chrf = systems[name][metric], systems[name]["chrF"]
        p_value = "" if bleu.p_value is None else f"{bleu.p_value:.3f}"
        print(
            f"| {name} | {bleu.score:.1f} | {chrf.score:.1f} | {p_value} | {cost.seconds / 60:.1f} "
            f"| {cost.cpu_seconds / 60:.1f} | {cost.megabytes / 1024:.1f} |"
        )


if __name__ == "__main__":
    main()
