"""The settings of a parser's training. The command line reads them without importing torch."""

from dataclasses import dataclass

from syntax_nmt.errors import InputError


@dataclass(frozen=True)
class Recipe:
    """The defaults suit T5-small on a treebank of 10,000 trees."""

    epochs: int = 5
    learning_rate: float = 2e-3  # of the encoder, relative to the size of each weight matrix
    batch_subwords: int = 700
    seed: int = 1

    def __post_init__(self) -> None:
        if not (self.epochs > 0 and self.learning_rate > 0 and self.batch_subwords > 0):
            raise InputError("--epochs, --learning-rate and --batch-subwords must be above zero.")
