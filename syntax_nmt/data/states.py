"""Finding the encoder behind some word states, and giving its states to new subwords."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from syntax_nmt.data.state_file import (
    STATES,
    StateOrigin,
    TokenStates,
    quantised,
    read_state_origin,
)
from syntax_nmt.errors import InputError
from syntax_nmt.parsing import store
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.matching import owning_words

if TYPE_CHECKING:
    from syntax_nmt.parsing.encoder import WordEncoder


def training_states(directory: Path, source_lang: str, fingerprint: str) -> StateOrigin:
    """The encoder with this fingerprint, as one of a data directory's splits records it."""
    paths = sorted(directory.glob(f"*.{source_lang}.{STATES.name}"))
    for origin in (read_state_origin(path.with_suffix("")) for path in paths):
        if origin.fingerprint == fingerprint:
            return origin
    raise InputError(
        f"{directory} lacks the word states that this model learnt from. Run "
        "`syntax-nmt add-states` on it, with the encoder that the model was trained with."
    )


def load_encoder(kind: str, name: str, language: str, device: str, precision: str) -> "WordEncoder":
    from syntax_nmt.parsing.encoder import PlainEncoder  # benepar takes seconds to import
    from syntax_nmt.parsing.parser import Parser

    if kind == "parser":
        return Parser(store.locate(name), language, device, precision)
    return PlainEncoder(name, language, device, precision)


def check_unchanged(origin: StateOrigin, fingerprint: str) -> None:
    if fingerprint != origin.fingerprint:
        raise InputError(
            f"{origin.name} has changed since it made the word states that the model learnt from. "
            "Put the original in its place."
        )


def words_of(
    encoder: "WordEncoder", pipeline: Pipeline, subwords: Sequence[str], tokenized: bool
) -> list[str]:
    """The words that the encoder reads for these subwords. There is one at least."""
    return encoder.words(pipeline.decode_source(subwords, tokenized), tokenized) or ["*"]


def on_tokens(
    states: np.ndarray, words: Sequence[str], subwords: Sequence[str], marks: str | None
) -> TokenStates:
    return TokenStates(quantised(states), np.array(owning_words(words, subwords, marks), np.int64))
