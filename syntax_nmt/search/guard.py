"""Holding a beam search to its sources' stand-ins, and keeping it out of loops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

# Each hypothesis starts this much in debt for each stand-in, and has it back on writing that. So
# the beam keeps those that have written one, and a complete translation has its true score.
DEPOSIT = 3.0
# For each stand-in that is still owed at the end. It only ranks the finished hypotheses: charged
# within the beam, it would make them ramble on in place of ending.
FINE = 8.0
MAX_ECHO = 8  # tokens that a translation may have twice, beyond what its source has
_REPEAT_LENGTHS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256)


def longest_repeat(tokens: Sequence[str]) -> int:
    """Roughly, the length of the longest run of tokens that stands twice."""
    found = 0
    for length in _REPEAT_LENGTHS:
        runs = [tuple(tokens[at : at + length]) for at in range(len(tokens) - length + 1)]
        if len(set(runs)) == len(runs):
            break
        found = length
    return found


@dataclass(frozen=True)
class Guard:
    """The state of each hypothesis. Before the first step, each sentence has one."""

    symbols: Tensor  # [symbols], target tokens
    counted: Tensor  # [sentences, symbols], whether it may be written only as often as it is owed
    repeats: Tensor  # [sentences], the source's longest_repeat
    owed: Tensor  # [sentences, beams, symbols]
    # [sentences, beams, steps]: in column p - 1, how many of the last tokens equal that p before.
    echoes: Tensor

    @classmethod
    def of(cls, symbols: Tensor, owed: Tensor, counted: Tensor, repeats: Tensor) -> "Guard":
        """`owed` is [sentences, symbols]."""
        return cls(symbols, counted, repeats, owed[:, None], owed.new_zeros(len(owed), 1, 0))

    @property
    def debts(self) -> Tensor:
        """[sentences, beams]."""
        return DEPOSIT * self.owed.sum(2)

    def changes(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens, and what to add to their log probabilities: both [sentences, beams, changes].

        `tokens` [sentences, beams, steps] is what has been written. The next may not complete a
        third copy in a row of any phrase, nor a long second copy anywhere.
        """
        periods = torch.arange(1, tokens.size(2) + 1, device=tokens.device)
        slack = 2 * self.repeats[:, None, None]
        limits = torch.minimum(torch.maximum(2 * periods, slack), MAX_ECHO + slack)
        loops = torch.where(self.echoes + 1 >= limits, -torch.inf, 0.0)
        spent = torch.where(self.counted[:, None], -torch.inf, 0.0)
        stand_ins = torch.where(self.owed > 0, DEPOSIT, spent)
        symbols = self.symbols.expand(*tokens.shape[:2], -1)
        return torch.cat([tokens.flip(2), symbols], 2), torch.cat([loops, stand_ins], 2)

    def fines(self, rows: Tensor, beams: Tensor) -> Tensor:
        """What the hypotheses [rows, beams] lose if they end here."""
        return FINE * self.owed[rows, beams].sum(2)

    def after(self, rows: Tensor, beams: Tensor, tokens: Tensor) -> "Guard":
        """The hypotheses [rows, beams], which have each written the last of their `tokens`."""
        newest, earlier = tokens[:, :, -1:], tokens[:, :, :-1].flip(2)
        echoes = (self.echoes[rows, beams] + 1) * (earlier == newest)
        return replace(
            self,
            counted=self.counted[rows[:, 0]],
            repeats=self.repeats[rows[:, 0]],
            owed=(self.owed[rows, beams] - (newest == self.symbols).long()).clamp(min=0),
            echoes=F.pad(echoes, (0, 1)),
        )
