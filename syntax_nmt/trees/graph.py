"""One sentence's tree as the graph that the model reads."""

from dataclasses import dataclass

ROOT = "TOP"


@dataclass(frozen=True)
class Graph:
    """The labelled nodes (phrases and tags) in pre-order, and where each source token hangs.

    Node 0 is the root, labelled ROOT. The tokens are the source's subwords, without the
    end-of-sentence symbol; each is a leaf with exactly one parent.
    """

    labels: tuple[str, ...]
    parents: tuple[int, ...]  # for each node, an earlier node; -1 for the root
    token_parents: tuple[int, ...]  # for each token, a node

    @classmethod
    def flat(cls, tokens: int) -> "Graph":
        """One root over the tokens."""
        return cls((ROOT,), (-1,), (0,) * tokens)
