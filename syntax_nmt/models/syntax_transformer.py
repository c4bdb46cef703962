"""`syntax_transformer`: fairseq's Transformer, with a graph attention in every decoder layer."""

import re
from dataclasses import dataclass
from typing import Any

import torch
from fairseq import utils
from fairseq.models import register_model
from torch import Tensor

from syntax_nmt.errors import InputError
from syntax_nmt.models.config import option, with_defaults
from syntax_nmt.models.stacks import Plan, StackConfig, StackModel, layer_shape
from syntax_nmt.modules.mixers import AttentionMixer

# From the names of a stock checkpoint's weights to ours, applied in order.
STOCK_NAMES = (
    (r"embed_tokens", "embedding"),
    (r"self_attn_layer_norm", "mixer_residual.norm"),
    (r"encoder_attn_layer_norm", "attention_residual.norm"),
    (r"final_layer_norm", "feed_forward.residual.norm"),
    (r"coder\.layer_norm", "coder.norm"),
    (r"self_attn", "mixer.attention"),
    (r"encoder_attn", "attentions.0"),
    (r"q_proj", "query"),
    (r"k_proj", "key"),
    (r"v_proj", "value"),
    (r"out_proj", "output"),
    (r"fc1", "feed_forward.expand"),
    (r"fc2", "feed_forward.contract"),
    (r"output_projection", "vocabulary"),
)
# The weights through which the parts that stock fairseq lacks reach the output.
SILENCED = re.compile(
    r"encoder\.(tree|state)_input\.output|"
    r"decoder\.(summary|context_readout|vocabulary\.bias|.*attentions\.1\.output)"
)
# Stock options that change the result without changing the shape of any weight.
MUST_MATCH = (
    "encoder_attention_heads",
    "decoder_attention_heads",
    "encoder_normalize_before",
    "decoder_normalize_before",
    "activation_fn",
    "share_all_embeddings",
)
UNSUPPORTED = ("no_scale_embedding", "no_token_positional_embeddings", "cross_self_attention")


@dataclass
@with_defaults(encoder_layers=6, encoder_ffn_embed_dim=2048, encoder_attention_heads=8, dropout=0.1)
@with_defaults(decoder_layers=6, decoder_ffn_embed_dim=2048, decoder_attention_heads=8)
class SyntaxTransformerConfig(StackConfig):
    """The names and defaults are those of `--arch transformer`."""

    encoder_normalize_before: bool = option(False, "pre-norm in the encoder")
    decoder_normalize_before: bool = option(False, "pre-norm in the decoder")
    activation_fn: str = option("relu", "relu, gelu or another of fairseq's activations")
    activation_dropout: float = option(0.0, "dropout rate inside the feed-forward layers")


@register_model("syntax_transformer", dataclass=SyntaxTransformerConfig)
class SyntaxTransformerModel(StackModel):
    @classmethod
    def plan(cls, cfg: Any, side: str) -> Plan:
        shape = layer_shape(
            cfg,
            side,
            activation_dropout=cfg.activation_dropout,
            activation=utils.get_activation_fn(cfg.activation_fn),
            normalize_before=getattr(cfg, f"{side}_normalize_before"),
        )
        layers = range(getattr(cfg, f"{side}_layers"))
        return shape, [
            AttentionMixer(shape.dim, shape.heads, cfg.attention_dropout) for _ in layers
        ]

    def check_stock_options(self, stock: Any) -> None:
        """Refuse the options of a stock checkpoint whose weights would load and mean otherwise."""
        for name in MUST_MATCH:
            theirs = getattr(stock, name, None)
            if theirs is not None and str(theirs) != str(getattr(self.cfg, name)):
                raise InputError(
                    f"The checkpoint has --{name.replace('_', '-')} {theirs} and this run has "
                    f"{getattr(self.cfg, name)}. Give the flags that it was trained with."
                )
        for name in UNSUPPORTED:
            if getattr(stock, name, False):
                raise InputError(f"syntax_transformer has no --{name.replace('_', '-')}.")

    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        """Take a stock Transformer's weights, with the graph's way into the output at zero."""
        if "encoder.embed_tokens.weight" not in state_dict:
            return
        for name in list(state_dict):
            weight = state_dict.pop(name)
            if not name.endswith((".version", "._float_tensor")):
                for stock, ours in STOCK_NAMES:
                    name = re.sub(stock, ours, name)
                state_dict[name] = weight
        for name, weight in self.state_dict().items():
            if SILENCED.match(name):
                state_dict[name] = torch.zeros_like(weight)
            elif any(part in name for part in ("graph_encoder", "tree_input", "attentions.1")):
                state_dict[name] = weight
