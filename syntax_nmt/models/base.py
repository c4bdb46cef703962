"""What the architectures share: their use of trees, and the seam to fairseq's models."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder
from torch import Tensor

from syntax_nmt.errors import InputError
from syntax_nmt.kernels.attention import without_cudnn_attention
from syntax_nmt.kernels.casts import weights_as
from syntax_nmt.kernels.precision import translation_dtype
from syntax_nmt.models.config import SyntaxModelConfig, node_dim
from syntax_nmt.modules.attention import Memory, padding_mask
from syntax_nmt.modules.dropout import Dropout
from syntax_nmt.modules.embedding import Embedding
from syntax_nmt.modules.forest import Forest
from syntax_nmt.modules.graph_encoder import EncodedGraph, GraphEncoder
from syntax_nmt.modules.labels import LabelEmbedding
from syntax_nmt.modules.linear import Linear
from syntax_nmt.modules.records import select_rows
from syntax_nmt.modules.state_input import StateInput
from syntax_nmt.modules.transforms import build_transforms, flatten
from syntax_nmt.modules.tree_input import TreeInput
from syntax_nmt.modules.word_table import Options, WordTable

Memories = tuple[tuple[Memory, ...], ...]  # for each decoder layer: the source, then any graph


@dataclass(frozen=True)
class Encoded:
    """What a decoder is given about a batch of sentences."""

    source: Tensor  # [batch, length, dim], padded on the right
    padding: Tensor  # [batch, length], True where there is no token
    shifts: Tensor  # [batch], the padding that stood on the left in the input
    last: Tensor | None  # [batch, dim], a recurrent encoder's final state
    graph: EncodedGraph | None
    options: Options | None = None

    def items(self) -> list[tuple[Tensor, Tensor]]:
        """What the decoder attends to, with its mask: the source, and then any graph."""
        padded = [(self.source, self.padding)]
        if self.graph is not None:
            padded.append((self.graph.nodes, self.graph.padding))
        return [(items, padding_mask(padding, items)) for items, padding in padded]


@dataclass(frozen=True)
class Decoded:
    """Some steps of a decoder: s, c and c-hat of eq. 14, and the attention behind them."""

    states: Tensor  # [rows, steps, dim]
    contexts: Tensor  # [rows, steps, context_dim], c and c-hat side by side
    source_weights: Tensor | None = None  # [rows, steps, source length]
    graph_weights: Tensor | None = None  # [rows, steps, nodes]
    favoured: tuple[Tensor, ...] = ()  # subwords and what their logits gain, [rows, steps, some]


def _rotate(rows: Tensor, shifts: Tensor) -> Tensor:
    """Move the last dimension of each row left by its shift, wrapping round."""
    width = rows.size(-1)
    places = torch.arange(width, device=rows.device) + shifts.view(-1, *[1] * (rows.dim() - 1))
    return rows.gather(-1, (places % width).expand_as(rows))


def _drop_words(tokens: Tensor, rate: float, dictionary: Dictionary) -> Tensor:
    dropped = torch.rand(tokens.shape, device=tokens.device) < rate
    return tokens.masked_fill(dropped & (tokens >= dictionary.nspecial), dictionary.unk())


def _forest(graph: dict[str, Tensor] | None) -> Forest:
    if graph is None:
        raise InputError("This model reads trees. Run it with --task syntax_translation.")
    return Forest.of(graph)


class SyntaxEncoder(FairseqEncoder):
    """A sequence encoder, which each architecture supplies, beside the graph encoder."""

    def __init__(
        self, cfg: SyntaxModelConfig, dictionary: Dictionary, embedding: Embedding, state_dim: int
    ) -> None:
        super().__init__(dictionary)
        self.embedding = embedding
        self.dropout = Dropout(cfg.dropout)
        self.precision = "auto"
        self.flat = cfg.graph_mode == "flat"
        self.graph_encoder = self.tree_input = self.state_input = None
        self.word_table: WordTable | None = None
        if cfg.word_states:
            self.state_input = StateInput(cfg.state_dim, embedding.embedding_dim, cfg.dropout)
        if cfg.graph_mode != "none" and cfg.tree_input != "none":
            self.tree_input = TreeInput(str(cfg.tree_input), embedding.embedding_dim)
        if node_dim(cfg):
            self.graph_encoder = GraphEncoder(
                len(dictionary),
                cfg.graph_dim,
                cfg.graph_layers,
                cfg.graph_aggregator,
                [flatten] if self.flat else build_transforms(cfg.graph_transforms),
                cfg.dropout,
                state_dim if cfg.graph_context else 0,
            )

    @property
    def dtype(self) -> torch.dtype:
        """Of the activations. The modules follow it, whatever type their weights have."""
        weight = self.embedding.weight
        is_exact = weight.dtype == torch.float32
        return translation_dtype(self.precision, weight.device) if is_exact else weight.dtype

    def encode(
        self, tokens: Tensor, padding: Tensor, dtype: torch.dtype, added: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """Encoded.source and Encoded.last, for tokens that are padded on the right.

        `added` [batch, length, dim] goes on top of their embeddings.
        """
        raise NotImplementedError

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        graph: dict[str, Tensor] | None = None,
        learnt_targets: Tensor | None = None,
    ) -> Encoded:
        """`learnt_targets` are the translations of training pairs, for the word table."""
        dtype = self.dtype
        shifts = src_tokens.ne(self.dictionary.pad()).byte().argmax(1)
        tokens = _rotate(src_tokens, shifts)
        padding = tokens.eq(self.dictionary.pad())
        added = encoded_graph = None
        if self.tree_input is not None:
            forest = _forest(graph)
            added = self.tree_input(flatten(forest) if self.flat else forest, tokens, dtype)
        if self.state_input is not None:
            states = self.state_input(
                (graph or {}).get("states"), src_lengths, tokens.size(1), dtype
            )
            added = states if added is None else added + states
        source, last = self.encode(tokens, padding, dtype, added)
        if self.graph_encoder is not None:
            encoded_graph = self.graph_encoder(_forest(graph), tokens, source)
        options = None if self.word_table is None else self.word_table(tokens, learnt_targets)
        return Encoded(source, padding, shifts, last, encoded_graph, options)

    def reorder_encoder_out(self, encoder_out: Encoded, new_order: Tensor) -> Encoded:
        return select_rows(encoder_out, new_order)


class SyntaxDecoder(FairseqIncrementalDecoder):
    """A dual-attention decoder. Each architecture supplies `begin` and `advance`.

    Training advances over the whole target at once and search advances one token at a time,
    through the same code. A state is a dataclass of tensors with one row per hypothesis.
    """

    def __init__(
        self,
        cfg: SyntaxModelConfig,
        dictionary: Dictionary,
        embedding: Embedding,
        state_dim: int,
        context_dim: int,
    ) -> None:
        super().__init__(dictionary)
        self.embedding = embedding
        self.dropout = Dropout(cfg.dropout)
        self.context_readout = Linear(context_dim, state_dim, bias=False)
        self.vocabulary = Linear(state_dim, len(dictionary))
        if cfg.share_decoder_input_output_embed or cfg.share_all_embeddings:
            if state_dim != embedding.embedding_dim:
                raise InputError("Tied embeddings must be as wide as the decoder's state.")
            self.vocabulary.weight = embedding.weight

    def begin(self, encoded: Encoded) -> tuple[Memories, Any]:
        """The memories, and the state before the first token."""
        raise NotImplementedError

    def advance(
        self, tokens: Tensor, memories: Memories, state: Any, need_weights: bool = False
    ) -> tuple[Decoded, Any]:
        """Read tokens [rows, steps]. Each sentence has the same number of consecutive rows."""
        raise NotImplementedError

    def readout(self, states: Tensor, contexts: Tensor) -> Tensor:
        """What `vocabulary` turns into logits: eq. 14 with W_o = V [I, W]."""
        return states + self.context_readout(contexts)

    def logits(self, decoded: Decoded, scored: Tensor | None = None) -> Tensor:
        """[rows, steps, vocabulary], or for only these indices into the flattened batch."""
        parts = [decoded.states, decoded.contexts, *decoded.favoured]
        if scored is not None:
            parts = [each.flatten(0, 1).index_select(0, scored) for each in parts]
        states, contexts, *favoured = parts
        logits = self.vocabulary(self.readout(states, contexts))
        if not favoured:
            return logits
        add = logits.scatter_add if logits.requires_grad else logits.scatter_add_
        return add(-1, *favoured)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded,
        incremental_state: dict[str, Any] | None = None,
        scored: Tensor | None = None,
    ) -> tuple[Tensor, dict[str, Any]]:
        """Logits and attention, as fairseq's generators and criteria take them.

        With `scored`, indices into the flattened batch, only those positions get logits.
        """
        progress = self.get_incremental_state(incremental_state, "progress")
        if progress:
            prev_output_tokens = prev_output_tokens[:, -1:]
        memories, state = progress or self.begin(encoder_out)
        decoded, state = self.advance(prev_output_tokens, memories, state, scored is None)
        self.set_incremental_state(incremental_state, "progress", (memories, state))
        extra = {}
        if decoded.source_weights is not None:
            extra["attn"] = [_rotate(decoded.source_weights.float(), -encoder_out.shifts)]
        if decoded.graph_weights is not None:
            extra["graph_attn"] = [decoded.graph_weights.float()]
        return self.logits(decoded, scored), extra

    def reorder_incremental_state(
        self, incremental_state: dict[str, Any], new_order: Tensor
    ) -> None:
        progress = self.get_incremental_state(incremental_state, "progress")
        self.set_incremental_state(incremental_state, "progress", select_rows(progress, new_order))


class SyntaxModel(FairseqEncoderDecoderModel):
    """An encoder and a decoder of one architecture."""

    build_encoder: Callable[[Any, Dictionary, Embedding], SyntaxEncoder]
    build_decoder: Callable[[Any, Dictionary, Embedding], SyntaxDecoder]
    encoder: SyntaxEncoder
    decoder: SyntaxDecoder

    def __init__(self, cfg: SyntaxModelConfig, encoder: SyntaxEncoder, decoder: SyntaxDecoder):
        super().__init__(encoder, decoder)
        self.cfg = cfg

    @classmethod
    def build_model(cls, cfg: SyntaxModelConfig, task: Any) -> "SyntaxModel":
        source, target = task.source_dictionary, task.target_dictionary
        source_embedding = target_embedding = Embedding(
            len(source), cfg.encoder_embed_dim, source.pad()
        )
        if not cfg.share_all_embeddings:
            target_embedding = Embedding(len(target), cfg.decoder_embed_dim, target.pad())
        elif source != target or cfg.encoder_embed_dim != cfg.decoder_embed_dim:
            raise InputError(
                "--share-all-embeddings needs data made with --joined-dictionary, "
                "and source and target embeddings of one width."
            )
        encoder = cls.build_encoder(cfg, source, source_embedding)
        if getattr(cfg, "word_table", False):
            encoder.word_table = WordTable(source, target)
        return cls(cfg, encoder, cls.build_decoder(cfg, target, target_embedding))

    @property
    def reads_trees(self) -> bool:
        """False for the baseline and the flat control, which need only the words."""
        parts = self.encoder.graph_encoder, self.encoder.tree_input
        return not self.encoder.flat and any(part is not None for part in parts)

    def set_labels(self, labels: Collection[str]) -> None:
        for module in self.modules():
            if isinstance(module, LabelEmbedding):
                module.set_labels(labels)

    def set_precision(self, precision: str) -> None:
        """Compute in "auto", "fp32", "bf16", "fp16" or "int8". The weights stay as they are."""
        self.encoder.precision = precision
        for module in self.modules():
            if isinstance(module, Linear):
                module.int8 = precision == "int8"

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around a pass or a search. On a GPU, it casts all the weights at once."""
        weight = self.encoder.embedding.weight
        # The modules follow the type that the encoder picks; autocast would only mix types.
        with torch.autocast(weight.device.type, enabled=False):
            if weight.is_cpu:
                yield
            else:
                with weights_as(self, self.encoder.dtype), without_cudnn_attention():
                    yield

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        prev_output_tokens: Tensor,
        graph: dict[str, Tensor] | None = None,
        scored: Tensor | None = None,
    ) -> tuple[Tensor, dict[str, Any]]:
        learnt_targets = prev_output_tokens if self.training else None
        if self.training and (rate := self.cfg.word_dropout):
            src_tokens = _drop_words(src_tokens, rate, self.encoder.dictionary)
            prev_output_tokens = _drop_words(prev_output_tokens, rate, self.decoder.dictionary)
        with self.running():
            encoded = self.encoder(src_tokens, src_lengths, graph, learnt_targets)
            return self.decoder(prev_output_tokens, encoded, scored=scored)

    def make_generation_fast_(self, retain_dropout: bool = False, **options: Any) -> None:
        super().make_generation_fast_(**options)
        chosen = options.get("retain_dropout_modules")
        for name, module in self.named_modules():
            if isinstance(module, Dropout):
                module.in_evaluation = retain_dropout and (not chosen or name in chosen)
