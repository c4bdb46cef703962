"""The systems that the experiments compare, by name."""

from dataclasses import dataclass

from syntax_nmt.recipes import recipe_flags

BEST_AGGREGATORS = {"lstm": "mean", "lightconv": "pool"}  # by the paper
AGGREGATORS = ("mean", "gcn", "pool")
LAYERS = range(1, 9)


@dataclass(frozen=True)
class System:
    recipe: str
    changes: str = ""
    without: str = ""  # a switch of the recipe

    @property
    def flags(self) -> list[str]:
        kept = [flag for flag in recipe_flags(self.recipe) if flag != self.without]
        return [*kept, *self.changes.split()]


def with_layers(recipe: str, layers: int) -> str:
    """The name of a point of the paper's Figure 3."""
    name = f"{recipe}-{BEST_AGGREGATORS[recipe]}"
    return name if layers == 2 else f"{name}-{layers}"


# The aligner behind the word table would otherwise read the trees.
NO_SYNTAX = "--graph-mode none --subtree-exchange 0 --exchange-trees none"
SYSTEMS = {
    "none": System("recommended", NO_SYNTAX),
    "control": System("recommended", "--graph-mode flat"),
    "tags": System("recommended", "--tree-input tags --subtree-exchange 0"),
    "syntax": System("recommended"),
    "no-table": System("recommended", without="--word-table"),
    "states": System("recommended", "--word-states"),
    "states-none": System("recommended", f"--word-states {NO_SYNTAX}"),
}
for recipe, best in BEST_AGGREGATORS.items():
    for mode in ("none", "flat"):
        SYSTEMS[f"{recipe}-{mode}"] = System(recipe, f"--graph-mode {mode}")
    for aggregator in AGGREGATORS:
        SYSTEMS[f"{recipe}-{aggregator}"] = System(recipe, f"--graph-aggregator {aggregator}")
    for layers in LAYERS:
        changes = f"--graph-aggregator {best} --graph-layers {layers}"
        SYSTEMS.setdefault(with_layers(recipe, layers), System(recipe, changes))
