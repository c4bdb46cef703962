"""`syntax_lstm`: a bi-LSTM encoder and an LSTM decoder with two additive attentions."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import register_model
from torch import Tensor, nn

from syntax_nmt.kernels.lstm import lstm_step
from syntax_nmt.kernels.spreading import spread
from syntax_nmt.models.base import (
    Decoded,
    Encoded,
    Memories,
    SyntaxDecoder,
    SyntaxEncoder,
    SyntaxModel,
)
from syntax_nmt.models.config import SyntaxModelConfig, node_dim, option
from syntax_nmt.modules.attention import AdditiveAttention
from syntax_nmt.modules.embedding import Embedding
from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.recurrent import BiLstm


@dataclass
class SyntaxLstmConfig(SyntaxModelConfig):
    encoder_hidden_size: int = option(512, "units in each direction of the encoder")
    decoder_hidden_size: int = option(512, "units in the decoder, and the width of its source")
    attention_dim: int = option(128, "hidden units of the source attention")
    graph_attention_dim: int = option(64, "hidden units of the graph attention")


class LstmEncoder(SyntaxEncoder):
    """Eq. 1, projected to the decoder's width."""

    def __init__(self, cfg: SyntaxLstmConfig, dictionary: Dictionary, embedding: Embedding):
        super().__init__(cfg, dictionary, embedding, cfg.decoder_hidden_size)
        self.lstm = BiLstm(cfg.encoder_embed_dim, cfg.encoder_hidden_size)
        self.projection = Linear(2 * cfg.encoder_hidden_size, cfg.decoder_hidden_size)

    def encode(
        self, tokens: Tensor, padding: Tensor, dtype: torch.dtype, added: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        if added is None:
            words, places = tokens.t().unique(return_inverse=True)
            vectors = self.embedding(words, dtype)
        else:
            places = torch.arange(tokens.numel(), device=tokens.device).view_as(tokens).t()
            vectors = (self.embedding(tokens, dtype) + added).flatten(0, 1)
        states, last = self.lstm(self.dropout(vectors), places, (~padding).sum(1))
        return self.projection(self.dropout(states)), last


@dataclass(frozen=True)
class LstmState:
    hidden: Tensor  # [rows, dim]
    cell: Tensor  # [rows, dim]


class LstmDecoder(SyntaxDecoder):
    """s_i = LSTM(s_{i-1}, [y_{i-1}, c_i, c-hat_i]), both contexts queried by s_{i-1}."""

    def __init__(self, cfg: SyntaxLstmConfig, dictionary: Dictionary, embedding: Embedding):
        dim, nodes = cfg.decoder_hidden_size, node_dim(cfg)
        super().__init__(cfg, dictionary, embedding, dim, context_dim=dim + nodes)
        self.bridge = Linear(2 * cfg.encoder_hidden_size + nodes, dim)
        attentions = [AdditiveAttention(dim, dim, cfg.attention_dim)]
        if nodes:
            attentions.append(AdditiveAttention(dim, nodes, cfg.graph_attention_dim))
        self.attentions: Any = nn.ModuleList(attentions)
        self.input_gates = Linear(cfg.decoder_embed_dim, 4 * dim)
        self.recurrent_gates = Linear(2 * dim + nodes, 4 * dim, bias=False)

    def begin(self, encoded: Encoded) -> tuple[Memories, LstmState]:
        assert encoded.last is not None
        summary = encoded.last
        if encoded.graph is not None:
            summary = torch.cat([summary, encoded.graph.summary], dim=1)
        cell = self.bridge(summary)
        pairs = zip(self.attentions, encoded.items(), strict=True)
        memories = tuple(attention.remember(*items) for attention, items in pairs)
        return (memories,), LstmState(cell.tanh(), cell)

    def advance(
        self, tokens: Tensor, memories: Memories, state: LstmState, need_weights: bool = False
    ) -> tuple[Decoded, LstmState]:
        hidden, cell = state.hidden, state.cell
        attentions = [
            attention.bind(memory)
            for attention, memory in zip(self.attentions, memories[0], strict=True)
        ]
        recurrent_gates = self.recurrent_gates.bind(hidden.dtype)
        words, places = tokens.t().unique(return_inverse=True)
        vectors = self.dropout(self.embedding(words, hidden.dtype))
        inputs = spread(self.input_gates(vectors), places)

        states, contexts, weights = [], [], []
        for input_gates in inputs.unbind():
            context_parts, weight_parts = zip(
                *(attend(hidden) for attend in attentions), strict=True
            )
            context = torch.cat(context_parts, dim=1)
            hidden_gates = recurrent_gates(torch.cat([hidden, context], dim=1))
            hidden, cell = lstm_step(input_gates, hidden_gates, cell)
            states.append(hidden)
            contexts.append(context)
            weights.append(weight_parts)

        wanted = zip(*weights, strict=True) if need_weights else ()
        parts: list[Any] = [torch.stack(steps, dim=1) for steps in (states, contexts, *wanted)]
        return Decoded(*parts), LstmState(hidden, cell)

    def readout(self, states: Tensor, contexts: Tensor) -> Tensor:
        return self.dropout(super().readout(states, contexts))


@register_model("syntax_lstm", dataclass=SyntaxLstmConfig)
class SyntaxLstmModel(SyntaxModel):
    build_encoder = LstmEncoder
    build_decoder = LstmDecoder
