"""`syntax_lightconv`: lightweight convolutions, with a graph attention in every decoder layer."""

from dataclasses import dataclass
from typing import Any

from fairseq.models import register_model

from syntax_nmt.errors import InputError
from syntax_nmt.models.config import option, with_defaults
from syntax_nmt.models.stacks import Plan, StackConfig, StackModel, layer_shape
from syntax_nmt.modules.mixers import ConvolutionMixer


@dataclass
@with_defaults(graph_aggregator="pool")
class SyntaxLightConvConfig(StackConfig):
    encoder_kernel_size_list: str = option("3,7,15", "a size for each layer; the last one repeats")
    decoder_kernel_size_list: str = option("3,7,15", "a size for each layer; the last one repeats")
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
