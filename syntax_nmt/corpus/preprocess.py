"""`syntax-nmt preprocess`: parallel text and trees in, a data directory out.

The first pass cuts lines into words and counts them, from which the subwords are learnt. The
second splits the words and hangs them on their trees. Only ids stay in memory.
"""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from syntax_nmt.corpus.encoding import SplitEncoder
from syntax_nmt.corpus.options import Options
from syntax_nmt.corpus.splits import SIDES, Split, find_splits
from syntax_nmt.corpus.summary import SplitSummary
from syntax_nmt.corpus.treatment import Treatment
from syntax_nmt.corpus.tree_supply import TreeSupply
from syntax_nmt.corpus.words import read_words
from syntax_nmt.files import atomic_directory
from syntax_nmt.text.dictionary import dictionary_path

logger = logging.getLogger(__name__)


def preprocess(options: Options) -> list[SplitSummary]:
    """Write the data directory, whole or not at all. What was parsed outlives a failure."""
    options.check()
    splits = find_splits(options)
    treatment = Treatment.chosen(options, splits[0].corpus)
    try:
        with (
            atomic_directory(options.destdir) as directory,
            tempfile.TemporaryDirectory(dir=directory) as scratch,
        ):
            summaries = _fill(directory, splits, treatment, Path(scratch))
    except BaseException:
        if options.parse_folder.exists():
            logger.warning("%s keeps what was parsed, for the next run.", options.parse_folder)
        raise
    shutil.rmtree(options.parse_folder, ignore_errors=True)
    return summaries


def _fill(
    directory: Path, splits: Sequence[Split], treatment: Treatment, scratch: Path
) -> list[SplitSummary]:
    options = treatment.options
    supplies = [TreeSupply(side, splits, options, bool(treatment.pipeline.raw)) for side in SIDES]
    texts = [read_words(splits[0], treatment.pipeline, scratch)]
    treatment = treatment.fitted(texts[0])
    texts += [read_words(split, treatment.pipeline, scratch) for split in splits[1:]]
    treatment.pipeline.save(directory)

    encoders = [SplitEncoder(words, treatment) for words in texts]
    for parsed in (False, True):  # a fault in the user's trees should show before hours of parsing
        for split, encoder in zip(splits, encoders, strict=True):
            for side in SIDES:
                if supplies[side].parses(split) == parsed:
                    encoder.add_trees(side, supplies[side], directory)

    parts = [part for encoder in encoders for part in encoder.parts.values()]
    dictionaries = treatment.dictionaries([side.counts() for side in parts[0].sentences.values()])
    for language, dictionary in zip(options.languages, dictionaries, strict=True):
        dictionary.save(dictionary_path(directory, language))
    for part in parts:
        part.write(directory, options.languages, dictionaries)
    return [part.summary for part in parts]
