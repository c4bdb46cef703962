"""`syntax-nmt add-states`: a pretrained encoder's word states for the splits of a directory."""

import logging
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from tqdm import tqdm

from syntax_nmt.corpus.binarized import read_sentences
from syntax_nmt.data.graph_file import training_origin
from syntax_nmt.data.state_file import STATES, StateOrigin, quantised, write_states
from syntax_nmt.data.states import load_encoder, words_of
from syntax_nmt.errors import InputError
from syntax_nmt.parsing.origin import locate_parser
from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.matching import owning_words

if TYPE_CHECKING:
    from syntax_nmt.parsing.encoder import WordEncoder

logger = logging.getLogger(__name__)

SENTENCES_AT_ONCE = 2000


def add_states(
    directory: Path,
    pipeline: Pipeline,
    parser: str | None = None,
    encoder: str | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> StateOrigin:
    """Write the states of every split that lacks them. By default the trees' parser makes them."""
    language = pipeline.source_lang
    trees = training_origin(directory, language)
    kind: Literal["parser", "encoder"] = "encoder" if encoder else "parser"
    name = encoder or parser
    if name is None:
        if trees is None or trees.kind != "parser":
            raise InputError(
                f"No parser made the trees of {directory}. Name a --parser or an --encoder."
            )
        locate_parser(trees, None)  # refuses one that has changed since
        name = trees.name
    name = str(Path(name).resolve()) if Path(name).exists() else name
    model = load_encoder(kind, name, language, device, precision)
    tokenized = pipeline.moses is not None and (
        trees is None or trees.kind != "parser" or trees.tokenized
    )
    origin = StateOrigin(kind, name, model.fingerprint, model.dim, tokenized)
    for index in sorted(directory.glob(f"*.{language}-{pipeline.target_lang}.{language}.idx")):
        prefix = index.with_suffix("")
        if not _is_done(prefix, origin):
            _write(prefix, model, origin, pipeline)
        logger.info("%s: %.0f MB", STATES.path(prefix), STATES.path(prefix).stat().st_size / 1e6)
    return origin


def _is_done(prefix: Path, origin: StateOrigin) -> bool:
    try:
        STATES.check_text(prefix)
        return StateOrigin(**STATES.map(prefix)[0]["origin"]) == origin
    except InputError:
        return False


def _write(prefix: Path, model: "WordEncoder", origin: StateOrigin, pipeline: Pipeline) -> None:
    dictionary = Dictionary.load(dictionary_path(prefix.parent, pipeline.source_lang))
    sentences, rows, count = [], array("i"), 0
    for subwords in filter(None, read_sentences(prefix, dictionary)):
        sentences.append(words := words_of(model, pipeline, subwords, origin.tokenized))
        rows.extend(count + word for word in owning_words(words, subwords, pipeline.post_process))
        count += len(words)

    def table() -> Iterator[np.ndarray]:
        with tqdm(desc=prefix.name, total=len(sentences), leave=False, disable=None) as progress:
            for start in range(0, len(sentences), SENTENCES_AT_ONCE):
                states = model.states(sentences[start : start + SENTENCES_AT_ONCE])
                yield from map(quantised, states)
                progress.update(len(states))

    write_states(prefix, origin, np.asarray(rows), count, table())
