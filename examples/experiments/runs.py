"""One run: train, choose the length penalty on the development set, and translate."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, read_lines
from syntax_nmt.recipes import THIS_PLUGIN
from syntax_nmt.reports.statistics.metrics import build_metrics
from syntax_nmt.text.generated import Generated, read_hypotheses
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training.length_penalty import Candidate, best_texts, choose_length_penalty

BEAM = 5
RECORD = "run.json"


@dataclass(frozen=True)
class Corpus:
    data: Path
    references: dict[str, Path]  # for valid and test, as distributed

    @property
    def is_raw(self) -> bool:
        return bool(Pipeline.load(self.data).raw)

    @property
    def tokenizer(self) -> str:
        return "13a" if self.is_raw else "none"

    @property
    def metric(self) -> str:
        """sacrebleu's default on raw text, and lower-cased BLEU on tokens."""
        return "BLEU" if self.is_raw else "BLEU-lc"


def hardware() -> str:
    import torch

    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return " ".join([*model[:1], "CPU"])


def _call(command: Sequence[object], log: Path, threads: int) -> float:
    """Run a command, and return the seconds of CPU time that it took."""
    environment = {"OMP_NUM_THREADS": str(threads)} | os.environ
    with log.open("a") as stream:
        process = subprocess.Popen(
            [*map(str, command)], stdout=stream, stderr=stream, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise InputError(f"{command[0]} failed: see {log}")
    return usage.ru_utime + usage.ru_stime


def _candidates(path: Path) -> list[list[Candidate]]:
    def candidate(found: Generated) -> Candidate:
        scores = [float(score) for score in found.token_scores.split()]
        return Candidate(found.plain, sum(scores), len(scores))

    return [[*map(candidate, own)] for own in read_hypotheses(read_lines(path), str(path))]


def run(corpus: Corpus, flags: Sequence[str], folder: Path, threads: int) -> None:
    """Leave valid.txt, test.txt and the record in the folder. An unfinished run resumes."""
    command = shlex.join(["fairseq-train", "DATA", *flags])
    if (folder / RECORD).exists():
        if json.loads((folder / RECORD).read_bytes())["command"] != command:
            raise InputError(f"{folder} holds a run with other flags. Choose another folder.")
        return
    folder.mkdir(parents=True, exist_ok=True)
    log, trained = folder / "log", folder / "trained.json"
    if not trained.exists():
        resumed = (folder / "checkpoint_last.pt").exists()
        train = ["fairseq-train", corpus.data, *flags, *THIS_PLUGIN, "--save-dir", folder]
        seconds = _call(train, log, threads)
        trained.write_text(json.dumps(None if resumed else round(seconds / 60, 1)))

    # A schedule that decays to zero ends at its best. The paper's is constant.
    checkpoint = "checkpoint_last.pt" if "polynomial_decay" in flags else "checkpoint_best.pt"
    search = ["fairseq-generate", corpus.data, *THIS_PLUGIN, "--path", folder / checkpoint]
    search += ["--max-tokens", 3000, "--beam", BEAM, "--nbest", BEAM, "--results-path", folder]
    found = {}
    for split in corpus.references:
        _call([*search, "--gen-subset", split], log, threads)
        found[split] = _candidates(folder / f"generate-{split}.txt")
    metrics = build_metrics([[*read_lines(corpus.references["valid"])]], corpus.tokenizer, False)
    headline = next(metric for metric in metrics if metric.name == corpus.metric)
    penalty = choose_length_penalty(found["valid"], headline)
    for split, candidates in found.items():
        with atomic_file(folder / f"{split}.txt") as stream:
            print(*best_texts(candidates, penalty), sep="\n", file=stream)
    record = {"command": command, "length_penalty": penalty, "hardware": hardware()}
    record["cpu_minutes"] = json.loads(trained.read_bytes())
    with atomic_file(folder / RECORD) as stream:
        json.dump(record, stream)
