"""The forward pass of benepar's model, arranged so that only real spans are scored.

It computes what `ChartParser.forward` does (Kitaev and Klein 2018). That method builds a vector of
the model's full width for every pair of positions, padding and reversed pairs included.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from benepar.parse_chart import ChartParser
from benepar.partitioned_transformer import PartitionedMultiHeadAttention
from torch import Tensor, nn

from syntax_nmt.kernels.attention import without_cudnn_attention
from syntax_nmt.kernels.products import packed_product
from syntax_nmt.parsing.benepar_fixes import Encoded

# Spans scored at once. A 500-word sentence has 125,000, which would take half a gigabyte.
SPANS_AT_ONCE = 4096
_ENCODER_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


@dataclass(frozen=True)
class Scores:
    """The scores of a batch, sentence after sentence, without padding."""

    spans: Tensor  # [spans, labels], in the order of `triu_indices`; label 0, "no phrase", is 0
    tags: Tensor | None  # [words, tags], or None if the model does not tag
    subwords: Tensor  # [batch, subwords, dim], the pretrained encoder's states, with padding


def move(model: ChartParser, device: torch.device) -> None:
    """Put the model on a device, with the kind of attention that is quickest there."""
    model.to(device)
    if device.type == "cpu":  # The fused kernel is slow on sequences as short as sentences.
        model.pretrained_model.set_attn_implementation("eager")


@contextmanager
def _computing_in(dtype: torch.dtype, device: torch.device) -> Iterator[None]:
    with torch.autocast(device.type, dtype, dtype != torch.float32), without_cudnn_attention():
        yield


def narrow_weights(model: ChartParser, dtype: torch.dtype) -> None:
    """Store in `dtype` the weights that `score` would otherwise convert for every batch."""
    for part in (model.pretrained_model, model.project_pretrained, model.encoder):
        for module in part.modules() if part is not None else ():
            if isinstance(module, nn.Linear | PartitionedMultiHeadAttention):
                module.to(dtype)


def pack_weights(model: ChartParser) -> None:
    """Lay the encoder's matrices out for the quickest kernel. It can then no longer be trained."""
    for module in model.pretrained_model.modules():
        if isinstance(module, nn.Linear):
            _pack(module.requires_grad_(False))


def _pack(layer: nn.Linear) -> None:
    product, dtype = packed_product(layer.weight, layer.bias), layer.weight.dtype

    def forward(inputs: Tensor) -> Tensor:
        return product(inputs.flatten(0, -2).to(dtype)).unflatten(0, inputs.shape[:-1])

    layer.forward = forward  # type: ignore[assignment]


def score(model: ChartParser, sentences: Sequence[Encoded], dtype: torch.dtype) -> Scores:
    """Score every span and word. The encoders compute in `dtype`, the classifiers in fp32."""
    with _computing_in(dtype, model.device):
        states, subwords = _annotate(model, sentences)
    states = states.float()
    lengths = [len(sentence["words_from_tokens"]) - 2 for sentence in sentences]
    tags = None
    if model.f_tag is not None:
        words = [row[1 : length + 1] for row, length in zip(states, lengths, strict=True)]
        tags = model.f_tag(torch.cat(words))
    return Scores(_score_spans(model, states, lengths), tags, subwords)


def encode_subwords(model: ChartParser, sentences: Sequence[Encoded], dtype: torch.dtype) -> Tensor:
    """Scores.subwords alone, which spares T5's decoder and the classifiers."""
    batch = model.retokenizer.pad(sentences, return_tensors="pt").to(model.device)
    inputs = {name: batch[name] for name in _ENCODER_INPUTS if name in batch}
    pretrained = model.pretrained_model
    encoder = pretrained.get_encoder() if pretrained.config.is_encoder_decoder else pretrained
    with _computing_in(dtype, model.device):
        return encoder(**inputs).last_hidden_state


def word_means(model: ChartParser, sentence: Encoded, subwords: Tensor) -> Tensor:
    """From the sentence's row of Scores.subwords to the mean over each word, [words, dim]."""
    retokenizer, size = model.retokenizer, len(sentence["input_ids"])
    subwords = subwords[-size:] if retokenizer.tokenizer.padding_side == "left" else subwords[:size]
    # These are the places of the start and of each word's last subword. T5's are its decoder's.
    ends = torch.tensor(sentence["words_from_tokens"][:-1]) + (not retokenizer.is_t5)
    if retokenizer.start_token_idx < 0:  # the start is marked at the end
        ends[0] = 0
    starts, ends = ends[:-1].minimum(ends[1:] - 1), ends[1:]  # two words may share a subword
    sums = F.pad(subwords.float().cumsum(0), (0, 0, 1, 0))
    return (sums[ends] - sums[starts]) / (ends - starts)[:, None]


def _annotate(model: ChartParser, sentences: Sequence[Encoded]) -> tuple[Tensor, Tensor]:
    """The start's, each word's and the stop's state, [batch, words + 2, width]; Scores.subwords."""
    batch = model.retokenizer.pad(sentences, return_tensors="pt").to(model.device)
    positions = batch.pop("words_from_tokens").clamp(min=0)
    real = batch.pop("valid_token_mask")
    if model.pretrained_model.config.is_encoder_decoder:
        batch["use_cache"] = False
    output = model.pretrained_model(**batch)
    subwords = output.get("encoder_last_hidden_state", output.last_hidden_state)
    words = output.last_hidden_state.take_along_dim(positions[..., None], dim=1) * real[..., None]
    states = model.project_pretrained(words)
    if model.encoder is None:
        return states, subwords
    states = model.encoder(model.add_timing(model.morpho_emb_dropout(states)), real)
    return torch.cat([states[..., 0::2], states[..., 1::2]], dim=-1), subwords


def _score_spans(model: ChartParser, states: Tensor, lengths: list[int]) -> Tensor:
    """Classify the difference between each span's two fenceposts.

    The classifier's first layer is linear, so it is applied once a fencepost, not once a span.
    """
    half = states.size(-1) // 2
    first_layer, other_layers = model.f_label[0], model.f_label[1:]
    fenceposts = torch.cat([states[:, :-1, :half], states[:, 1:, half:]], dim=-1)
    projected = F.linear(fenceposts, first_layer.weight).flatten(0, 1)
    bounds = torch.cat(
        [
            torch.triu_indices(length, length) + row * fenceposts.size(1)
            for row, length in enumerate(lengths)
        ],
        dim=1,
    ).to(states.device)
    shifted = projected + first_layer.bias
    scores = [
        other_layers(shifted.index_select(0, last + 1) - projected.index_select(0, first))
        for first, last in bounds.split(SPANS_AT_ONCE, dim=1)
    ]
    return F.pad(torch.cat(scores), (1, 0))
