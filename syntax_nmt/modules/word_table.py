"""What the aligner found each source word to become, kept among a model's weights."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.modules.records import SHARED

if TYPE_CHECKING:
    from fairseq.data import Dictionary

KEPT = 12  # target subwords for each entry
UNIT = 64  # one link. Counts are whole numbers, so neither --fp16 nor averaging touches them.
_PRIME = 2**31 - 1
_COPY, _COPY_IF_RARE = 0.1, 0.2


@dataclass(frozen=True)
class Options:
    """The target subwords that each source token may become. The last of them is its copy."""

    subwords: Tensor = field(metadata=SHARED)  # [sentences, length, options]
    chances: Tensor = field(metadata=SHARED)  # the same, with 0 where there is none


class WordTable(nn.Module):
    """An entry for each source subword, and for each word of several, with what it is linked to."""

    keys: Tensor  # [entries], sorted: a subword's number, or below 0 a word's hash
    subwords: Tensor  # [entries, KEPT]
    counts: Tensor  # [entries, KEPT]
    edges: Tensor  # [source vocabulary, 2], whether words part before and after a subword
    copies: Tensor  # [source vocabulary], the same subword in the target's; 0 for none

    def __init__(self, source: "Dictionary", target: "Dictionary") -> None:
        super().__init__()
        self.targets, self.specials = len(target), source.nspecial
        copies = torch.tensor([target.indices.get(symbol, 0) for symbol in source.symbols])
        copies[[source.pad(), source.unk()]] = 0
        self.register_buffer("copies", copies, persistent=False)
        self.register_buffer("edges", torch.ones(len(source), 2, dtype=torch.bool))
        self.register_buffer("keys", torch.tensor([source.eos()]))
        for name, first in (("subwords", target.eos()), ("counts", 1000 * UNIT)):
            self.register_buffer(name, F.pad(torch.tensor([[first]]), (0, KEPT - 1)).int())

    def set_edges(self, edges: Tensor) -> None:
        self.edges[self.specials :] = edges[self.specials :]

    def keys_of(self, tokens: Tensor) -> Tensor:
        """The key of the word that each of tokens [rows, length] is in."""
        before, after = self.edges[tokens].unbind(2)
        starts = before | F.pad(after, (1, -1), value=True)
        places = torch.arange(tokens.size(1), device=tokens.device)
        within = places - (places * starts).cummax(1).values
        hashes = (tokens * 1_000_003 + within * 7_368_787 + 1) % _PRIME
        for _ in range(2):
            hashes = (hashes * hashes + 12_345) % _PRIME
        firsts = places - within
        sums = torch.zeros_like(tokens).scatter_add_(1, firsts, hashes * (tokens + 65_537))
        is_whole = starts & F.pad(starts, (-1, 1), value=True)
        return torch.where(is_whole, tokens, -1 - sums.gather(1, firsts).abs())

    def learn(self, keys: Tensor, subwords: Tensor, links: Tensor) -> None:
        """Count these [occurrences], each worth so many links.

        Of an old count and a new one the larger stays, so a corpus that comes again adds nothing.
        """
        old_keys, old_subwords, old_counts = (
            each.flatten().cpu().long()
            for each in (self.keys[:, None].expand(-1, KEPT), self.subwords, self.counts)
        )
        keys, entries = torch.cat([old_keys, keys]).unique(return_inverse=True)
        pairs = entries * self.targets + torch.cat([old_subwords, subwords])
        pairs, places = pairs.unique(return_inverse=True)
        old, new = places.split([len(old_keys), len(links)])
        counts = torch.zeros_like(pairs).index_add_(0, new, (UNIT * links).round().long())
        counts = counts.scatter_reduce_(0, old, old_counts, "amax").clamp_(max=_PRIME)
        order = (pairs // self.targets * 2**31 - counts).argsort(stable=True)
        entries = pairs[order] // self.targets
        ranks = torch.arange(len(order)) - torch.searchsorted(entries, entries)
        kept = (ranks < KEPT) & (counts[order] > 0)
        self.keys = keys.to(self.keys.device)
        for name, values in (("subwords", pairs % self.targets), ("counts", counts)):
            table = torch.zeros(len(keys), KEPT, dtype=torch.int32)
            table[entries[kept], ranks[kept]] = values[order[kept]].int()
            setattr(self, name, table.to(self.keys.device))

    def forward(self, tokens: Tensor, learnt_targets: Tensor | None = None) -> Options:
        """For tokens [rows, length]. A subword's own entry counts for less beside its word's.

        A training pair's own links are left out, or rare words would always seem to be known.
        """
        words = self.keys_of(tokens)
        keys, in_pieces = torch.stack([words, tokens], 2), words < 0
        entries = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        found = self.keys[entries] == keys
        found[..., 0] &= in_pieces
        subwords = self.subwords[entries].long()
        counts = self.counts[entries] * found[..., None] / UNIT
        if learnt_targets is not None:
            said = counts.new_zeros(len(tokens), self.targets).scatter_(1, learnt_targets, 1.0)
            own = said.gather(1, subwords.flatten(1)).view_as(counts)
            own[:, :, 1] /= 2  # the subwords of a word share its links
            counts = (counts - own).clamp(min=0)
        totals = counts.sum(3, keepdim=True) + 1
        chances, rarity = counts / totals, 1 / totals[:, :, 0]
        chances[:, :, 1] *= rarity
        copies = self.copies[tokens][..., None]
        copying = (copies > 0) * (_COPY + _COPY_IF_RARE * in_pieces[..., None] * rarity)
        return Options(
            torch.cat([subwords.flatten(2), copies], 2), torch.cat([chances.flatten(2), copying], 2)
        )

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *more: Any) -> None:
        entries = len(state_dict.get(f"{prefix}keys", self.keys))
        for name in ("keys", "subwords", "counts"):
            old = getattr(self, name)
            setattr(self, name, old.new_zeros(entries, *old.shape[1:]))
        super()._load_from_state_dict(state_dict, prefix, *more)
