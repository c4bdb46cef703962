import random
from collections import Counter

import pytest
import torch

from syntax_nmt.modules.guide import Guide, trace
from syntax_nmt.modules.word_table import KEPT, UNIT, Options, WordTable
from tests.forests import EOS, PAD, dictionary

STARTERS = 20  # the subwords below this start a word


def new_table():
    table = WordTable(dictionary(), dictionary(60))
    table.set_edges(torch.stack([torch.arange(41) < STARTERS, torch.zeros(41, dtype=bool)], 1))
    return table


def learn(table, *occurrences):
    table.learn(*map(torch.tensor, zip(*occurrences, strict=True)))


def entries(table):
    rows = zip(table.keys.tolist(), table.subwords.tolist(), table.counts.tolist(), strict=True)
    return {
        key: [(subword, count / UNIT) for subword, count in zip(*row, strict=True) if count]
        for key, *row in rows
    }


def chances_of(options, place):
    found = Counter()
    row = options.subwords[0, place].tolist(), options.chances[0, place].tolist()
    for subword, chance in zip(*row, strict=True):
        found[subword] += chance
    return +found


def test_two_tokens_have_one_key_exactly_if_their_words_are_the_same():
    rng, table, keys = random.Random(0), new_table(), {}
    for _ in range(200):
        words = [
            (rng.randrange(4, STARTERS), *rng.choices(range(STARTERS, 25), k=rng.randrange(4)))
            for _ in range(8)
        ]
        tokens = [*(token for word in words for token in word), EOS, PAD]
        owners = [*(word for word in words for _ in word), (EOS,), (PAD,)]
        for word, key in zip(owners, table.keys_of(torch.tensor([tokens]))[0], strict=True):
            assert keys.setdefault(word, int(key)) == key
    assert len(set(keys.values())) == len(keys)
    assert all((key >= 0) == (word == (key,)) for word, key in keys.items())


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_the_most_linked_subwords_and_counts_no_corpus_twice(seed):
    rng, table = random.Random(seed), new_table()
    corpora = [
        [(rng.choice([-7, 5, 9]), rng.randrange(4, 60), rng.choice([0.5, 1.0])) for _ in range(n)]
        for n in (200, 90)
    ]
    wanted = {EOS: Counter({EOS: 1000})}
    for corpus in corpora:
        for key in {each[0] for each in corpus}:
            counts = Counter()
            for _, subword, links in (each for each in corpus if each[0] == key):
                counts[subword] += links
            ranked = sorted(
                (counts | wanted.get(key, Counter())).items(), key=lambda x: (-x[1], x[0])
            )
            wanted[key] = Counter(dict(ranked[:KEPT]))
        for _ in range(2):
            learn(table, *corpus)
            assert entries(table) == {key: list(own.items()) for key, own in wanted.items()}
    copy = new_table()
    copy.load_state_dict(table.state_dict())
    assert entries(copy) == entries(table)


def test_a_known_word_outweighs_its_subwords_unless_only_this_pair_taught_it():
    table, source = new_table(), torch.tensor([[5, 30, 5, 31, EOS]])
    learn(table, (int(table.keys_of(source)[0, 0]), 50, 1.0), (5, 51, 3.0))
    assert chances_of(table(source), 0) == pytest.approx({50: 0.5, 51: 0.375, 5: 0.2})
    unknown = {51: 0.75, 5: 0.3}
    assert chances_of(table(source), 2) == pytest.approx(unknown)
    assert chances_of(table(source, torch.tensor([[EOS, 50]])), 0) == pytest.approx(unknown)


def begun(subwords, chances):
    guide, subwords = Guide(8, 2, 2, 60), torch.tensor([subwords])
    padding = torch.zeros(subwords.shape[:2], dtype=bool)
    return guide, guide.begin(Options(subwords, torch.tensor([chances])), padding)


def test_a_repeated_word_is_traced_to_each_of_its_places_in_turn():
    source = [10, 11, *range(20, 40), 12, 11, EOS]
    _, progress = begun([[each] for each in source], [[0.9]] * len(source))
    traces, after = trace(torch.tensor([[EOS, 12, 11, 55, 10, 11]]), progress)
    most, places = traces[0, :, 3].max(1)
    assert (most > 0.6).tolist() == [False, True, True, False, True, True]
    assert places[most > 0].tolist() == [22, 23, 0, 1]
    assert (after.covered[0] > 0.6).nonzero()[:, 0].tolist() == [0, 1, 22, 23]


def test_a_subword_is_favoured_once_by_all_that_vote_for_it():
    subwords, chances = [[7, 8], [8, 7], [9, 8]], [[0.5, 0.1], [0.2, 0.0], [0.3, 0.4]]
    guide, progress = begun(subwords, chances)
    weights = torch.rand(1, 4, 3).softmax(2)
    table = torch.zeros(3, 60).scatter_(1, torch.tensor(subwords), torch.tensor(chances))
    favoured = guide.favour(torch.randn(1, 4, 8), weights, progress)
    gains = torch.zeros(1, 4, 60).scatter_add_(2, *favoured)
    torch.testing.assert_close(gains, (300 * weights @ table).log1p())
