"""The highest-scoring tree, given a score for every label of every span (Stern et al. 2017)."""

from collections.abc import Sequence

import numpy as np

Span = tuple[int, int, int]  # start, end (exclusive), label


def best_spans(scores: np.ndarray, lengths: Sequence[int], label_root: bool) -> list[list[Span]]:
    """Each sentence's labelled spans, in pre-order.

    scores is [spans, labels]: sentence after sentence, each in the order of `triu_indices`. Label
    0 means "no phrase"; with `label_root` the whole sentence may not take it.
    """
    shape = (len(lengths), max(lengths), max(lengths))  # [sentence, first word, words - 1]
    gains, labels = np.zeros(shape), np.zeros(shape, dtype=int)
    offset = 0
    for row, length in enumerate(lengths):
        first, last = np.triu_indices(length)
        own = scores[offset : offset + len(first)]
        offset += len(first)
        gains[row, first, last - first] = own.max(axis=1)
        labels[row, first, last - first] = own.argmax(axis=1)
        if label_root:  # Every tree has this span, so its label cannot change the others.
            labels[row, 0, length - 1] = own[length - 1, 1:].argmax() + 1
    splits = _best_splits(gains)
    return [_follow(splits[row], labels[row], length) for row, length in enumerate(lengths)]


def _best_splits(gains: np.ndarray) -> np.ndarray:
    """For each span, the number of words in the left half of its best binary tree.

    The chart is kept twice, by first and by last word, so that a span's halves are two slices.
    """
    size = gains.shape[1]
    by_first, by_last = gains.copy(), gains.copy()
    splits = np.zeros(gains.shape, dtype=int)
    for extra in range(1, size):
        halves = by_first[:, : size - extra, :extra] + by_last[:, extra:, extra - 1 :: -1]
        splits[:, : size - extra, extra] = halves.argmax(axis=2) + 1
        by_first[:, : size - extra, extra] += halves.max(axis=2)
        by_last[:, extra:, extra] = by_first[:, : size - extra, extra]
    return splits


def _follow(splits: np.ndarray, labels: np.ndarray, length: int) -> list[Span]:
    spans = []
    pending = [(0, length)]
    while pending:
        start, end = pending.pop()
        if label := labels.item(start, end - start - 1):
            spans.append((start, end, label))
        if end - start > 1:
            middle = start + splits.item(start, end - start - 1)
            pending += [(middle, end), (start, middle)]
    return spans
