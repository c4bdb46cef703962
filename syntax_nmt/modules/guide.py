"""Guiding a decoder by a word table: what is translated, what comes next, and what that may become.

A small corpus teaches attention slowly, and rare words hardly at all. Each token that is written is
traced to the source tokens that the table could have turned into it. That steers the attention, and
the attention raises the logits of the table's options.
"""

from dataclasses import dataclass, field, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.modules.records import SHARED
from syntax_nmt.modules.word_table import Options

REACH = 4  # an attention score sees the traces of this many tokens on either side
COVERED, COVERED_AGAIN, RECENT, LATEST = TRACES = range(4)
# These weights are stored small, so that they learn quickly at the rate that suits the others.
_GAIN = 4.0
_FADING = 0.6  # of the recent trace, at each step
_JUMP, _JUMP_DECAY = 12, 0.75
_ANYWHERE, _NEARBY = 0.15, 3.0  # how a source token's place counts, in tracing
_UNLINKED = 0.05  # the chance that a token translates none
_GATE_SCALE, _SHARPNESS = 0.1, 300.0


@dataclass(frozen=True)
class Progress:
    """How far each hypothesis has come through its source."""

    recent: Tensor  # [rows, length]
    covered: Tensor  # [rows, length], the target tokens traced to each
    options: Options
    is_word: Tensor = field(metadata=SHARED)  # [sentences, 1, length]
    firsts: Tensor = field(metadata=SHARED)  # [sentences, 1, options], where its subword first is


def _windows(values: Tensor, reach: int) -> Tensor:
    """[..., length] -> [..., length, 2 * reach + 1]."""
    return F.pad(values, (reach, reach)).unfold(-1, 2 * reach + 1, 1)


def _shares(values: Tensor, slack: float) -> Tensor:
    return values / (values.sum(-1, keepdim=True) + slack)


def trace(tokens: Tensor, progress: Progress) -> tuple[Tensor, Progress]:
    """The TRACES after each of tokens [rows, steps], as [rows, steps, TRACES, length].

    A token is put down to words near the recent ones, and to those that are not yet covered.
    """
    subwords, chances = progress.options.subwords[:, None], progress.options.chances[:, None]
    fits = ((subwords == tokens.reshape(len(subwords), -1, 1, 1)) * chances).sum(3)
    fits = (fits * progress.is_word).view(*tokens.shape, -1)
    offsets = torch.arange(1 - _JUMP, _JUMP + 2, device=tokens.device)  # 0 is the token before
    jumps = _NEARBY * _JUMP_DECAY ** offsets.abs().to(fits.dtype)
    recent, covered, steps = progress.recent, progress.covered, []
    focus = _shares(recent, 0.1)
    for fit in fits.unbind(1):
        prior = (_ANYWHERE + _windows(focus, _JUMP) @ jumps) / (1 + 2 * covered.square())
        latest = _shares(fit * prior, _UNLINKED)
        recent, covered = torch.add(latest, recent, alpha=_FADING), covered + latest
        focus = _shares(recent, 0.1)
        steps += [covered, covered / 3, focus, latest]
    traces = torch.stack(steps, 1).unflatten(1, (-1, len(TRACES))).clamp_(max=1)
    return traces, replace(progress, recent=recent, covered=covered)


class Guide(nn.Module):
    def __init__(self, dim: int, layers: int, heads: int, vocabulary: int) -> None:
        super().__init__()
        self.layers, self.vocabulary = layers, vocabulary
        # The first layer starts by looking at what is left, and the others at what comes next.
        steering = torch.zeros(layers, heads, len(TRACES), 2 * REACH + 1)
        steering[0, :, COVERED, REACH], steering[1:, :, COVERED, REACH] = -3, -1.5
        steering[1:, :, RECENT, : REACH + 3] = torch.tensor([2.0, 2, 3, 3, 2, 2, 1])
        steering[1:, :, LATEST, REACH - 1] = 2
        self.steering = nn.Parameter(steering.view(layers * heads, -1) / _GAIN)
        self.summary = nn.Parameter(torch.zeros(4, dim))
        self.gates = nn.Parameter(torch.zeros(dim, 2))  # for the table's options, and for copies

    def begin(self, options: Options, padding: Tensor) -> Progress:
        subwords = options.subwords.flatten(1)
        places = torch.arange(subwords.size(1), device=subwords.device).expand_as(subwords)
        firsts = subwords.new_full((len(subwords), self.vocabulary), subwords.size(1))
        firsts = firsts.scatter_reduce_(1, subwords, places, "amin").gather(1, subwords)
        nothing = options.chances.new_zeros(padding.shape)
        is_word = F.pad(~padding, (-1, 1))  # neither padding nor the end of the sentence
        return Progress(nothing, nothing, options, is_word[:, None], firsts[:, None])

    def follow(
        self, tokens: Tensor, progress: Progress, dtype: torch.dtype
    ) -> tuple[Tensor, tuple[Tensor, ...], Progress]:
        """What to add to the inputs for tokens [rows, steps], and to each layer's source mask."""
        traces, progress = trace(tokens, progress)
        is_word = progress.is_word
        traces = traces.view(len(is_word), -1, *traces.shape[2:])  # [sentences, queries, ...]
        near = _windows(traces.to(dtype), REACH).permute(0, 2, 4, 1, 3)
        steering = (_GAIN * self.steering.to(dtype)).expand(len(near), -1, -1)
        biases = torch.bmm(steering, near.reshape(len(near), steering.size(2), -1))

        left = ((1 - traces[:, :, COVERED]) * is_word).sum(2)
        ahead = (traces[:, :, RECENT].cumsum(2) * is_word).sum(2)
        share, linked = left / is_word.sum(2).clamp(min=1), traces[:, :, LATEST].sum(2)
        facts = torch.stack([share, left.log1p() / 2, ahead.log1p() / 2, linked], 2)
        added = (_GAIN * facts).to(dtype) @ self.summary.to(dtype)
        masks = biases.unflatten(2, near.shape[3:]).chunk(self.layers, 1)
        return added.view(*tokens.shape, -1), masks, progress

    def favour(self, states: Tensor, weights: Tensor, progress: Progress) -> tuple[Tensor, Tensor]:
        """Decoded.favoured, from the states [rows, steps, dim] and their source attention."""
        subwords, chances = progress.options.subwords, progress.options.chances
        sentences, length, count = subwords.shape
        gates = (states @ self.gates.to(states.dtype)).view(sentences, -1, 2)
        gates = gates.to(torch.promote_types(gates.dtype, torch.float32))
        gates = _SHARPNESS * (_GATE_SCALE * gates).exp()
        gates = torch.cat([gates[..., :1].expand(-1, -1, count - 1), gates[..., 1:]], 2)
        votes = weights.view(sentences, -1, length, 1) * (chances[:, None] * gates[:, :, None])
        votes = votes.flatten(2)
        votes = torch.zeros_like(votes).scatter_add_(2, progress.firsts.expand_as(votes), votes)
        shape = (*states.shape[:2], -1)
        favoured = subwords.view(sentences, 1, -1).expand_as(votes).reshape(shape)
        return favoured, votes.log1p().to(states.dtype).view(shape)
