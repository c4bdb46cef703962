"""`syntax_stacked_lstm`: LSTMs in pre-norm residual layers, with multi-head dual attention."""

from dataclasses import dataclass
from typing import Any

from fairseq.models import register_model

from syntax_nmt.models.config import with_defaults
from syntax_nmt.models.stacks import Plan, StackConfig, StackModel, layer_shape
from syntax_nmt.modules.mixers import BiLstmMixer, LstmMixer


@dataclass
@with_defaults(encoder_layers=2, encoder_embed_dim=256, encoder_ffn_embed_dim=512, dropout=0.1)
@with_defaults(decoder_layers=2, decoder_embed_dim=256, decoder_ffn_embed_dim=512)
class SyntaxStackedLstmConfig(StackConfig):
    """Sized to learn a small corpus within an hour on one core."""


@register_model("syntax_stacked_lstm", dataclass=SyntaxStackedLstmConfig)
class SyntaxStackedLstmModel(StackModel):
    @classmethod
    def plan(cls, cfg: Any, side: str) -> Plan:
        shape = layer_shape(cfg, side)
        mixer = BiLstmMixer if side == "encoder" else LstmMixer
        return shape, [mixer(shape.dim) for _ in range(getattr(cfg, f"{side}_layers"))]
