"""Running `fairseq-train` in this process, so that torch is loaded once and no orphan is left."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.tasks.checkpoint import Checkpoint
from syntax_nmt.tasks.syntax_translation import SyntaxTranslationTask


def fairseq_train(arguments: Sequence[str], after_saving: Callable[[], None]) -> None:
    from fairseq_cli.train import cli_main  # configures the root logger, unless that has a handler

    before = sys.argv
    sys.argv, SyntaxTranslationTask.watchers = ["fairseq-train", *arguments], [after_saving]
    try:
        cli_main()
    except RuntimeError as error:
        # torch hides a full disk behind an error of its own.
        if "unexpected pos" in str(error) or "file write failed" in str(error):
            raise InputError(
                "A checkpoint could not be written: the disk seems full. "
                "Make room, and run the same command to go on."
            ) from None
        raise
    finally:
        sys.argv, SyntaxTranslationTask.watchers = before, []


def seconds_trained(checkpoint: Path) -> float:
    """By the count that --stop-time-hours goes by."""
    if not checkpoint.exists():
        return 0.0
    return float(Checkpoint.load(checkpoint).state["extra_state"]["previous_training_time"])
