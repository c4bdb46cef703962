"""`syntax-nmt add-trees`: graphs for a split that is already binarized."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from syntax_nmt.corpus.binarized import read_sentences, split_prefix
from syntax_nmt.corpus.summary import SplitSummary
from syntax_nmt.data.graph_file import GraphWriter, TreeOrigin
from syntax_nmt.errors import InputError
from syntax_nmt.text.dictionary import UNKNOWN, Dictionary, dictionary_path
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import Subwords
from syntax_nmt.trees.pairing import TreeReader

_SENTENCES_TRIED = 1000
# Not 1, since subword-nmt's vocabulary filter splits a few pieces further than the codes do.
_MIN_SHARE_KNOWN = 0.95


def add_trees(
    directory: Path, split: str, trees_path: Path, pipeline: Pipeline, max_mismatches: int = 0
) -> SplitSummary:
    """Write the split's graph file, replacing an earlier one and touching nothing else."""
    prefix, dictionary = _source_of(directory, split, pipeline)
    trees = TreeReader(trees_path, f"{prefix}.bin", pipeline.post_process, max_mismatches)
    graphs = GraphWriter()
    for line, tokens in enumerate(read_sentences(prefix, dictionary), start=1):
        graphs.add(trees.take(line, tokens))
    trees.finish()
    summary = SplitSummary(split, TreeOrigin("file", trees_path.name))
    summary.record_graphs(graphs, trees)
    graphs.write(prefix, summary.origin)
    return summary


def with_subword_model(
    directory: Path, split: str, pipeline: Pipeline, model: Subwords
) -> Pipeline:
    """The pipeline with this model, after checking that the split was made with it."""
    prefix, dictionary = _source_of(directory, split, pipeline)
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
    return replace(pipeline, subwords=model)


def _source_of(directory: Path, split: str, pipeline: Pipeline) -> tuple[Path, Dictionary]:
    languages = (pipeline.source_lang, pipeline.target_lang)
    prefix = split_prefix(directory, split, languages, pipeline.source_lang)
    if not Path(f"{prefix}.idx").exists():
        names = sorted({path.name.split(".")[0] for path in directory.glob("*.idx")})
        raise InputError(f"{prefix}.idx does not exist. The splits here: {', '.join(names)}.")
    return prefix, Dictionary.load(dictionary_path(directory, pipeline.source_lang))
