"""The settings that follow from the corpus's size and the time."""

import math
from dataclasses import dataclass

from syntax_nmt.recipes import recipe_flags

MAX_SUBWORDS = 250  # in a training sentence
MAX_EPOCHS = 600  # a tiny corpus has nothing more to teach, and the run ends early
MIN_UPDATES = 100
CONTINUING_RATE = 0.002
SMALLEST_BATCH = 500
_LARGEST_BATCH = 2500
_UPDATES_WANTED = 1000
_BASE_WIDTH = 256
_SHAPES = ((512, 3), (384, 3))  # width and layers, for a corpus and a budget that can fill them
_EPOCHS_TO_FILL, _TOKENS_A_UNIT = 30, 3000
_NARROWER = ((128, 2.5e6), (192, 7e6))  # widths that learn more where less than this is affordable


def choose_merges(words: int) -> int:
    """For a corpus with so many words on both sides: 3,000 at 400,000, and 8,000 at 6 million."""
    return int(round(min(max(3000 * (words / 400_000) ** 0.36, 500), 16_000), -2))


@dataclass(frozen=True)
class Plan:
    tokens: int  # target subwords in an epoch
    affordable: float  # those that the time allows for, at the recipe's width

    @property
    def shape(self) -> tuple[int, int]:
        for width, layers in _SHAPES:
            epochs = self.affordable / _cost(width, layers) / self.tokens
            if self.tokens >= _TOKENS_A_UNIT * width and epochs >= _EPOCHS_TO_FILL:
                return width, layers
        return next((width for width, most in _NARROWER if self.affordable < most), _BASE_WIDTH), 2

    @property
    def epochs(self) -> float:
        return min(self.affordable / _cost(*self.shape) / self.tokens, MAX_EPOCHS)

    @property
    def batch(self) -> int:
        wanted = self.epochs * self.tokens / _UPDATES_WANTED
        largest = _LARGEST_BATCH * max(self.shape[0] / _BASE_WIDTH, 1)
        return int(round(min(max(wanted, SMALLEST_BATCH), largest), -2))

    def training_flags(self) -> list[str]:
        """The more often a pair is seen, the more noise it needs."""
        repeats = min(max(math.log(self.epochs / 4, 25), 0.0), 1.0)  # 0 at 4 epochs, 1 at 100
        settings = {
            "--dropout": round(0.05 + 0.25 * repeats, 2),
            "--word-dropout": round(0.1 * repeats, 2),
            "--subtree-exchange": round(min(1.4 * repeats, 0.7), 1),
            "--max-tokens": self.batch,
            "--max-update": math.ceil(MAX_EPOCHS * self.tokens / self.batch),
        }
        return [str(part) for setting in settings.items() for part in setting]

    def shape_flags(self) -> list[str]:
        width, layers = self.shape
        sizes = {"layers": layers, "embed-dim": width, "ffn-embed-dim": 2 * width}
        return [
            part
            for side in ("encoder", "decoder")
            for name, size in sizes.items()
            if width != _BASE_WIDTH
            for part in (f"--{side}-{name}", str(size))
        ]


def _cost(width: int, layers: int) -> float:
    """Beside a narrow network's products, the rest of its work counts for more."""
    return (width / _BASE_WIDTH) ** (1.7 if width > _BASE_WIDTH else 1.2) * layers / 2


def changed_recipe(changes: list[str], without: set[str]) -> list[str]:
    """The recommended recipe with each flag once, so that the printed command reads plainly."""
    settings: dict[str, list[str]] = {}
    values: list[str] = []
    for part in (*recipe_flags("recommended"), *changes):
        if part.startswith("--"):
            values = settings[part] = []
        else:
            values.append(part)
    for name in without - set(changes):
        settings.pop(name, None)
    return [part for name, values in settings.items() for part in (name, *values)]
