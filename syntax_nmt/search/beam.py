"""Beam search over a batch. By default it finds what fairseq's finds.

The model's device does the work that spans the vocabulary, and NumPy keeps the books. So a step
waits for a GPU once, and spares a CPU torch's overhead on small arrays.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from syntax_nmt.kernels.candidates import top_candidates
from syntax_nmt.search.guard import Guard

CPU_CHUNK_ELEMENTS = 2**18


class Stepper(Protocol):
    """A model in the middle of a batch. A sentence's hypotheses are consecutive rows."""

    def step(self, tokens: Tensor) -> Tensor:
        """Read one token per row and return the next token's logits, [rows, vocabulary]."""

    def select(self, rows: Tensor, sentences: np.ndarray | None) -> None:
        """Continue from these rows; and only with these sentences, if some have finished."""


@dataclass(frozen=True)
class Rules:
    """What a search may output and how it ranks finished hypotheses."""

    beam: int
    pad: int
    eos: int
    unk: int
    min_length: int = 1
    length_penalty: float = 1.0
    unk_penalty: float = 0.0
    # fairseq stops at `beam` finished hypotheses, though a likelier one may be about to finish.
    waits_for_best: bool = False


@dataclass(frozen=True)
class Finished:
    tokens: np.ndarray  # ending in eos
    totals: np.ndarray  # the running total of its scores, after each token

    def score(self, length_penalty: float) -> float:
        return float(self.totals[-1] / len(self.tokens) ** length_penalty)


def _candidates(
    logits: Tensor,
    totals: np.ndarray,
    step: int,
    must_end: np.ndarray,
    rules: Rules,
    changes: tuple[np.ndarray, ...],
) -> tuple[np.ndarray, ...]:
    """Scores, beams and tokens under the rules. A CPU takes what its cache holds at once."""
    logits = logits.view(*totals.shape, -1)
    size = max(CPU_CHUNK_ELEMENTS // logits[0].numel(), 1) if logits.is_cpu else len(logits)
    scores, *changed = (torch.as_tensor(each, device=logits.device) for each in (totals, *changes))
    parts = []
    for start in range(0, len(logits), size):
        chunk = slice(start, start + size)
        log_probs = logits[chunk].log_softmax(2, dtype=torch.float32)
        log_probs[..., rules.pad].fill_(-torch.inf)
        if changed:
            log_probs.scatter_add_(2, changed[0][chunk], changed[1][chunk])
        if rules.unk_penalty:
            log_probs[..., rules.unk] -= rules.unk_penalty
        if step < rules.min_length:
            log_probs[..., rules.eos] = -torch.inf
        if must_end[chunk].any():
            ending = torch.as_tensor(must_end[chunk], device=logits.device)
            log_probs[ending, :, : rules.eos] = -torch.inf
            log_probs[ending, :, rules.eos + 1 :] = -torch.inf
        found = top_candidates(log_probs, scores[chunk], 2 * rules.beam)
        parts.append([each.numpy(force=True) for each in found])
    best, places = map(np.concatenate, zip(*parts, strict=True))
    return best, *np.divmod(places, logits.size(2))


def _fill_gaps(live: np.ndarray) -> np.ndarray:
    """The live sentences, in the order that leaves most of them in their place."""
    survivors = np.flatnonzero(live)
    order = np.arange(len(survivors))
    order[~live[: len(order)]] = survivors[survivors >= len(order)]
    return order


def _ranked(finished: list[Finished], rules: Rules) -> list[Finished]:
    """fairseq takes the first `beam`. The length penalty ranks them, but does not choose them."""
    if rules.waits_for_best:
        finished = sorted(finished, key=lambda each: -each.score(1))
    return sorted(finished[: rules.beam], key=lambda each: -each.score(rules.length_penalty))


def beam_search(
    model: Stepper, limits: Tensor, rules: Rules, guard: Guard | None = None
) -> list[list[Finished]]:
    """Each sentence's hypotheses, best first, once it has `beam` of them or is at its limit.

    limits is [batch], on the model's device: the most tokens that each may have before its eos.
    """

    def for_model(values: np.ndarray) -> Tensor:
        return torch.as_tensor(values.ravel(), device=limits.device)

    batch, longest = len(limits), limits.numpy(force=True)
    finished: list[list[Finished]] = [[] for _ in range(batch)]
    counts, has_best = np.zeros(batch, int), np.full(batch, not rules.waits_for_best)
    sentences = np.arange(batch)
    # Each starts as one hypothesis. Its history is its tokens and its running total of scores.
    tokens = np.full((batch, 1, 1), rules.eos, np.int64)
    totals = -guard.debts[:, :, None] if guard else np.zeros((batch, 1, 1), np.float32)

    for step in range(longest.max() + 1):
        must_end = longest[sentences] == step
        logits = model.step(for_model(tokens[:, :, -1]))
        changes = guard.changes(tokens[:, :, 1:]) if guard else ()
        scores, beams, words = _candidates(logits, totals[:, :, -1], step, must_end, rules, changes)
        rows = np.arange(len(sentences))[:, None]
        parents = rows * tokens.shape[1] + beams
        is_eos = words == rules.eos
        if guard:
            scores = scores - is_eos * guard.fines(rows, beams)
        tokens = np.concatenate([tokens[rows, beams], words[:, :, None]], axis=2)
        totals = np.concatenate([totals[rows, beams], scores[:, :, None]], axis=2)

        ended = (is_eos & (scores > -np.inf))[:, : rules.beam]
        for row, column in np.argwhere(ended).tolist():
            hypothesis = Finished(tokens[row, column, 1:].copy(), totals[row, column, 1:].copy())
            finished[sentences[row]].append(hypothesis)
        counts[sentences] += ended.sum(1)
        has_best[sentences] |= ended[:, 0]
        live = ((counts < rules.beam) | ~has_best)[sentences] & ~must_end
        if not live.any():
            break

        going_on = is_eos.argsort(axis=1, kind="stable")[:, : rules.beam]
        order = None if live.all() else _fill_gaps(live)
        if order is not None:
            sentences, rows, going_on = sentences[order], rows[order], going_on[order]
        tokens, totals = tokens[rows, going_on], totals[rows, going_on]
        if guard:
            guard = guard.after(rows, beams[rows, going_on], tokens[:, :, 1:])
        model.select(for_model(parents[rows, going_on]), order)
    return [_ranked(each, rules) for each in finished]
