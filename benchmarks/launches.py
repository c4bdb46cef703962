"""Kernel launches and host time on a simulated GPU: ours with the graph, against stock fairseq.

    python -m benchmarks.launches [-v]

The models are 16 wide and the batch has two sentences, so nearly all the time is the host's, which
is what bounds such models on a fast GPU. Both sides compute in fp16, stock as under --fp16.
"""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import options
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.sequence_generator import SequenceGenerator

from benchmarks.simulated_gpu import Launches, opaque_lstm_layers, simulated_gpu
from benchmarks.speed import ARCHITECTURES, both_sides
from syntax_nmt.optimization.criterion import FusedCrossEntropy
from syntax_nmt.search.generator import FastGenerator
from tests import forests

WIDTH, SOURCE_LENGTH, TARGET_LENGTH = 16, 24, 30
SHORT, LONG = 10, 30  # steps of two searches, whose difference leaves out the encoder
DICTIONARY = forests.dictionary()
TASK = SimpleNamespace(source_dictionary=DICTIONARY, target_dictionary=DICTIONARY)


def stock_model(arch: str) -> Any:
    inner = "hidden-size" if "lstm" in ARCHITECTURES[arch][0] else "ffn-embed-dim"
    flags = both_sides(f"--{{0}}-embed-dim {WIDTH} --{{0}}-{inner} {WIDTH}")
    flags = f"DATA --dropout 0.3 {ARCHITECTURES[arch][0]} {flags}"
    flags += f" --decoder-out-embed-dim {WIDTH}" * (inner == "hidden-size")
    args = options.parse_args_and_arch(options.get_training_parser(), flags.split())
    return ARCH_MODEL_REGISTRY[args.arch].build_model(args, TASK).half()


def our_model(arch: str) -> Any:
    changes: dict[str, Any] = {"dropout": 0.3}
    if arch in ("lightconv", "transformer"):
        changes |= {"encoder_layers": 3, "decoder_layers": 3}
    if arch == "transformer":
        changes |= {"encoder_normalize_before": True, "decoder_normalize_before": True}
    model = forests.random_model(ARCHITECTURES[arch][1].split()[1], **changes)
    model.set_precision("fp16")
    return model


def sample(with_graph: bool) -> dict[str, Any]:
    rng = random.Random(0)

    def tokens(length: int) -> torch.Tensor:
        return torch.tensor([*rng.choices(range(4, len(DICTIONARY)), k=length - 1), forests.EOS])

    pairs = [
        (tokens(SOURCE_LENGTH), forests.random_graph(rng, SOURCE_LENGTH - 1), tokens(TARGET_LENGTH))
        for _ in range(2)
    ]
    net_input = {k: v for k, v in forests.net_input(pairs).items() if with_graph or k != "graph"}
    target = torch.stack([pair[2] for pair in pairs])
    return {"net_input": net_input, "target": target, "ntokens": target.numel()}


def measure(work: Callable[[], object]) -> tuple[Counter[str], int, float]:
    """Its operations, its waits, and the least milliseconds of several runs."""
    times = []
    for _ in range(8):
        start = time.process_time()
        work()
        times.append(1000 * (time.process_time() - start))
    launches = Launches()
    with launches.counting():
        work()
    return launches.operations, launches.waits, min(times)


def row(arch: str, ours: bool) -> str:
    model, batch = (our_model if ours else stock_model)(arch).train(), sample(ours)
    criterion = (FusedCrossEntropy if ours else LabelSmoothedCrossEntropyCriterion)(
        TASK, False, 0.1
    )

    def update() -> None:
        model.zero_grad()
        criterion(model, batch)[0].backward()

    def search(steps: int) -> tuple[Counter[str], int, float]:
        kind = FastGenerator if ours else SequenceGenerator
        generator = kind([model], DICTIONARY, beam_size=5, max_len_b=steps, min_len=steps)
        return measure(lambda: generator.generate([model], batch))

    operations, waits, time_taken = measure(update)
    model.eval().make_generation_fast_(beamable_mm_beam_size=5, need_attn=False)
    del batch["net_input"]["prev_output_tokens"]
    short, long, steps = search(SHORT), search(LONG), LONG - SHORT
    in_steps = long[0] - short[0]
    cells = [arch, "ours" if ours else "stock", operations.total(), waits, f"{time_taken:.1f}"]
    cells += [f"{in_steps.total() / steps:.0f}", f"{(long[1] - short[1]) / steps:.0f}"]
    cells += [f"{(long[2] - short[2]) / steps:.2f}"]
    details = f"\n{operations.most_common()}\n{in_steps.most_common()}" * ("-v" in sys.argv)
    return f"| {' | '.join(map(str, cells))} |{details}"


def main() -> None:
    print(
        "| Model | Side | Update: operations | waits | ms | Search step: operations | waits | ms |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with simulated_gpu(), opaque_lstm_layers():
        for arch in ARCHITECTURES:
            for ours in (False, True):
                print(row(arch, ours), flush=True)


if __name__ == "__main__":
    main()
