import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.parsing.cky import best_spans


def all_bracketings(start, end):
    if end - start == 1:
        yield [(start, end)]
    for middle in range(start + 1, end):
        for left in all_bracketings(start, middle):
            for right in all_bracketings(middle, end):
                yield [(start, end), *left, *right]


def brute_force(scores, length, label_root):
    spans = [(start, end) for start in range(length) for end in range(start + 1, length + 1)]
    table = dict(zip(spans, scores.copy(), strict=True))
    if label_root:
        table[0, length][0] = -np.inf
    best = max(all_bracketings(0, length), key=lambda tree: sum(table[s].max() for s in tree))
    return [(*span, table[span].argmax()) for span in best if table[span].argmax()]


@given(st.lists(st.integers(1, 7), min_size=1, max_size=4), st.booleans(), st.integers(0, 999))
def test_a_batch_gets_the_best_of_all_trees(lengths, label_root, seed):
    chance = np.random.default_rng(seed)
    tables = [chance.normal(size=(n * (n + 1) // 2, 3)) * [0, 1, 1] for n in lengths]
    expected = [brute_force(*pair, label_root) for pair in zip(tables, lengths, strict=True)]
    assert best_spans(np.concatenate(tables), lengths, label_root) == expected
