"""`syntax-nmt export`: from a data directory and checkpoints to one folder."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from syntax_nmt.data.graph_file import training_origin
from syntax_nmt.data.state_file import StateOrigin
from syntax_nmt.data.states import check_unchanged, training_states
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_directory
from syntax_nmt.inference import folder
from syntax_nmt.inference.checkpoints import load_run, mean_weights
from syntax_nmt.parsing import store
from syntax_nmt.parsing.origin import TreeOrigin, locate_parser
from syntax_nmt.text.pipeline import Pipeline

logger = logging.getLogger(__name__)


def export(data: Path, paths: Sequence[Path], destination: Path, parser: str | None = None) -> None:
    """Write the folder, whole or not at all."""
    with atomic_directory(destination) as staging:
        checkpoints = load_run(paths)
        config, task = (checkpoints[0].options(group) for group in ("model", "task"))
        pipeline = Pipeline.load(data, task.get("source_lang"), task.get("target_lang"))
        if not pipeline.takes_raw_text:
            raise InputError(
                f"{data} does not have the subword model that split its text. Record it with "
                f"`syntax-nmt add-trees {data} --split valid --trees FILE`, "
                "adding --bpe-codes or --spm-model."
            )
        for checkpoint in checkpoints:
            checkpoint.check_fits(data, pipeline)
        model = folder.build(config, data, pipeline)
        try:
            model.load_state_dict(mean_weights(checkpoints))
        except RuntimeError as error:
            raise InputError(f"{paths[0]} does not fit its own options: {error}") from None
        origin = None
        if model.reads_trees:
            origin = _pack_parser(training_origin(data, pipeline.source_lang), parser, staging)
        states = None
        if model.cfg.word_states:
            learnt = training_states(data, pipeline.source_lang, model.cfg.state_fingerprint)
            states = _pack_encoder(learnt, origin, staging)
        folder.save(staging, folder.ModelFolder(model, pipeline, origin, states), config, data)


def _pack_encoder(states: StateOrigin, trees: TreeOrigin | None, staging: Path) -> StateOrigin:
    """Copy the encoder of the word states, unless it is the parser. Its name becomes its folder."""
    if trees and trees.fingerprint == states.fingerprint:
        return replace(states, name=folder.PARSER)
    if states.kind == "parser":
        store.copy_parser(store.locate(states.name), staging / folder.ENCODER)
        check_unchanged(states, store.fingerprint(staging / folder.ENCODER))
    else:
        from syntax_nmt.parsing.encoder import copy_encoder  # benepar takes seconds to import

        check_unchanged(states, copy_encoder(states.name, staging / folder.ENCODER))
    return replace(states, name=folder.ENCODER)


def _pack_parser(origin: TreeOrigin | None, named: str | None, staging: Path) -> TreeOrigin | None:
    """Copy the parser that new text should go through, if there is one, and describe it."""
    if not named and (origin is None or origin.kind == "file"):
        logger.warning(
            "This model learnt from trees that came with its corpus, so it is exported without a "
            "parser. It translates trees; for plain text, name a --parser here or in translate."
        )
        return origin
    source = locate_parser(origin, named)
    store.copy_parser(source, staging / folder.PARSER)
    tokenized = bool(origin and origin.tokenized)
    return TreeOrigin("parser", source.name, store.fingerprint(source), tokenized)
