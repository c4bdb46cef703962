"""The corpus of each split."""

from dataclasses import dataclass, replace

from syntax_nmt.corpus.options import Options
from syntax_nmt.text.parallel.corpus import Corpus, find_corpus
from syntax_nmt.text.parallel.held_out import hold_out

TRAIN, VALID, TEST = "train", "valid", "test"
SOURCE, TARGET = SIDES = (0, 1)


@dataclass(frozen=True)
class Split:
    name: str  # as fairseq names it: train, valid, valid1, test...
    corpus: Corpus  # with only the trees that are wanted
    held_out: frozenset[int] = frozenset()  # the places of the pairs that go to VALID instead

    def destination(self, place: int) -> str:
        """The split in which the pair at this place is stored."""
        return VALID if place in self.held_out else self.name


def find_splits(options: Options) -> list[Split]:
    """The splits that the options name, the training set first."""
    names = {
        TRAIN: [options.trainpref] if options.trainpref else [],
        VALID: options.validprefs,
        TEST: options.testprefs,
    }
    splits = []
    for kind, of_kind in names.items():
        for index, name in enumerate(of_kind):
            corpus = find_corpus(name, options.languages, need_target=kind != TEST)
            source_trees = None if options.no_trees else corpus.trees[SOURCE]
            target_trees = corpus.trees[TARGET] if kind == TRAIN else None
            split = Split(
                f"{kind}{index or ''}", replace(corpus, trees=(source_trees, target_trees))
            )
            if kind == TRAIN and options.hold_out:
                split = replace(split, held_out=hold_out(corpus.pairs(), options.hold_out))
            splits.append(split)
    return splits
