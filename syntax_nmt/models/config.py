"""The options that every architecture has."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from fairseq.dataclass import ChoiceEnum, FairseqDataclass

from syntax_nmt.modules.tree_input import FORMS

Config = TypeVar("Config", bound=type[FairseqDataclass])
GRAPH_MODES: Any = ChoiceEnum(["syntax", "flat", "none"])
TREE_INPUTS: Any = ChoiceEnum(["none", *FORMS])


def option(default: Any, help: str) -> Any:
    """A field of a config, which fairseq turns into a command-line flag."""
    return field(default=default, metadata={"help": help})


def with_defaults(**values: Any) -> Callable[[Config], Config]:
    """Give a config other defaults for options that it inherits. It goes under @dataclass."""

    def decorate(config: Config) -> Config:
        for inherited in fields(config):
            if inherited.name in values:
                config.__annotations__[inherited.name] = inherited.type
                setattr(
                    config, inherited.name, option(values[inherited.name], **inherited.metadata)
                )
        return config

    return decorate


@dataclass
class SyntaxModelConfig(FairseqDataclass):
    graph_mode: GRAPH_MODES = option(
        "syntax", "syntax: the trees; flat: one root over the words; none: no graph"
    )
    graph_aggregator: str = option("mean", "mean, gcn, pool, or one that you registered")
    graph_layers: int = option(2, "layers of aggregation in each direction")
    graph_dim: int = option(128, "width of a node's state in each direction")
    graph_transforms: str = option("", "changes to the trees, such as max_depth:4")
    graph_context: bool = option(False, "nodes start from the encoder's states over their words")
    tree_input: TREE_INPUTS = option("none", "add each subword's tag, or its phrases too, to it")
    no_graph_attention: bool = option(False, "leave out the graph encoder and its attention")
    word_states: bool = option(False, "add the states that `syntax-nmt add-states` stored")
    state_dim: int = option(0, "their width; the task sets it")
    state_fingerprint: str = option("", "their encoder; the task sets it")
    dropout: float = option(0.3, "dropout rate")
    word_dropout: float = option(0.0, "the share of input tokens that training reads as <unk>")
    stand_ins: float = option(0.0, "the share of raw pairs that teach protected items and terms")
    encoder_embed_dim: int = option(512, "width of the source embeddings")
    decoder_embed_dim: int = option(512, "width of the target embeddings")
    share_decoder_input_output_embed: bool = option(False, "tie the output layer to the embeddings")
    share_all_embeddings: bool = option(False, "tie all three; needs a joined dictionary")


def node_dim(cfg: SyntaxModelConfig) -> int:
    """The width of z_v and Z; 0 without a graph encoder."""
    return 0 if cfg.graph_mode == "none" or cfg.no_graph_attention else 2 * cfg.graph_dim
