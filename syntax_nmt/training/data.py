"""The data directory of a run: the user's corpus, then its parses, states and further splits."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from syntax_nmt.corpus.add_states import add_states
from syntax_nmt.corpus.binarized import read_sentences, split_prefix
from syntax_nmt.corpus.options import Options, PairFilter
from syntax_nmt.corpus.preprocess import preprocess
from syntax_nmt.corpus.splits import SOURCE, TARGET, TRAIN, VALID
from syntax_nmt.corpus.summary import SplitSummary
from syntax_nmt.data.graph_file import GraphWriter, graph_path
from syntax_nmt.errors import InputError
from syntax_nmt.inference.training_text import training_pairs
from syntax_nmt.parsing.origin import TreeOrigin
from syntax_nmt.protection import lexicon
from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.training.material import Material
from syntax_nmt.training.plan import MAX_SUBWORDS, choose_merges
from syntax_nmt.training.request import Request
from syntax_nmt.training.syntax import Parsing
from syntax_nmt.training.workspace import Workspace
from syntax_nmt.trees.graph import Graph

BACK_TRANSLATED = f"{TRAIN}1"  # fairseq trains on it together with TRAIN


class DataMaker:
    """Each step is skipped if an earlier run has done it."""

    def __init__(self, request: Request, material: Material, workspace: Workspace) -> None:
        self._request, self._material, self._workspace = request, material, workspace
        self._options = Options(
            *request.languages,
            workspace.data,
            trainpref=request.corpus,
            hold_out=material.held_out,
            tokenized=request.tokenized,
            no_trees=request.no_syntax or not material.corpus.trees[SOURCE],
            max_mismatches=len(material.training) // 100,
            pair_filter=PairFilter(max_length=MAX_SUBWORDS),
        )

    def preprocess(self) -> list[SplitSummary]:
        """Without a parser, so that faults show and a grammar can be had before that is run."""
        data, old, summaries = self._workspace.data, self._request.old_model, []
        if not data.exists():
            merges = None if old else choose_merges(sum(self._material.words))
            summaries = preprocess(replace(self._options, like=old, bpe_merges=merges))
        pipeline = Pipeline.load(data)
        if not pipeline.takes_raw_text:
            raise InputError(f"{self._material.corpus} is split into subwords. Give whole words.")
        self._options = replace(self._options, tokenized=not pipeline.raw)
        if not (data / lexicon.FILE_NAME).exists():
            self._lexicon(data, old).save(data)
        return summaries

    @staticmethod
    def _lexicon(data: Path, old_model: Path | None) -> lexicon.Lexicon:
        """An old model's words stay known, or they would be taken for names."""
        pipeline = Pipeline.load(data)
        new = lexicon.Lexicon.learn(training_pairs(data, pipeline))
        if old_model is None:
            return new
        old = lexicon.Lexicon.load(old_model, pipeline)
        return replace(
            new,
            spellings=list(dict.fromkeys([*old.spellings, *new.spellings])),
            copied=[*new.copied, *(name for name in old.copied if not new.knows(name))],
            separators={**old.separators, **new.separators},
        )

    def complete(self, parsing: Parsing | None, back_translated: Sequence[Pair]) -> Path:
        """The directory to train on."""
        directory, options = self._workspace.data, self._options
        parser = parsing.name if parsing and parsing.side == SOURCE else None
        if parsing and not self._material.corpus.trees[parsing.side]:
            directory = self._workspace.parsed_data
            options = replace(options, like=self._workspace.data, destdir=directory)
            if parser:
                options = replace(options, no_trees=False, parser=parser)
            else:
                options = replace(options, target_parser=parsing.name)
            if not directory.exists():
                preprocess(options)
            lexicon.Lexicon.load(self._workspace.data, Pipeline.load(directory)).save(directory)
        self._add_split(directory, VALID, self._material.judging, parser)
        if back_translated:
            self._add_split(directory, BACK_TRANSLATED, back_translated, parser)
        return directory

    def add_states(self, directory: Path, parser: str | None, encoder: str | None) -> None:
        add_states(directory, Pipeline.load(directory), parser, encoder)

    def has_trees(self, directory: Path, side: int) -> bool:
        return graph_path(self._prefix(directory, TRAIN, side)).exists()

    def tokens(self) -> int:
        """Target subwords in the user's training pairs."""
        directory = self._workspace.data
        return sum(size + 1 for size in self._sizes(directory, TRAIN, TARGET))

    def _add_split(
        self, directory: Path, name: str, pairs: Sequence[Pair], parser: str | None
    ) -> None:
        last = Path(f"{self._prefix(directory, name, SOURCE)}.idx")
        if last.exists():
            return
        scratch = self._workspace.empty_scratch()
        for side, language in enumerate(self._request.languages):
            lines = "".join(f"{pair.sides[side]}\n" for pair in pairs)
            (scratch / f"text.{language}").write_text(lines, encoding="utf-8")
        made = scratch / "data"
        options = replace(self._options, destdir=made, trainpref=str(scratch / "text"), hold_out=0)
        preprocess(replace(options, like=directory, parser=parser, no_trees=not parser))
        for side in (SOURCE, TARGET):
            # The exchange of subtrees wants graphs for all of the training set.
            if name != VALID and self.has_trees(directory, side) and not self.has_trees(made, side):
                graphs = GraphWriter()
                for size in self._sizes(made, TRAIN, side):
                    graphs.add(Graph.flat(size))
                graphs.write(self._prefix(made, TRAIN, side), TreeOrigin("file", "none"))
        moves = {x: directory / x.name.replace(TRAIN, name, 1) for x in made.glob(f"{TRAIN}.*")}
        for path in sorted(moves, key=lambda path: moves[path] == last):
            path.replace(moves[path])
        shutil.rmtree(made)

    def _sizes(self, directory: Path, split: str, side: int) -> list[int]:
        dictionary = Dictionary.load(dictionary_path(directory, self._request.languages[side]))
        return list(map(len, read_sentences(self._prefix(directory, split, side), dictionary)))

    def _prefix(self, directory: Path, split: str, side: int) -> Path:
        languages = self._request.languages
        return split_prefix(directory, split, languages, languages[side])
