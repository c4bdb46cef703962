"""Running a benepar model over any sentences: cut to size, batched by length and decoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from benepar.parse_chart import ChartParser
from torch import Tensor

from syntax_nmt.parsing import benepar_fixes, network
from syntax_nmt.parsing.benepar_fixes import Encoded
from syntax_nmt.parsing.cky import best_spans
from syntax_nmt.parsing.spans import CHAIN, NO_TAG, Bracketing, Phrase
from syntax_nmt.parsing.words import RawWords

# Subwords in a batch, padding included. A CPU gains nothing from more than its cache holds.
BATCH_SUBWORDS = {"cpu": 600, "cuda": 5000}
# Where to cut a sentence that is too long for the model, from the best place to the worst.
_CUT_AFTER = (frozenset(".?!。？！"), frozenset(";:；："), frozenset(",，"))


@dataclass(frozen=True)
class _Piece:
    """A sentence, or a part of one, that fits the model."""

    sentence: int
    start: int
    length: int
    encoded: Encoded


def batches_by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Indices in groups of similar length, each within the budget once padded."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > budget:
            batches.append([])
        batches[-1].append(index)
    return batches


@torch.no_grad()
def analyse(
    model: ChartParser,
    sentences: Sequence[Sequence[str]],
    language: str | None,
    dtype: torch.dtype,
    from_benepar: bool = False,
    states: list[np.ndarray] | None = None,
) -> list[Bracketing]:
    """Tags and phrases for each sentence. The parts of an overlong one stand side by side.

    `states`, as `empty_states` makes them, are filled in the same pass.
    """
    tags = [[NO_TAG] * len(words) for words in sentences]
    phrases: list[list[Phrase]] = [[] for _ in sentences]
    for batch in _batches(model, sentences, language, from_benepar):
        lengths = [piece.length for piece in batch]
        scores = network.score(model, [piece.encoded for piece in batch], dtype)
        if states is not None:
            _fill(states, model, batch, scores.subwords)
        found = best_spans(
            scores.spans.cpu().numpy(), lengths, model.decoder.force_root_constituent
        )
        for piece, spans in zip(batch, found, strict=True):
            phrases[piece.sentence] += [
                Phrase(piece.start + start, piece.start + end, label)
                for start, end, chain in spans
                for label in model.decoder.label_from_index[chain].split(CHAIN)
            ]
        if scores.tags is not None:
            for piece, ids in zip(batch, scores.tags.argmax(1).cpu().split(lengths), strict=True):
                names = [model.tag_from_index[tag] for tag in ids.tolist()]
                tags[piece.sentence][piece.start : piece.start + piece.length] = names
    return [
        Bracketing(words, own_tags, sorted(own_phrases, key=lambda phrase: phrase.start))
        for words, own_tags, own_phrases in zip(sentences, tags, phrases, strict=True)
    ]


@torch.no_grad()
def read_states(
    model: ChartParser,
    sentences: Sequence[Sequence[str]],
    language: str | None,
    dtype: torch.dtype,
    from_benepar: bool,
) -> list[np.ndarray]:
    """The states that `analyse` gives, without parsing."""
    states = empty_states(model, sentences)
    for batch in _batches(model, sentences, language, from_benepar):
        subwords = network.encode_subwords(model, [piece.encoded for piece in batch], dtype)
        _fill(states, model, batch, subwords)
    return states


def empty_states(model: ChartParser, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
    dim = model.pretrained_model.config.hidden_size
    return [np.empty((len(words), dim), np.float32) for words in sentences]


def _fill(
    states: list[np.ndarray], model: ChartParser, batch: Sequence[_Piece], subwords: Tensor
) -> None:
    for piece, row in zip(batch, subwords.cpu(), strict=True):
        means = network.word_means(model, piece.encoded, row)
        states[piece.sentence][piece.start : piece.start + piece.length] = means.numpy()


def _batches(
    model: ChartParser, sentences: Sequence[Sequence[str]], language: str | None, from_benepar: bool
) -> list[list[_Piece]]:
    pieces = [
        _Piece(index, *piece)
        for index, words in enumerate(sentences)
        for piece in _fit(model, *_shown(words, from_benepar), 0, language)
    ]
    sizes = [len(piece.encoded["input_ids"]) for piece in pieces]
    batches = batches_by_length(sizes, BATCH_SUBWORDS[model.device.type])
    return [[pieces[index] for index in batch] for batch in batches]


def _shown(words: Sequence[str], from_benepar: bool) -> tuple[Sequence[str], Sequence[bool]]:
    """The words for the encoder, and the spaces after them unless they are to be guessed.

    benepar's own models learnt from real spaces, and those of `train-parser` from guessed ones.
    """
    if not from_benepar:
        return words, ()
    spaces = words.space_after if isinstance(words, RawWords) else ()
    return benepar_fixes.as_benepar_reads(words), spaces


def _fit(
    model: ChartParser,
    words: Sequence[str],
    spaces: Sequence[bool],
    start: int,
    language: str | None,
) -> Iterator[tuple[int, int, Encoded]]:
    """The start, length and subwords of each of the parts into which these words must be cut."""
    if not words:
        return
    encoded = benepar_fixes.encode(model, words, language, spaces)
    if encoded is not None:
        yield start, len(words), encoded
    elif len(words) == 1:
        yield from _fit(model, [benepar_fixes.PLACEHOLDER], spaces, start, language)
    else:
        cut = _cut(words)
        yield from _fit(model, words[:cut], spaces[:cut], start, language)
        yield from _fit(model, words[cut:], spaces[cut:], start + cut, language)


def _cut(words: Sequence[str]) -> int:
    """A place in the middle half of the words: after the strongest punctuation there, if any."""
    middle, reach = len(words) // 2, len(words) // 4
    places = sorted(range(middle - reach, middle + reach), key=lambda place: abs(place - middle))
    cuts = (place for marks in _CUT_AFTER for place in places if words[place - 1] in marks)
    return next(cuts, middle)
