"""The encoder and decoder of residual layers, which an architecture fills with its mixers."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from syntax_nmt.errors import InputError
from syntax_nmt.models.base import (
    Decoded,
    Encoded,
    Memories,
    SyntaxDecoder,
    SyntaxEncoder,
    SyntaxModel,
)
from syntax_nmt.models.config import SyntaxModelConfig, node_dim, option
from syntax_nmt.modules.attention import MultiheadAttention
from syntax_nmt.modules.embedding import Embedding
from syntax_nmt.modules.guide import Guide, Progress
from syntax_nmt.modules.layers import (
    DecoderLayer,
    EncoderLayer,
    LayerNorm,
    LayerShape,
    with_positions,
)
from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.mixers import History, Mixer

Plan = tuple[LayerShape, list[Mixer]]


@dataclass
class StackConfig(SyntaxModelConfig):
    encoder_layers: int = option(3, "encoder layers")
    decoder_layers: int = option(3, "decoder layers")
    encoder_ffn_embed_dim: int = option(1024, "inner width of the encoder's feed-forward layers")
    decoder_ffn_embed_dim: int = option(1024, "inner width of the decoder's feed-forward layers")
    encoder_attention_heads: int = option(4, "heads of any attention or convolution in the encoder")
    decoder_attention_heads: int = option(4, "heads of any attention or convolution in the decoder")
    attention_dropout: float = option(0.0, "dropout rate of the attention weights")
    word_table: bool = option(False, "guide the decoder by the aligner's word translations")


def layer_shape(cfg: StackConfig, side: str, **more: Any) -> LayerShape:
    """The shape that the flags give the layers of the "encoder" or the "decoder"."""
    dim, heads = getattr(cfg, f"{side}_embed_dim"), getattr(cfg, f"{side}_attention_heads")
    if dim % heads or dim % 2:
        raise InputError(f"--{side}-embed-dim {dim} must be even and divisible by {heads} heads.")
    inner_dim = getattr(cfg, f"{side}_ffn_embed_dim")
    return LayerShape(dim, inner_dim, heads, cfg.dropout, cfg.attention_dropout, **more)


def _final_norm(shape: LayerShape) -> nn.Module:
    return LayerNorm(shape.dim) if shape.normalize_before else nn.Identity()


class StackEncoder(SyntaxEncoder):
    """One layer for each mixer."""

    def __init__(self, cfg: Any, dictionary: Dictionary, embedding: Embedding, plan: Plan) -> None:
        super().__init__(cfg, dictionary, embedding, cfg.encoder_embed_dim)
        shape, mixers = plan
        self.layers = nn.ModuleList(EncoderLayer(shape, mixer) for mixer in mixers)
        self.norm = _final_norm(shape)

    def encode(
        self, tokens: Tensor, padding: Tensor, dtype: torch.dtype, added: Tensor | None
    ) -> tuple[Tensor, None]:
        states = with_positions(self.embedding(tokens, dtype), 0)
        states = self.dropout(states if added is None else states + added)
        for layer in self.layers:
            states = layer(states, padding)
        return self.norm(states), None


@dataclass(frozen=True)
class StackState:
    position: int
    summary: Tensor | None  # [rows, 1, dim], Z as it is added to the input
    histories: tuple[History, ...]
    progress: Progress | None


class StackDecoder(SyntaxDecoder):
    """Every layer attends to the source and the graph; the last one's contexts reach the output."""

    def __init__(self, cfg: Any, dictionary: Dictionary, embedding: Embedding, plan: Plan) -> None:
        shape, mixers = plan
        nodes = node_dim(cfg)
        # Item width, attention width and heads. The graph gets one head, as wide as a node.
        sizes = [(cfg.encoder_embed_dim, shape.dim, shape.heads)]
        if nodes:
            sizes.append((nodes, cfg.graph_dim, 1))
        super().__init__(cfg, dictionary, embedding, shape.dim, sum(size[1] for size in sizes))
        self.summary = Linear(nodes, shape.dim, bias=False) if nodes else None
        self.layers: Any = nn.ModuleList()
        for mixer in mixers:
            attentions = [
                MultiheadAttention(shape.dim, *size, shape.attention_dropout) for size in sizes
            ]
            self.layers.append(DecoderLayer(shape, mixer, attentions))
        self.norm = _final_norm(shape)
        self.guide = None
        if cfg.word_table:
            self.guide = Guide(shape.dim, len(mixers), shape.heads, len(dictionary))

    def begin(self, encoded: Encoded) -> tuple[Memories, StackState]:
        summary = None
        if self.summary is not None and encoded.graph is not None:
            summary = self.summary(encoded.graph.summary)[:, None]
        by_kind = zip(*(layer.attentions for layer in self.layers), strict=True)
        remembered = (
            first.remember(*items, *others)
            for items, (first, *others) in zip(encoded.items(), by_kind, strict=True)
        )
        memories = tuple(zip(*remembered, strict=True))
        progress = None
        if self.guide is not None and encoded.options is not None:
            progress = self.guide.begin(encoded.options, encoded.padding)
        return memories, StackState(0, summary, ((),) * len(self.layers), progress)

    def advance(
        self, tokens: Tensor, memories: Memories, state: StackState, need_weights: bool = False
    ) -> tuple[Decoded, StackState]:
        states = with_positions(self.embedding(tokens, memories[0][0].keys.dtype), state.position)
        if state.summary is not None:
            states = states + state.summary
        guide, progress = self.guide, state.progress
        if guide is not None and progress is not None:
            added, biases, progress = guide.follow(tokens, progress, states.dtype)
            states = states + added
            memories = tuple(
                (replace(source, mask=source.mask + bias), *graph)
                for (source, *graph), bias in zip(memories, biases, strict=True)
            )
        states = self.dropout(states)
        histories = []
        need_weights = need_weights or guide is not None
        for layer, history, memory in zip(self.layers, state.histories, memories, strict=True):
            is_last = layer is self.layers[-1]
            states, history, readings = layer(states, history, memory, need_weights and is_last)
            histories.append(history)
        contexts = torch.cat([context for context, _ in readings], dim=2)
        weights = [each.mean(1).view(*tokens.shape, -1) for _, each in readings if need_weights]
        decoded = Decoded(self.norm(states), contexts, *weights)
        if guide is not None and progress is not None:
            decoded = replace(decoded, favoured=guide.favour(decoded.states, weights[0], progress))
        position = state.position + tokens.size(1)
        return decoded, StackState(position, state.summary, tuple(histories), progress)


class StackModel(SyntaxModel):
    @classmethod
    def plan(cls, cfg: Any, side: str) -> Plan:
        """The layers of the "encoder" or the "decoder"."""
        raise NotImplementedError

    @classmethod
    def build_encoder(cls, cfg: Any, dictionary: Dictionary, embedding: Embedding) -> StackEncoder:
        return StackEncoder(cfg, dictionary, embedding, cls.plan(cfg, "encoder"))

    @classmethod
    def build_decoder(cls, cfg: Any, dictionary: Dictionary, embedding: Embedding) -> StackDecoder:
        return StackDecoder(cfg, dictionary, embedding, cls.plan(cfg, "decoder"))
