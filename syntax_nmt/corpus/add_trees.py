"""`syntax-nmt add-trees`: graphs for a split that is already binarized."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from syntax_nmt.corpus.binarized import read_sentences, split_prefix
from syntax_nmt.corpus.summary import SplitSummary, TreeSummary
from syntax_nmt.data.graph_file import GraphWriter
from syntax_nmt.errors import InputError
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.text.dictionary import UNKNOWN, Dictionary, dictionary_path
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import Subwords
from syntax_nmt.trees.pairing import TreeReader

_SENTENCES_TRIED = 1000
# Not 1, since subword-nmt's vocabulary filter splits a few pieces further than the codes do.
_MIN_SHARE_KNOWN = 0.95


def add_trees(
    directory: Path, split: str, paths: Mapping[str, Path], pipeline: Pipeline, max_mismatches: int
) -> SplitSummary:
    """Write a graph file for each language's trees, replacing an earlier one and nothing else."""
    summary = SplitSummary(split)
    matched = []
    for language, path in paths.items():
        prefix, dictionary = _text_of(directory, split, pipeline, language)
        trees = TreeReader(path, f"{prefix}.bin", pipeline.post_process, max_mismatches)
        graphs, origin = GraphWriter(), TreeOrigin("file", path.name)
        for line, tokens in enumerate(read_sentences(prefix, dictionary), start=1):
            graphs.add(trees.take(line, tokens))
            summary.kept = line
        trees.finish()
        matched.append((graphs, prefix, origin))
        summary.trees.append(
            TreeSummary.of(language, origin, graphs, trees.failed_parses, trees.mismatches)
        )
    for graphs, prefix, origin in matched:
        graphs.write(prefix, origin)
    return summary


def with_subword_model(
    directory: Path, split: str, pipeline: Pipeline, model: Subwords
) -> Pipeline:
    """The pipeline with this model, after checking that the split was made with it."""
    prefix, dictionary = _text_of(directory, split, pipeline, pipeline.source_lang)
    known = set(dictionary.symbols)
    before = after = found = 0
    for tokens in islice(read_sentences(prefix, dictionary), _SENTENCES_TRIED):
        if UNKNOWN not in tokens:
            pieces = model.split(pipeline.subwords.join(tokens))
            before += len(tokens)
            after += len(pieces)
            found += sum(piece in known for piece in pieces)
    if found < _MIN_SHARE_KNOWN * after or before < _MIN_SHARE_KNOWN * after:
        raise InputError(
            f"The subword model does not split the text of {prefix}.bin as it is split there. "
            "Give the model that this data was made with."
        )
    if pipeline.lossless and model.to_bytes() == pipeline.subwords.to_bytes():
        return pipeline
    return replace(pipeline, subwords=model)


def _text_of(
    directory: Path, split: str, pipeline: Pipeline, language: str
) -> tuple[Path, Dictionary]:
    languages = (pipeline.source_lang, pipeline.target_lang)
    prefix = split_prefix(directory, split, languages, language)
    if not Path(f"{prefix}.idx").exists():
        names = sorted({path.name.split(".")[0] for path in directory.glob("*.idx")})
        raise InputError(f"{prefix}.idx does not exist. The splits here: {', '.join(names)}.")
    return prefix, Dictionary.load(dictionary_path(directory, language))
