"""The word table's counts against the same, taken link by link."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest
import torch
from fairseq.data import Dictionary

from syntax_nmt.exchange.counting import count_links
from syntax_nmt.exchange.words import Words
from syntax_nmt.modules.word_table import UNIT, WordTable
from syntax_nmt.text.subwords import BPE, SENTENCEPIECE
from tests.exchange.test_exchange import text_of
from tests.modules.test_word_table import entries

SYMBOLS = {BPE: ["a", "b", ".", "d@@", "e@@"], SENTENCEPIECE: ["▁a", "▁b", ".", "d", "e"]}


@pytest.mark.parametrize("marks", SYMBOLS)
def test_words_and_their_subwords_are_counted(marks):
    rng, symbols = random.Random(0), Dictionary()
    for symbol in SYMBOLS[marks]:
        symbols.add_symbol(symbol)

    def side():
        sentences = [[*rng.choices(range(4, 9), k=6), 4] for _ in range(40)]
        return Words.of(text_of(sentences), symbols.symbols, marks)

    def pieces(words, at):
        return words.tokens[words.bounds[at] : words.bounds[at + 1]].tolist()

    source, target, table = side(), side(), WordTable(symbols, symbols)
    real = [[at for at, x in enumerate(own.spellings) if x != "</s>"] for own in (source, target)]
    links = np.array([[rng.choice(own) for own in real] for _ in range(300)])
    count_links(table, source, target, links)

    wanted = defaultdict(Counter, {2: Counter({2: 1000})})
    for one, other in links:
        word, is_copy = pieces(source, one), source.spellings[one] == target.spellings[other]
        for said in pieces(target, other):
            if len(word) > 1:
                wanted[int(table.keys_of(torch.tensor([word]))[0, 0])][said] += 1
            for piece in word:
                wanted[piece][said] += piece == said if is_copy else round(UNIT / len(word)) / UNIT
    assert {key: dict(own) for key, own in entries(table).items()} == {
        key: +own for key, own in wanted.items()
    }
