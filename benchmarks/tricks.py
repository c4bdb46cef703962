"""What each of the CPU's speed tricks gains alone: the extra time with plain torch in its place.

    python -m benchmarks.tricks DATA [--rounds 5] [--only PATTERN]

Each is timed on one batch, with the architecture that uses it most. The least CPU time counts.
"""

import argparse
import logging
import re
import time
from collections.abc import Callable
from functools import cache
from typing import Any
from unittest.mock import patch

import torch
import torch.nn.functional as F
from fairseq import options, tasks
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

import syntax_nmt
from benchmarks.speed import system_flags
from syntax_nmt.kernels.process import tune_process

TOKENS, LENGTH = 2000, 25


def _plain_product(weight: Any, bias: Any, dtype: torch.dtype) -> Callable[..., Any]:
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    return lambda inputs: (
        inputs @ weight.mT if weight.dim() == 3 else F.linear(inputs, weight, bias)
    )


def _plain_scorer(keys: Any, vector: Any, mask: Any) -> Callable[..., Any]:
    return lambda queries: (queries[:, :, None] + keys[:, None]).tanh() @ vector + mask


def _plain_maximum(states: Any, members: Any, owners: Any, count: int) -> Any:
    offsets = torch.searchsorted(owners, torch.arange(count))
    return F.embedding_bag(members, states.float(), offsets, mode="max").to(states.dtype)


def _every_token(tokens: Any, **_: Any) -> tuple[Any, Any]:
    return tokens.flatten(), torch.arange(tokens.numel()).view(tokens.shape)


# The trick; the job and the architecture; the name to replace, under syntax_nmt; and its twin.
TRICKS = [
    (
        "One gradient product for a loop",
        "update lstm",
        "modules.linear.reusable_product",
        _plain_product,
    ),
    ("Projecting distinct tokens", "update lstm", "torch.Tensor.unique", _every_token),
    ("Additive scores", "update lstm", "modules.attention.additive_scorer", _plain_scorer),
    ("Weighted sums", "update lstm", "kernels.products._weighted_sums", lambda x: lambda w: w @ x),
    ("Maxima by rows", "update lightconv", "kernels.segments._Maximum.apply", _plain_maximum),
    ("Dropout by bytes", "update recipe", "modules.dropout.dropout", F.dropout),
    (
        "The fused loss",
        "update recipe",
        "optimization.criterion.cross_entropy_",
        lambda logits, *more: label_smoothed_nll_loss(logits.float().log_softmax(1), *more),
    ),
    ("Packed weights", "search recipe", "modules.linear.reusable_product", _plain_product),
    (
        "Transposed keys",
        "search recipe",
        "modules.attention.split_keys",
        lambda keys, heads: keys.unflatten(2, (heads, -1)).transpose(1, 2).contiguous(),
    ),
    (
        "Candidates by groups",
        "search recipe",
        "search.beam.top_candidates",
        lambda log_probs, scores, count: (log_probs + scores[..., None]).flatten(1).topk(count),
    ),
]


@cache
def work(data: str, job: str) -> Callable[[], object]:
    kind, arch = job.split()
    flags = [flag for flag in system_flags(arch, "syntax") if "user-dir" not in flag]
    flags = [flag for flag in flags if flag != "syntax_nmt"]
    parsed = options.parse_args_and_arch(options.get_training_parser(), [data, *flags])
    cfg = convert_namespace_to_omegaconf(parsed)
    task = tasks.setup_task(cfg.task)
    model, criterion = task.build_model(cfg.model, True), task.build_criterion(cfg.criterion)
    task.load_dataset("valid")
    batches = task.get_batch_iterator(task.dataset("valid"), max_tokens=TOKENS)
    batches = list(batches.next_epoch_itr(shuffle=False))
    batch = batches[len(batches) // 2]
    if kind == "update":
        return lambda: criterion(model, batch)[0].backward()
    search = argparse.Namespace(beam=5, min_len=LENGTH, max_len_b=LENGTH)
    generator = task.build_generator([model], search)
    return lambda: generator.generate([model], batch)


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    tune_process()
    syntax_nmt.register()
    for trick, job, name, twin in TRICKS:
        if re.search(args.only, trick):
            run, ours, plain = work(args.data, job), [], []
            for _ in range(args.rounds):
                ours.append(seconds(run))
                with patch(name if name.startswith("torch") else f"syntax_nmt.{name}", twin):
                    plain.append(seconds(run))
            print(f"| {trick} | {job} | {min(plain) / min(ours) - 1:.0%} |", flush=True)


if __name__ == "__main__":
    main()
