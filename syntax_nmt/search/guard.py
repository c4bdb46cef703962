"""Holding a beam search to its sources' stand-ins, and keeping it out of loops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

Array = np.ndarray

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

    symbols: Array  # [symbols], target tokens
    counted: Array  # [sentences, symbols], whether it may be written only as often as it is owed
    repeats: Array  # [sentences], the source's longest_repeat
    owed: Array  # [sentences, beams, symbols]
    # [sentences, beams, steps]: in column p - 1, how many of the last tokens equal that p before.
    echoes: Array

    @classmethod
    def of(cls, symbols: Array, owed: Array, counted: Array, repeats: Array) -> "Guard":
        """`owed` is [sentences, symbols]."""
        return cls(symbols, counted, repeats, owed[:, None], np.zeros((len(owed), 1, 0), int))

    @property
    def debts(self) -> Array:
        """[sentences, beams]."""
        return DEPOSIT * self.owed.sum(2, dtype=np.float32)

    def changes(self, tokens: Array) -> tuple[Array, Array]:
        """Tokens, and what to add to their log probabilities: both [sentences, beams, changes].

        `tokens` [sentences, beams, steps] is what has been written. The next may not complete a
        third copy in a row of any phrase, nor a long second copy anywhere.
        """
        periods = np.arange(1, tokens.shape[2] + 1)
        slack = 2 * self.repeats[:, None, None]
        limits = np.minimum(np.maximum(2 * periods, slack), MAX_ECHO + slack)
        loops = np.where(self.echoes + 1 >= limits, -np.inf, 0.0)
        spent = np.where(self.counted[:, None], -np.inf, 0.0)
        stand_ins = np.where(self.owed > 0, DEPOSIT, spent)
        symbols = np.broadcast_to(self.symbols, self.owed.shape)
        changed = np.concatenate([tokens[:, :, ::-1], symbols], 2)
        return changed, np.concatenate([loops, stand_ins], 2, dtype=np.float32)

    def fines(self, rows: Array, beams: Array) -> Array:
        """What the hypotheses [rows, beams] lose if they end here."""
        return FINE * self.owed[rows, beams].sum(2, dtype=np.float32)

    def after(self, rows: Array, beams: Array, tokens: Array) -> "Guard":
        """The hypotheses [rows, beams], which have each written the last of their `tokens`."""
        newest, echoes = tokens[:, :, -1:], np.zeros_like(tokens)
        echoes[:, :, :-1] = (self.echoes[rows, beams] + 1) * (tokens[:, :, -2::-1] == newest)
        return replace(
            self,
            counted=self.counted[rows[:, 0]],
            repeats=self.repeats[rows[:, 0]],
            owed=np.maximum(self.owed[rows, beams] - (newest == self.symbols), 0),
            echoes=echoes,
        )
