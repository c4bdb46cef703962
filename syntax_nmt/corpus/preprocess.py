"""`syntax-nmt preprocess`: parallel text and trees in, a data directory out.

The first pass tokenises into scratch files and counts words, from which the subwords are learnt.
The second splits words, hangs them on their trees and binarizes. Only ids stay in memory.
"""

import logging
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from syntax_nmt.corpus.binarized import SentenceWriter, split_prefix
from syntax_nmt.corpus.options import DEFAULT_MERGES, Options
from syntax_nmt.corpus.splits import TRAIN, Split, find_splits
from syntax_nmt.corpus.summary import Side, SplitSummary
from syntax_nmt.corpus.tree_supply import TreeSupply
from syntax_nmt.data.graph_file import GraphWriter
from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_directory, read_lines
from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.learn_bpe import learn_merges
from syntax_nmt.text.moses import Moses, looks_escaped
from syntax_nmt.text.pipeline import Pipeline, is_lowercased
from syntax_nmt.text.subwords import BPE, Bpe, Subwords, join_subwords, load_subwords, marks_in
from syntax_nmt.trees.pairing import TreeReader

logger = logging.getLogger(__name__)


@dataclass
class _Tokenized:
    """A split's words in a scratch file, one tab-separated pair a line."""

    split: Split
    path: Path
    source_counts: Counter[str] = field(default_factory=Counter)
    target_counts: Counter[str] = field(default_factory=Counter)

    def pairs(self) -> Iterator[tuple[list[str], list[str]]]:
        with self.path.open(encoding="utf-8") as stream:
            for line in stream:
                source, target = line.split("\t")
                yield source.split(), target.split()


@dataclass(frozen=True)
class _Encoded:
    """A split that is ready to be written once the dictionaries are known."""

    split: Split
    sides: tuple[SentenceWriter, SentenceWriter]
    graphs: GraphWriter
    summary: SplitSummary


def preprocess(options: Options) -> list[SplitSummary]:
    """Write the data directory, whole or not at all."""
    _check(options)
    splits = find_splits(options)
    if not options.tokenized:
        _check_raw(splits[0].source)
    subwords = load_subwords(options.bpe_codes, options.spm_model)
    given = [Dictionary.load(path) if path else None for path in (options.srcdict, options.tgtdict)]
    # SentencePiece is made for raw text, and its models are trained on that.
    moses = None if options.spm_model and not options.tokenized else Moses()
    lowercase = bool(given[0] and is_lowercased(dict(given[0].entries)))
    pipeline = Pipeline(*options.languages, moses, lowercase)
    with (
        atomic_directory(options.destdir) as directory,
        tempfile.TemporaryDirectory(dir=directory) as scratch,
    ):
        supply = TreeSupply(splits, options, directory)
        texts = [_tokenize(splits[0], pipeline, options, Path(scratch))]
        pipeline = _fit(pipeline, texts[0], subwords, given, options)
        texts += [_tokenize(split, pipeline, options, Path(scratch)) for split in splits[1:]]
        pipeline.save(directory)
        # A fault in the user's trees should show before hours of parsing, not after.
        texts.sort(key=lambda text: text.split.trees is None)
        by_split = {text.split: _encode(text, pipeline, supply, options) for text in texts}
        encoded = [by_split[split] for split in splits]
        dictionaries = _dictionaries(encoded[0], given, options)
        for language, dictionary in zip(options.languages, dictionaries, strict=True):
            dictionary.save(dictionary_path(directory, language))
        for split in encoded:
            _write(split, dictionaries, options, directory)
    return [split.summary for split in encoded]


def _check(options: Options) -> None:
    if options.source_lang == options.target_lang:
        raise InputError("-s and -t must differ, since they are the suffixes of the two files.")
    if not (options.trainpref or options.validprefs or options.testprefs):
        raise InputError("There is nothing to do. Give --trainpref, --validpref or --testpref.")
    if options.joined_dictionary and options.srcdict and options.tgtdict:
        raise InputError("--joined-dictionary takes either --srcdict or --tgtdict, not both.")
    given = bool(options.srcdict) + bool(options.tgtdict)
    if not options.trainpref and given < (1 if options.joined_dictionary else 2):
        raise InputError("Without --trainpref, give the dictionaries: --srcdict and --tgtdict.")


def _check_raw(path: Path) -> None:
    if looks_escaped(list(islice(read_lines(path), 1000))):
        raise InputError(
            f"{path} is already tokenised, and tokenising it again would break up its escapes or "
            "subword marks. Add --tokenized."
        )


def _tokenize(split: Split, pipeline: Pipeline, options: Options, scratch: Path) -> _Tokenized:
    logger.info("Reading %s", split.source)
    text = _Tokenized(split, scratch / split.name)
    with text.path.open("w", encoding="utf-8") as stream:
        for source_line, target_line in split.pairs():
            source = pipeline.source_words(source_line, options.tokenized)
            target = pipeline.target_words(target_line, options.tokenized)
            stream.write(f"{' '.join(source)}\t{' '.join(target)}\n")
            if split.name != TRAIN or (source and target):
                text.source_counts.update(source)
                text.target_counts.update(target)
    if not text.source_counts and split.name == TRAIN:
        raise InputError(f"{split.source} and {split.target} have no pair with text on both sides.")
    if not text.path.stat().st_size:
        raise InputError(f"{split.source} is empty. Fill it or leave this split out.")
    return text


def _fit(
    pipeline: Pipeline,
    text: _Tokenized,
    subwords: Subwords | None,
    given: Sequence[Dictionary | None],
    options: Options,
) -> Pipeline:
    """Complete the pipeline with what the first split shows: its conventions and its subwords."""
    counts = text.source_counts + Counter(dict(given[0].entries) if given[0] else {})
    return replace(
        pipeline,
        moses=Moses.used_for(counts) if options.tokenized else pipeline.moses,
        lowercase=is_lowercased(counts),
        subwords=subwords or _learn_subwords(text, given[0] or given[1], options),
    )


def _learn_subwords(text: _Tokenized, dictionary: Dictionary | None, options: Options) -> Subwords:
    counts = text.source_counts + text.target_counts
    marks = marks_in(counts)
    if marks and not (marks == BPE and options.bpe_merges):
        logger.warning(
            "The text is already split into subwords and stays so. To translate raw text later, "
            "add the --bpe-codes or --spm-model that split it."
        )
        return Subwords(marks)
    if options.bpe_merges == 0:
        return Subwords()
    if dictionary and options.bpe_merges is None:
        # Newly learnt subwords would not be the ones in the dictionary.
        if marks_in(dict(dictionary.entries)):
            raise InputError(
                f"{options.srcdict or options.tgtdict} holds subwords. "
                "Add the --bpe-codes or --spm-model that they were made with."
            )
        return Subwords()
    if marks:
        counts = Counter(
            word for pair in text.pairs() for side in pair for word in join_subwords(side, marks)
        )
    limit = options.bpe_merges or DEFAULT_MERGES
    logger.info("Learning up to %s joint BPE merges", f"{limit:,}")
    return Bpe(learn_merges(counts, limit))


def _parser_input(text: _Tokenized, pipeline: Pipeline, options: Options) -> Iterator[str]:
    """Raw text as it is, for the parser's own tokeniser; tokens with any subwords joined."""
    if not options.tokenized:
        return read_lines(text.split.source)
    return (
        " ".join(pipeline.subwords.join(pipeline.subwords.split(words)))
        for words, _ in text.pairs()
    )


def _encode(text: _Tokenized, pipeline: Pipeline, supply: TreeSupply, options: Options) -> _Encoded:
    split = text.split
    path, origin = supply.trees_for(split, _parser_input(text, pipeline, options))
    logger.info("Matching %s to its trees", split.source)
    # Our own parse cannot be out of step, and one odd line should not throw it away.
    allowed = options.max_mismatches if split.trees else sys.maxsize
    trees = TreeReader(path, str(split.source), pipeline.post_process, allowed)
    sources, targets, graphs = SentenceWriter(), SentenceWriter(), GraphWriter()
    summary = SplitSummary(split.name, origin)
    for line, (source_words, target_words) in enumerate(text.pairs(), start=1):
        source = pipeline.subwords.split(source_words)
        target = pipeline.subwords.split(target_words)
        graph = trees.take(line, source)
        if split.name == TRAIN and (reason := options.pair_filter.reason(len(source), len(target))):
            summary.dropped[reason] += 1
            continue
        sources.add(source)
        targets.add(target)
        graphs.add(graph)
    trees.finish()
    summary.record_graphs(graphs, trees)
    if not summary.kept:
        raise InputError("Every training pair was dropped. Raise --max-length or --max-ratio.")
    return _Encoded(split, (sources, targets), graphs, summary)


def _dictionaries(
    train: _Encoded, given: Sequence[Dictionary | None], options: Options
) -> list[Dictionary]:
    counts = [side.counts() for side in train.sides]
    if options.joined_dictionary:
        return [given[0] or given[1] or Dictionary.from_counts(counts[0] + counts[1])] * 2
    return [given[side] or Dictionary.from_counts(counts[side]) for side in (0, 1)]


def _write(
    encoded: _Encoded, dictionaries: Sequence[Dictionary], options: Options, directory: Path
) -> None:
    for side in (0, 1) if encoded.split.target else (0,):
        language, sentences = options.languages[side], encoded.sides[side]
        prefix = split_prefix(directory, encoded.split.name, options.languages, language)
        unknown = sentences.write(prefix, dictionaries[side])
        encoded.summary.sides.append(Side(language, sentences.counts().total(), unknown))
        if side == 0:
            encoded.graphs.write(prefix, encoded.summary.origin)
