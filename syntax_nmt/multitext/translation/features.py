"""How a bracketing grammar scores translations, in a direction with no lexicalised grammar."""

from dataclasses import replace

import numpy as np

from syntax_nmt.multitext.chart.hashing import pack
from syntax_nmt.multitext.grammars.tables import NONE, UNKNOWN, Floats, Ints, Tables
from syntax_nmt.multitext.grammars.transduction import PAIR, RULE_COUNT, SWAP
from syntax_nmt.multitext.translation.language_model import LanguageModel
from syntax_nmt.multitext.translation.translator import COPIES, LANGUAGE_MODEL, Scoring

OPTIONS = 20
DEFAULT_WEIGHTS = {
    "target_given_source": 1.0,
    "source_given_target": 0.5,
    "lexical_target_given_source": 0.5,
    "lexical_source_given_target": 0.5,
    "words": 2.5,
    "phrases": 0.5,
    "swaps": -3.0,
    "deletions": -1.5,
    COPIES: -6.0,
    LANGUAGE_MODEL: 1.0,
}


def _given(phrases: Ints, counts: np.ndarray) -> Floats:
    """Each production's log share among those with the same words on this side."""
    kinds = np.zeros(len(phrases), int)
    for words in phrases.T:
        kinds = np.unique(pack(kinds, words + 1), return_inverse=True)[1]
    return np.log(counts / np.bincount(kinds, counts)[kinds])


def model_scoring(
    tables: Tables, lexical: Floats, source: int, language_model: LanguageModel | None
) -> Scoring:
    """The grammar's joint probabilities, conditioned on either side, with lexical weights."""
    target = 1 - source
    reads, writes = tables.phrases[source], tables.phrases[target]
    probabilities = np.exp(tables.log_weights)
    # An unlinked word is as frequent as its own production times the rules that attach it.
    attached = np.bincount(tables.children[:, 1], probabilities[:RULE_COUNT])
    attached[PAIR] = 1
    joint = (probabilities * attached[tables.parents])[RULE_COUNT:]
    is_deletion = writes[:, 0] == NONE

    of_terminals = {
        "target_given_source": _given(reads, joint),
        "source_given_target": _given(writes, joint),
        "lexical_target_given_source": lexical[:, source],
        "lexical_source_given_target": lexical[:, target],
        "words": (writes != NONE).sum(axis=1),
        "phrases": ~is_deletion,
        "deletions": is_deletion,
    }
    features = {name: np.pad(x.astype(float), (RULE_COUNT, 0)) for name, x in of_terminals.items()}
    features["swaps"] = (np.arange(len(tables.parents)) == SWAP).astype(float)

    # Output words come only with input words, which caps the Loads. Unknown words pass through.
    log_weights = tables.log_weights.copy()
    log_weights[RULE_COUNT:][(reads[:, 0] == NONE) | (reads[:, 0] == UNKNOWN)] = -np.inf
    return Scoring(
        replace(tables, log_weights=log_weights),
        source,
        target,
        features,
        language_model,
        copy_label=PAIR,
        options=OPTIONS,
    )
