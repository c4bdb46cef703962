"""Smoothing a grammar of paraphrases with the productions whose two components are the same."""

from itertools import chain

import numpy as np

from syntax_nmt.multitext.grammars.tables import NONE, Tables, Vocabulary
from syntax_nmt.multitext.grammars.transduction import (
    FIRST_ALONE,
    PAIR,
    RULE_COUNT,
    SECOND_ALONE,
    bracketing_tables,
)
from syntax_nmt.multitext.training.extraction import one_word_phrases

# What the copies get, against all that the grammar gave to linked pairs.
COPY_SHARE = 0.05


def with_copies(tables: Tables) -> Tables:
    """Both sides get one vocabulary, and every word, known or not, may stand for itself.

    The new productions come last, and the weights are left to be normalised.
    """
    vocabulary = Vocabulary(chain.from_iterable(side.words for side in tables.vocabularies))
    weights, parents = np.exp(tables.log_weights), tables.parents[RULE_COUNT:]
    phrases = [
        np.append(vocabulary.encode(side.words), np.int32(NONE))[words]
        for side, words in zip(tables.vocabularies, tables.phrases, strict=True)
    ]
    groups, new_weights, frequencies = [phrases], [weights], np.zeros(len(vocabulary))
    for side, label in enumerate((FIRST_ALONE, SECOND_ALONE)):
        own = weights[RULE_COUNT:][parents == label]
        alone = np.bincount(phrases[side][parents == label, 0], own, len(vocabulary))
        frequencies += alone / alone.sum() / 2
        missing = np.flatnonzero(alone == 0)
        groups.append(one_word_phrases(missing, [side]))
        new_weights.append(np.full(len(missing), own.min()))
    groups.append(one_word_phrases(np.arange(len(vocabulary)), [0, 1]))
    new_weights.append(COPY_SHARE * weights[tables.parents == PAIR].sum() * frequencies)
    joined = [np.concatenate(side) for side in zip(*groups, strict=True)]
    return bracketing_tables(np.log(np.concatenate(new_weights)), [vocabulary] * 2, joined)
