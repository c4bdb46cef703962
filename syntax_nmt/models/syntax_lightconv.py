"""`syntax_lightconv`: lightweight convolutions, with a graph attention in every decoder layer."""

from dataclasses import dataclass
from typing import Any

from fairseq.models import register_model

from syntax_nmt.errors import InputError
from syntax_nmt.models.base import SyntaxModelConfig, option
from syntax_nmt.models.stacks import Plan, StackModel, layer_shape
from syntax_nmt.modules.mixers import ConvolutionMixer


@dataclass
class SyntaxLightConvConfig(SyntaxModelConfig):
    graph_aggregator: str = option("pool", "mean, gcn, pool, or one that you registered")
    encoder_layers: int = option(3, "encoder layers")
    decoder_layers: int = option(3, "decoder layers")
    encoder_ffn_embed_dim: int = option(1024, "inner width of the encoder's feed-forward layers")
    decoder_ffn_embed_dim: int = option(1024, "inner width of the decoder's feed-forward layers")
    encoder_attention_heads: int = option(4, "heads of the encoder's convolutions")
    decoder_attention_heads: int = option(4, "heads of the decoder's convolutions and attention")
    encoder_kernel_size_list: str = option("3,7,15", "a size for each layer; the last one repeats")
    decoder_kernel_size_list: str = option("3,7,15", "a size for each layer; the last one repeats")
    attention_dropout: float = option(0.0, "dropout rate of the attention weights")
    weight_dropout: float = option(0.1, "dropout rate of the convolution kernels")


def _kernel_sizes(text: str, layers: int) -> list[int]:
    sizes = [size.strip() for size in text.strip("[]").split(",")]
    if not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise InputError(f"Kernel sizes are positive numbers such as 3,7,15, not {text!r}.")
    return [int(sizes[min(layer, len(sizes) - 1)]) for layer in range(layers)]


@register_model("syntax_lightconv", dataclass=SyntaxLightConvConfig)
class SyntaxLightConvModel(StackModel):
    @classmethod
    def plan(cls, cfg: Any, side: str) -> Plan:
        shape = layer_shape(cfg, side)
        layers = getattr(cfg, f"{side}_layers")
        sizes = _kernel_sizes(getattr(cfg, f"{side}_kernel_size_list"), layers)
        return shape, [
            ConvolutionMixer(shape.dim, size, shape.heads, cfg.weight_dropout) for size in sizes
        ]
