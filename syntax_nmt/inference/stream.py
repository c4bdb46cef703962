"""Translating a file or a pipe, a batch at a time."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from syntax_nmt.files import display_name, read_batches
from syntax_nmt.text.moses import looks_escaped
from syntax_nmt.trees.conllu import is_conllu, sentence_batches

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import InputFormat, Translation, Translator

logger = logging.getLogger(__name__)

_LINES_TO_A_SENTENCE = 20  # of CoNLL-U


def translate_file(
    translator: "Translator", path: str | Path, input_format: "InputFormat", size: int
) -> Iterator[list[tuple[int, "Translation"]]]:
    """About `size` translations at a time, each after the line number of its input.

    A file named .conllu is read as CoNLL-U, with a translation for each sentence.
    """
    if input_format == "conllu" or is_conllu(path):
        for batch in sentence_batches(read_batches(path, _LINES_TO_A_SENTENCE * size)):
            translations = translator.translate_lines([block for _, block in batch], "conllu")
            yield list(zip([line for line, _ in batch], translations, strict=True))
        return
    done = 0
    for lines in read_batches(path, size):
        if (
            not done
            and input_format == "text"
            and not translator.tokenized
            and looks_escaped(lines)
        ):
            logger.warning(
                "%s looks tokenised, and is read as raw text. If it is tokenised, add --tokenized.",
                display_name(path),
            )
        yield list(enumerate(translator.translate_lines(lines, input_format), start=done + 1))
        done += len(lines)
