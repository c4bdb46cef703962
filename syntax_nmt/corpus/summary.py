"""What went into a split, for the user to read."""

from collections import Counter
from dataclasses import dataclass, field

from syntax_nmt.data.graph_file import GraphWriter, TreeOrigin
from syntax_nmt.trees.pairing import TreeReader

_FAILED_PARSES_LISTED = 20


@dataclass(frozen=True)
class Side:
    language: str
    tokens: int
    unknown: int


@dataclass
class SplitSummary:
    name: str
    origin: TreeOrigin
    kept: int = 0
    nodes: int = 0  # phrases, tags and tokens
    dropped: Counter[str] = field(default_factory=Counter)  # pairs, by reason
    sides: list[Side] = field(default_factory=list)
    failed_parses: list[int] = field(default_factory=list)
    mismatches: list[int] = field(default_factory=list)

    def record_graphs(self, graphs: GraphWriter, trees: TreeReader) -> None:
        arrays = graphs.arrays()
        self.kept = len(arrays["node_counts"])
        self.nodes = len(arrays["labels"]) + len(arrays["token_parents"])
        self.failed_parses = trees.failed_parses
        self.mismatches = trees.mismatches

    def __str__(self) -> str:
        lines = [f"{self.name}: {self.kept:,} pairs kept, {self.dropped.total():,} dropped"]
        lines += [f"dropped {pairs:,}: {reason}" for reason, pairs in self.dropped.items()]
        for side in self.sides:
            share = side.unknown / max(side.tokens, 1)
            lines.append(f"{side.language}: {side.tokens:,} tokens, {share:.2%} unknown")
        source = "the parser " if self.origin.kind == "parser" else ""
        lines.append(
            f"{self.nodes / max(self.kept, 1):.1f} nodes per sentence, "
            f"trees from {source}{self.origin.name}"
        )
        if self.failed_parses:
            lines.append(_flat_graphs("failed parses", self.failed_parses, _FAILED_PARSES_LISTED))
        if self.mismatches:
            lines.append(_flat_graphs("mismatched trees", self.mismatches, len(self.mismatches)))
        return "\n  ".join(lines)


def _flat_graphs(cause: str, lines: list[int], limit: int) -> str:
    listed = ", ".join(map(str, lines[:limit])) + (", ..." if len(lines) > limit else "")
    return f"flat graphs for {cause}: {len(lines):,} (line {listed})"
