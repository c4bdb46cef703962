"""Sums, means and maxima over sets of rows, for a whole batch at once."""

from dataclasses import dataclass

import torch
from torch import Tensor

from syntax_nmt.kernels.segments import Reduction, reduce_segments


@dataclass(frozen=True)
class Groups:
    """Sets of rows, none empty: set i is members[offsets[i] : offsets[i + 1]]."""

    members: Tensor
    owners: Tensor  # the set of each member, ascending
    offsets: Tensor

    @classmethod
    def from_pairs(cls, owners: Tensor, members: Tensor, count: int) -> "Groups":
        """`count` sets, with members[j] in the set owners[j]."""
        owners, order = owners.sort(stable=True)
        bounds = torch.arange(count + 1, device=owners.device)
        return cls(members[order], owners, torch.searchsorted(owners, bounds))

    def reduce(self, states: Tensor, reduction: Reduction) -> Tensor:
        """One vector for each set: [rows, dim] -> [sets, dim]."""
        return reduce_segments(states, self.members, self.owners, self.offsets, reduction)
