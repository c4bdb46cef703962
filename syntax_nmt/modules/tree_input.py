"""The tree as an input of the sequence encoder: each token gets the labels around it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.modules.forest import Forest
from syntax_nmt.modules.labels import LabelEmbedding
from syntax_nmt.modules.linear import Linear

LABEL_DIM = 64
# How many of the columns of `surrounding_labels` each form reads.
FORMS = {"tags": 1, "phrases": 7}


def surrounding_labels(forest: Forest, batch: int, length: int) -> Tensor:
    """Seven label keys for each token, [batch, length, 7], with 0 where there is none.

    They are its tag and the two nodes above that; the highest node that starts at the token, and
    that node's parent; and the same for the highest that ends there. Nodes over the whole sentence
    neither start nor end, or they would hide the phrases at its two ends.
    """
    rows, parents = forest.sentences * length, forest.parents
    tokens = forest.is_token.nonzero()[:, 0]
    tags = parents[tokens]
    nothing = len(forest)
    nodes = parents.new_full((7, batch * length), nothing)
    nodes[:3, rows[tokens] + forest.positions[tokens]] = torch.stack(
        [tags, parents[tags], parents[parents[tags]]]
    )
    starts, ends = forest.spans()
    widths = ends - starts
    whole = widths[forest.is_root][forest.sentences]
    inner = (~forest.is_token & (widths > 0) & (widths < whole)).nonzero()[:, 0]
    for column, edges in ((3, starts), (5, ends - 1)):
        # Parents come before their children, so the highest node has the lowest index.
        nodes[column].scatter_reduce_(0, (rows + edges)[inner], inner, "amin")
        nodes[column + 1] = F.pad(parents, (0, 1), value=nothing)[nodes[column]]
    return F.pad(forest.labels, (0, 1))[nodes.t()].view(batch, length, -1)


class TreeInput(nn.Module):
    """One vector for each label, and one map from a token's labels to its input."""

    def __init__(self, form: str, dim: int) -> None:
        super().__init__()
        self.columns = FORMS[form]
        self.embedding = LabelEmbedding(LABEL_DIM)
        self.output = Linear(self.columns * LABEL_DIM, dim, bias=False)

    def forward(self, forest: Forest, tokens: Tensor, dtype: torch.dtype) -> Tensor:
        """[batch, length, dim], for tokens [batch, length] that are padded on the right."""
        labels = surrounding_labels(forest, *tokens.shape)[..., : self.columns].contiguous()
        return self.output(self.embedding.table(self.embedding.rows(labels)).flatten(2).to(dtype))
