"""What self-attention keeps of a translation so far, such that no beam's keys are ever copied."""

from dataclasses import dataclass, field
from functools import lru_cache

import torch
from torch import Tensor

from syntax_nmt.kernels.attention import split_heads
from syntax_nmt.modules.attention import Memory
from syntax_nmt.modules.records import SHARED

_ROOM_IN_STEPS = 16  # ahead of those that are taken


@lru_cache(maxsize=8)
def _own_past(beams: int, steps: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """The mask among new positions, [beams, steps, beams * steps]: no other beam, and no future."""
    with torch.inference_mode(False):
        places = torch.arange(beams * steps, device=device)
        sees = (places[:, None] >= places) & (places[:, None] // steps == places // steps)
        return sees.to(dtype).log().view(beams, steps, -1)


@dataclass(frozen=True)
class Past:
    """The keys and values that any hypothesis of a sentence has had, in the order of writing.

    A hypothesis is the mask that picks its own ancestors among them. It is scored against the
    keys of its whole beam, which beside the layers' products costs little up to a beam of dozens.
    """

    mask: Tensor  # [rows, taken]
    keys: Tensor = field(metadata=SHARED)  # [sentences, heads, room, dim]
    values: Tensor = field(metadata=SHARED)


def extend(past: Past | None, keys: Tensor, values: Tensor, heads: int) -> tuple[Past, Memory]:
    """Add new positions, each [rows, steps, heads * dim]. The memory is what these may read."""
    rows, steps, width = keys.shape
    sentences = rows if past is None else len(past.keys)
    keys, values = (each.reshape(sentences, -1, width) for each in (keys, values))
    mask = _own_past(rows // sentences, steps, keys.dtype, keys.device)
    if past is None:
        keys, values = split_heads(keys, heads), split_heads(values, heads)
        return Past(mask[:, -1].expand(rows, -1), keys, values), Memory(keys, values, mask[None])
    taken = past.mask.size(1)
    end = taken + keys.size(1)
    earlier = past.mask.view(sentences, -1, 1, taken).expand(-1, -1, steps, -1)
    mask = torch.cat([earlier, mask.expand(sentences, -1, -1, -1)], dim=3)
    keys, values = _written(past.keys, taken, keys), _written(past.values, taken, values)
    memory = Memory(keys[:, :, :end], values[:, :, :end], mask.view(sentences, 1, -1, end))
    return Past(mask[:, :, -1].flatten(0, 1), keys, values), memory


def _written(store: Tensor, taken: int, new: Tensor) -> Tensor:
    (batch, heads, _, dim), count = store.shape, new.size(1)
    new = new.unflatten(2, (heads, dim)).transpose(1, 2)
    if new.requires_grad:
        return torch.cat([store[:, :, :taken], new], dim=2)
    if taken + count > store.size(2):
        room = taken + max(taken // 2, _ROOM_IN_STEPS * count)
        old, store = store, new.new_empty(batch, heads, room, dim)
        store[:, :, :taken] = old[:, :, :taken]
    store[:, :, taken : taken + count] = new
    return store
