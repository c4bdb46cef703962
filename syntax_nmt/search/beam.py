"""Beam search over a batch, on tensors only. By default it finds what fairseq's finds."""

from dataclasses import dataclass
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from syntax_nmt.search.guard import Guard

GROUP = 32
CPU_CHUNK_ELEMENTS = 2**18


class Stepper(Protocol):
    """A model in the middle of a batch. A sentence's hypotheses are consecutive rows."""

    def step(self, tokens: Tensor) -> Tensor:
        """Read one token per row and return the next token's logits, [rows, vocabulary]."""

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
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
class Hypotheses:
    """Each sentence's finished hypotheses, best first. A length of 0 marks an empty place."""

    tokens: Tensor  # [batch, beam, steps], ending in eos
    token_scores: Tensor  # [batch, beam, steps]
    lengths: Tensor  # [batch, beam]
    scores: Tensor  # [batch, beam]


def top_candidates(log_probs: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The best `count` continuations of each sentence: their scores, beams and tokens.

    log_probs is [sentences, beams, vocabulary] and scores [sentences, beams]. The best `count`
    tokens lie in the `count` groups with the best maxima, and maxima are far cheaper than topk.
    """
    sentences, beams, vocabulary = log_probs.shape
    if vocabulary % GROUP:
        log_probs = F.pad(log_probs, (0, -vocabulary % GROUP), value=-torch.inf)
    grouped = log_probs.view(sentences, beams, GROUP, -1)
    groups = grouped.size(3)
    maxima = (grouped.amax(2) + scores[:, :, None]).flatten(1)
    chosen = maxima.topk(min(count, beams * groups), sorted=False).indices
    beam, group = chosen // groups, chosen % groups
    rows = torch.arange(sentences, device=scores.device)[:, None]
    members = (grouped[rows, beam, :, group] + scores[rows, beam, None]).flatten(1)
    best, places = members.topk(min(count, beams * vocabulary - 1))
    which = places // GROUP
    tokens = places % GROUP * groups + group.gather(1, which)
    return best, beam.gather(1, which), tokens.clamp(max=vocabulary - 1)


def _candidates(
    logits: Tensor,
    scores: Tensor,
    step: int,
    must_end: Tensor | None,
    rules: Rules,
    changes: tuple[Tensor, Tensor] | None,
) -> tuple[Tensor, ...]:
    """top_candidates under the rules, a few sentences at a time so that they stay in cache."""
    logits = logits.view(*scores.shape, -1)
    size = max(CPU_CHUNK_ELEMENTS // logits[0].numel(), 1) if logits.is_cpu else len(logits)
    parts = []
    for start in range(0, len(logits), size):
        chunk = slice(start, start + size)
        log_probs = logits[chunk].log_softmax(2, dtype=torch.float32)
        log_probs[..., rules.pad] = -torch.inf
        if changes:
            log_probs.scatter_add_(2, changes[0][chunk], changes[1][chunk])
        if rules.unk_penalty:
            log_probs[..., rules.unk] -= rules.unk_penalty
        if step < rules.min_length:
            log_probs[..., rules.eos] = -torch.inf
        if must_end is not None:
            log_probs[must_end[chunk], :, : rules.eos] = -torch.inf
            log_probs[must_end[chunk], :, rules.eos + 1 :] = -torch.inf
        parts.append(top_candidates(log_probs, scores[chunk], 2 * rules.beam))
    return tuple(map(torch.cat, zip(*parts, strict=True)))


def _fill_gaps(live: Tensor) -> Tensor:
    """The live sentences, in the order that leaves most of them in their place."""
    survivors = live.nonzero()[:, 0]
    order = torch.arange(len(survivors), device=live.device)
    order[~live[: len(order)]] = survivors[survivors >= len(order)]
    return order


class _Finished:
    """The hypotheses of each sentence that have reached eos: for fairseq, the first `beam`."""

    def __init__(self, batch: int, rules: Rules, device: torch.device) -> None:
        self.rules = rules
        self.counts = torch.zeros(batch, dtype=torch.long, device=device)
        self.has_best = torch.full((batch,), not rules.waits_for_best, device=device)
        self.entries: list[tuple[Tensor, Tensor, Tensor, Tensor]] = []

    def add(self, sentences: Tensor, ended: Tensor, tokens: Tensor, totals: Tensor) -> None:
        """Take the candidates marked in `ended` [sentences, candidates], with their histories."""
        slots = self.counts[sentences, None] + ended.cumsum(1) - 1
        self.counts[sentences] += ended.sum(1)
        if self.rules.waits_for_best:
            self.has_best[sentences] |= ended[:, 0]
        else:
            ended = ended & (slots < self.rules.beam)
        row, column = ended.nonzero(as_tuple=True)
        self.entries.append(
            (sentences[row], slots[row, column], tokens[row, column], totals[row, column])
        )

    def goes_on(self, sentences: Tensor) -> Tensor:
        return ((self.counts < self.rules.beam) | ~self.has_best)[sentences]

    def ranked(self) -> Hypotheses:
        beam = self.rules.beam
        width = max(int(self.counts.max()), beam) if self.rules.waits_for_best else beam
        shape = (len(self.counts), width, len(self.entries))
        tokens = self.counts.new_full(shape, self.rules.pad)
        totals = self.counts.new_zeros(shape, dtype=torch.float32)
        lengths = self.counts.new_zeros(shape[:2])
        scores = totals.new_full(shape[:2], -torch.inf)
        for length, (sentence, slot, own_tokens, own_totals) in enumerate(self.entries, 1):
            tokens[sentence, slot, :length] = own_tokens
            totals[sentence, slot, :length] = own_totals
            lengths[sentence, slot] = length
            scores[sentence, slot] = own_totals[:, -1] / length**self.rules.length_penalty
        if width > beam:  # The length penalty ranks the hypotheses, but does not choose them.
            per_token = scores * lengths.clamp(min=1) ** (self.rules.length_penalty - 1)
            scores.scatter_(1, per_token.topk(width - beam, largest=False).indices, -torch.inf)
        scores, order = (
            each[:, :beam] for each in scores.sort(dim=1, descending=True, stable=True)
        )
        rows = torch.arange(len(order), device=order.device)[:, None]
        token_scores = totals.diff(dim=2, prepend=torch.zeros_like(totals[..., :1]))
        return Hypotheses(
            tokens[rows, order], token_scores[rows, order], lengths[rows, order], scores
        )


def beam_search(
    model: Stepper, limits: Tensor, rules: Rules, guard: Guard | None = None
) -> Hypotheses:
    """Search until every sentence has `beam` finished hypotheses or has reached its limit.

    limits is [batch]: the most tokens that each sentence may have before its eos.
    """
    batch, device = len(limits), limits.device
    finished = _Finished(batch, rules, device)
    sentences = torch.arange(batch, device=device)
    # Each starts as one hypothesis. Its history is its tokens and its running total of scores.
    tokens = limits.new_full((batch, 1, 1), rules.eos)
    totals = -guard.debts[:, :, None] if guard else torch.zeros(batch, 1, 1, device=device)
    limit_steps = set(limits.tolist())

    for step in range(max(limit_steps) + 1):
        must_end = limits[sentences] == step if step in limit_steps else None
        logits = model.step(tokens[:, :, -1].flatten())
        changes = guard.changes(tokens[:, :, 1:]) if guard else None
        scores, beams, words = _candidates(logits, totals[:, :, -1], step, must_end, rules, changes)
        rows = torch.arange(len(sentences), device=device)[:, None]
        parents = rows * tokens.size(1) + beams
        tokens = torch.cat([tokens[rows, beams], words[:, :, None]], dim=2)
        is_eos = words == rules.eos
        if guard:
            scores = scores - is_eos * guard.fines(rows, beams)
        totals = torch.cat([totals[rows, beams], scores[:, :, None]], dim=2)

        ended = (is_eos & (scores > -torch.inf))[:, : rules.beam]
        finished.add(sentences, ended, tokens[:, :, 1:], totals[:, :, 1:])
        live = finished.goes_on(sentences)
        if must_end is not None:
            live &= ~must_end
        if not live.any():
            break

        going_on = is_eos.byte().argsort(dim=1, stable=True)[:, : rules.beam]
        order = None if live.all() else _fill_gaps(live)
        if order is not None:
            sentences, rows, going_on = sentences[order], rows[order], going_on[order]
        tokens, totals = tokens[rows, going_on], totals[rows, going_on]
        if guard:
            guard = guard.after(rows, beams[rows, going_on], tokens[:, :, 1:])
        model.select(parents[rows, going_on].flatten(), order)
    return finished.ranked()
