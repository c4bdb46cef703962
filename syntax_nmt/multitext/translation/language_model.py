"""An n-gram language model, and its estimation by interpolated modified Kneser-Ney."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from syntax_nmt.multitext.chart.hashing import pack, pair_table, unpack
from syntax_nmt.multitext.chart.ngrams import EMPTY, NGRAM, Ngrams, score_phrases
from syntax_nmt.multitext.chart.records import Records
from syntax_nmt.multitext.grammars.grammar import Sentence
from syntax_nmt.multitext.grammars.tables import NONE, Floats, Ints, Vocabulary

# With a space in them, no word of a text can be mistaken for these.
BEGIN, END = "<sentence begins>", "<sentence ends>"
DEFAULT_ORDER = 4


@dataclass(frozen=True)
class LanguageModel:
    vocabulary: Vocabulary
    ngrams: Records  # NGRAM: the empty one, one for each word, then the longer ones

    @cached_property
    def compiled(self) -> Ngrams:
        longer = self.ngrams[len(self.vocabulary) + 1 :]
        table = pair_table(longer["prefix"], longer["word"], len(self.vocabulary) + 1)
        begin, end = self.vocabulary.encode([BEGIN, END]).tolist()
        return Ngrams(self.ngrams, table, int(self.ngrams["length"].max()), begin, end)

    def score(self, sentences: Sequence[Sentence]) -> Floats:
        """The natural log probability of each sentence, with its end."""
        return score_phrases(self.compiled, self.vocabulary.encode_phrases(sentences), True)[0]


def estimate_language_model(text: Sequence[Sentence], order: int = DEFAULT_ORDER) -> LanguageModel:
    """Chen and Goodman (1998), without pruning."""
    vocabulary = Vocabulary(chain([BEGIN, END], *text))
    tokens = vocabulary.encode(chain.from_iterable((BEGIN, *words, END) for words in text))
    begin = vocabulary.encode([BEGIN])[0]
    ngrams, counts = _count(tokens, len(vocabulary), begin, order)

    # Below the top order, an n-gram counts once for each word that precedes it.
    continuations = np.bincount(ngrams["suffix"][ngrams["length"] > 1], minlength=len(ngrams))
    counts = np.where(continuations > 0, continuations, counts)
    counts[begin + 1] = 0
    probabilities = np.full(len(ngrams), 1 / (len(vocabulary) - 1))
    for length in range(1, ngrams["length"].max() + 1):
        level = np.flatnonzero(ngrams["length"] == length)
        prefixes, discounts = ngrams["prefix"][level], _discounts(counts[level])
        totals = np.bincount(prefixes, counts[level])[prefixes]
        left_over = np.bincount(prefixes, discounts)[prefixes] / totals
        own = (counts[level] - discounts) / totals
        probabilities[level] = own + left_over * probabilities[ngrams["suffix"][level]]
        ngrams["backoff"][prefixes] = np.log(left_over)
    ngrams["log_probability"] = np.log(probabilities)
    return LanguageModel(vocabulary, ngrams)


def _count(tokens: Ints, words: int, begin: int, order: int) -> tuple[Records, np.ndarray]:
    unigrams = np.zeros(words + 1, NGRAM)
    unigrams["word"][1:], unigrams["length"][1:] = np.arange(words), 1
    unigrams["prefix"] = unigrams["suffix"] = EMPTY
    levels, counts = [unigrams], [np.bincount(tokens + 1, minlength=words + 1)]
    ending_at = tokens + 1  # for each token, the n-gram of the last level that ends in it
    for length in range(2, order + 1):
        places = 1 + np.flatnonzero((ending_at[:-1] != NONE) & (tokens[1:] != begin))
        keys, kinds = np.unique(pack(ending_at[places - 1], tokens[places]), return_inverse=True)
        level = np.zeros(len(keys), NGRAM)
        level["prefix"], level["word"] = unpack(keys)
        level["suffix"][kinds], level["length"] = ending_at[places], length
        ending_at = np.full_like(tokens, NONE)
        ending_at[places] = sum(map(len, levels)) + kinds
        levels.append(level)
        counts.append(np.bincount(kinds))
    return np.concatenate(levels), np.concatenate(counts)


def _discounts(counts: np.ndarray) -> Floats:
    """What each n-gram gives up, by whether it was seen once, twice or more often."""
    times = np.arange(1, 4)
    seen = np.bincount(np.minimum(counts, 5), minlength=6)
    discounts = times / 2  # for a text too small to estimate them from
    if seen[1:5].all():
        scale = seen[1] / (seen[1] + 2 * seen[2])
        estimates = times - (times + 1) * scale * seen[2:5] / seen[1:4]
        discounts = estimates if (estimates > 0).all() else discounts
    return np.concatenate([[0], discounts])[np.minimum(counts, 3)]
