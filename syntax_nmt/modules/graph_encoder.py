"""The graph encoder over constituency trees (Nguyen and Pham 2022, eq. 3-10)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syntax_nmt.errors import InputError
from syntax_nmt.modules.aggregators import AGGREGATORS
from syntax_nmt.modules.dropout import Dropout
from syntax_nmt.modules.forest import Forest
from syntax_nmt.modules.groups import Groups
from syntax_nmt.modules.labels import MAX_LABELS, LabelEmbedding
from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.transforms import Transform


@dataclass(frozen=True)
class EncodedGraph:
    """A batch's nodes, laid out for attention."""

    nodes: Tensor  # [batch, items, 2 * dim], z_v
    padding: Tensor  # [batch, items], True where there is no node
    summary: Tensor  # [batch, 2 * dim], Z


class NodeEmbedding(LabelEmbedding):
    """One table for labels and subwords."""

    def forward(self, labels: Tensor, tokens: Tensor, is_token: Tensor) -> Tensor:
        return self.table(torch.where(is_token, 1 + MAX_LABELS + tokens, self.rows(labels)))


def neighbourhoods(forest: Forest) -> tuple[Groups, Groups]:
    """Each node with its children (forward), and each node with its parent (backward)."""
    children = (~forest.is_root).nonzero()[:, 0]
    upper = torch.cat([forest.indices, forest.parents[children]])
    lower = torch.cat([forest.indices, children])
    count = len(forest)
    return Groups.from_pairs(upper, lower, count), Groups.from_pairs(lower, upper, count)


def span_means(forest: Forest, states: Tensor) -> Tensor:
    """The mean of states [batch, length, dim] over each node's span, as [nodes, dim] in fp32."""
    starts, ends = forest.spans()
    sums = F.pad(states.float().cumsum(1), (0, 0, 1, 0))
    rows = forest.sentences * sums.size(1)
    before, after = (F.embedding(rows + edge, sums.flatten(0, 1)) for edge in (starts, ends))
    return (after - before) / (ends - starts).clamp(min=1)[:, None]


class GraphEncoder(nn.Module):
    """K layers of aggregation in each direction, on the packed nodes of a whole batch."""

    def __init__(
        self,
        vocabulary: int,
        dim: int,
        layers: int,
        aggregator: str,
        transforms: Sequence[Transform] = (),
        dropout: float = 0.0,
        source_dim: int = 0,
    ) -> None:
        """With a `source_dim`, each node also starts from the source's states over its span."""
        super().__init__()
        if layers < 1:
            raise InputError("--graph-layers must be 1 or more. For no graph: --graph-mode none.")
        self.output_dim = 2 * dim
        self.transforms = transforms
        self.embedding = NodeEmbedding(dim, more_rows=vocabulary)
        self.context = Linear(source_dim, dim) if source_dim else None
        self.dropout = Dropout(dropout)
        directions = [[AGGREGATORS[aggregator](dim) for _ in range(layers)] for _ in range(2)]
        self.forward_layers, self.backward_layers = map(nn.ModuleList, directions)
        self.summary_reduction = directions[0][0].summary

    def transform(self, forest: Forest) -> Forest:
        """The trees as this encoder sees them. Its nodes come out in this order."""
        for transform in self.transforms:
            forest = transform(forest)
        return forest

    def node_states(self, forest: Forest, tokens: Tensor, source: Tensor) -> Tensor:
        """z_v (eq. 3-5), [nodes, 2 * dim]. tokens is [batch, length], padded on the right."""
        own_tokens = tokens[forest.sentences, forest.positions]
        start = self.embedding(forest.labels, own_tokens, forest.is_token)
        if self.context is not None:
            start = start + span_means(forest, self.context(source))
        start = self.dropout(start.to(source.dtype))
        directions = []
        for layers, neighbours in zip(
            (self.forward_layers, self.backward_layers), neighbourhoods(forest), strict=True
        ):
            states = start
            for layer in layers:
                states = layer(states, neighbours)
            directions.append(states)
        return torch.cat(directions, dim=1)

    def forward(self, forest: Forest, tokens: Tensor, source: Tensor) -> EncodedGraph:
        """source is the sequence encoder's output, [batch, length, dim], whose type this takes."""
        forest = self.transform(forest)
        states = self.node_states(forest, tokens, source)
        sentences = Groups.from_pairs(forest.sentences, forest.indices, len(tokens))
        sizes = sentences.offsets.diff()
        width = int(sizes.max())
        places = forest.sentences * width + forest.indices - sentences.offsets[forest.sentences]
        nodes = states.new_zeros(len(tokens) * width, self.output_dim).index_copy_(
            0, places, states
        )
        return EncodedGraph(
            nodes=nodes.view(len(tokens), width, -1),
            padding=torch.arange(width, device=sizes.device) >= sizes[:, None],
            summary=sentences.reduce(states, self.summary_reduction),
        )
