import math
import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from syntax_nmt.errors import InputError
from syntax_nmt.multitext.grammars.notation import parse_grammar
from syntax_nmt.multitext.translation.arpa import read_arpa, write_arpa
from syntax_nmt.multitext.translation.grammar_translator import GrammarTranslator
from syntax_nmt.multitext.translation.language_model import estimate_language_model

_random = random.Random(0)
TEXT = [_random.choices("abcde", [9, 5, 3, 2, 1], k=_random.randrange(7)) for _ in range(60)]
sentences = st.lists(st.sampled_from("abcdez"), max_size=7)


class Backoff:
    """An ARPA file, read as its definition says."""

    def __init__(self, path):
        rows = [line.split("\t") for line in path.read_text().splitlines() if "\t" in line]
        self.scores = {tuple(row[1].split()): float(row[0]) for row in rows}
        self.backoffs = {tuple(row[1].split()): float(row[2]) for row in rows if row[2:]}

    def predict(self, words):
        if words in self.scores:
            return self.scores[words]
        return self.backoffs.get(words[:-1], 0) + self.predict(words[1:])

    def score(self, sentence):
        words = ("<s>", *(w if (w,) in self.scores else "<unk>" for w in sentence), "</s>")
        return math.log(10) * sum(self.predict(words[:n]) for n in range(2, len(words) + 1))


@pytest.fixture(scope="module", params=[1, 2, 3, 5])
def arpa(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("lm") / "arpa"
    write_arpa(estimate_language_model(TEXT, request.param), path)
    return path


@given(sentences)
def test_every_context_has_a_distribution(arpa, context):
    history = ("<s>", *(word.replace("z", "<unk>") for word in context))
    model = Backoff(arpa)
    total = sum(10 ** model.predict((*history, word)) for word in [*"abcde", "<unk>", "</s>"])
    assert total == approx(1, abs=1e-5)


def kneser_ney(text, order):
    """Chen and Goodman's equations, as a function from an n-gram to its last word's probability."""
    rows = [("<s>", *words, "</s>") for words in text]
    seen = Counter(
        row[at : at + n]
        for row in rows
        for n in range(1, order + 1)
        for at in range(len(row) - n + 1)
    )
    preceded = Counter(ngram[1:] for ngram in seen)
    counts = {ngram: preceded[ngram] or count for ngram, count in seen.items() if ngram != ("<s>",)}

    def discount(ngram):
        n = Counter(count for other, count in counts.items() if len(other) == len(ngram))
        scale = n[1] / max(n[1] + 2 * n[2], 1)
        each = [k - (k + 1) * scale * n[k + 1] / n[k] if n[k] * n[k + 1] else 0 for k in (1, 2, 3)]
        each = each if min(each) > 0 else [0.5, 1, 1.5]
        return each[min(counts[ngram], 3) - 1] if ngram in counts else 0

    def probability(ngram):
        if not ngram:
            return 1 / (len({word for row in rows for word in row}))  # <unk> in place of <s>
        alike = [other for other in counts if other[:-1] == ngram[:-1]]
        if not alike:
            return probability(ngram[1:])
        shared = sum(map(discount, alike)) * probability(ngram[1:])
        return (counts.get(ngram, 0) - discount(ngram) + shared) / sum(map(counts.get, alike))

    return probability


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_estimates_follow_the_equations(order):
    probability, texts = kneser_ney(TEXT, order), [*TEXT[:4], list("zazeeb"), list("edcba")]
    rows = [("<s>", *words, "</s>") for words in texts]
    expected = [
        sum(math.log(probability(row[:end][-order:])) for end in range(2, len(row) + 1))
        for row in rows
    ]
    assert estimate_language_model(TEXT, order).score(texts) == approx(expected, abs=1e-4)


def test_a_pruned_file_scores_as_defined(arpa, tmp_path):
    lines = arpa.read_text().splitlines()
    kept = [line for n, line in enumerate(lines) if n % 3 or " " not in line.partition("\t")[2]]
    (tmp_path / "pruned").write_text("\n".join(kept))
    texts = [*TEXT, list("zazeeb"), list("edcba")]
    expected = list(map(Backoff(tmp_path / "pruned").score, texts))
    assert read_arpa(tmp_path / "pruned").score(texts) == approx(expected, abs=1e-4)


def test_the_search_scores_every_order_as_the_model_does(arpa):
    rules = ["X:1 X:2 / X:1 X:2", "X:1 X:2 / X:2 X:1", '"1" / "a b"', '"2" / "a"', '"3" / "c a a"']
    grammar = parse_grammar("X -> " + " | ".join([*rules, '"4" / "z"', '"4" / ""']))
    translator = GrammarTranslator(grammar, language_model=read_arpa(arpa), beam=5000)
    found = translator.translate(list("12342"), count=1000)
    scores = [translation.score for translation in found]
    assert len(found) > 40 and scores == sorted(scores, reverse=True)
    assert scores == approx([Backoff(arpa).score(t.words) for t in found], abs=1e-4)


def test_endless_loads_end():
    grammar = parse_grammar('S -> S / S "a" [2] | "x" / "b"')
    model = estimate_language_model(TEXT, 3)
    (best,) = GrammarTranslator(grammar, language_model=model).translate(["x"])
    assert best.words[0] == "b" and np.isfinite(best.score)


def test_words_are_split_at_ascii_space_only_and_stay_distinct(write):
    words = ["boat", "boat\u200e", "10\xa0000", "10", "a\u3000b", "\u200e", "cafe\u0301", "</s>"]
    lines = [f"-{number + 1}\t{word}\t0" for number, word in enumerate(words)]
    model = read_arpa(write("lm", "\\1-grams:", *lines, "\\end\\"))
    scores = model.score([[word.replace("e\u0301", "é")] for word in words[:-1]]) / math.log(10)
    assert scores == approx([-8 - number for number in range(1, 8)])


def test_a_file_that_is_cut_short_or_wrong_is_refused(arpa, write):
    lines = arpa.read_text().splitlines()
    with pytest.raises(InputError, match="cut short"):
        read_arpa(write("short", *islice(lines, 12)))
    with pytest.raises(InputError, match="wrong:2: expected"):
        read_arpa(write("wrong", "\\1-grams:", "word -1.0"))
