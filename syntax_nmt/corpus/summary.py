"""What went into a split, for the user to read."""

from collections import defaultdict
from dataclasses import dataclass, field

from syntax_nmt.data.graph_file import GraphWriter
from syntax_nmt.parsing.origin import TreeOrigin

_LINES_LISTED = 20
_DROPPED_LINES_LISTED = 5


@dataclass(frozen=True)
class TextSummary:
    language: str
    tokens: int
    unknown: int

    def __str__(self) -> str:
        share = self.unknown / max(self.tokens, 1)
        return f"{self.language}: {self.tokens:,} tokens, {share:.2%} unknown"


@dataclass(frozen=True)
class TreeSummary:
    language: str
    origin: TreeOrigin
    nodes: float  # phrases, tags and tokens in a sentence
    failed_parses: list[int]  # lines
    mismatches: list[int]

    @classmethod
    def of(
        cls,
        language: str,
        origin: TreeOrigin,
        graphs: GraphWriter,
        failed_parses: list[int],
        mismatches: list[int],
    ) -> "TreeSummary":
        sizes = {name: len(values) for name, values in graphs.arrays().items()}
        nodes = (sizes["labels"] + sizes["token_parents"]) / max(sizes["node_counts"], 1)
        return cls(language, origin, nodes, failed_parses, mismatches)

    def lines(self) -> list[str]:
        source = "the parser " if self.origin.kind == "parser" else ""
        lines = [
            f"{self.language}: {self.nodes:.1f} nodes per sentence, "
            f"trees from {source}{self.origin.name}"
        ]
        for cause, places, limit in (
            ("failed parses", self.failed_parses, _LINES_LISTED),
            ("mismatched trees", self.mismatches, len(self.mismatches)),
        ):
            if places:
                lines.append(f"flat graphs for {cause}: {len(places):,} {_listed(places, limit)}")
        return lines


@dataclass
class SplitSummary:
    name: str
    kept: int = 0
    dropped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # by reason
    altered: list[int] = field(default_factory=list)  # target lines that do not come back
    texts: list[TextSummary] = field(default_factory=list)
    trees: list[TreeSummary] = field(default_factory=list)

    def __str__(self) -> str:
        dropped = sum(map(len, self.dropped.values()))
        lines = [f"{self.name}: {self.kept:,} pairs kept, {dropped:,} dropped"]
        for reason, places in self.dropped.items():
            lines += [f"dropped {len(places):,}: {reason} {_listed(places, _DROPPED_LINES_LISTED)}"]
        lines += map(str, self.texts)
        if self.altered:
            lines.append(
                f"{len(self.altered):,} target lines do not come back as written "
                f"{_listed(self.altered, _DROPPED_LINES_LISTED)}; the default subwords lose nothing"
            )
        lines += (line for trees in self.trees for line in trees.lines())
        return "\n  ".join(lines)


def _listed(lines: list[int], limit: int) -> str:
    return f"(line {', '.join(map(str, lines[:limit]))}{', ...' * (len(lines) > limit)})"
