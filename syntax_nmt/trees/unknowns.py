"""Finding the characters of a tree that a dictionary's <unk> tokens stand for."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from syntax_nmt.trees.spelling import Spelling

# Parsers split one token, such as a date or an address, into this many leaves at most.
MAX_LEAVES = 16


def place_tokens(tokens: Sequence[str | None], leaves: Spelling) -> list[int] | None:
    """Where each token ends in the leaves' text, None standing for one character or more.

    Of the placements that fit, it takes the one whose boundaries agree best with the leaves'.
    """
    boundaries = set(leaves.ends)
    costs = {0: 0}
    starts: list[dict[int, int]] = []
    for index, token in enumerate(tokens):
        following = tokens[index + 1] if index + 1 < len(tokens) else None
        best: dict[int, int] = {}
        starts.append({})
        for start, cost in costs.items():
            for end in _possible_ends(token, following, start, leaves):
                swallowed = max(0, bisect_left(leaves.ends, end) - bisect_right(leaves.ends, start))
                # Squaring shares leaves evenly among a run of unknown tokens.
                total = cost + swallowed**2 + (end not in boundaries)
                if end not in best or total < best[end]:
                    best[end] = total
                    starts[-1][end] = start
        costs = best
    if len(leaves.text) not in costs:
        return None
    ends = [len(leaves.text)]
    for start_of in reversed(starts[1:]):
        ends.append(start_of[ends[-1]])
    return ends[::-1]


def _possible_ends(
    token: str | None, following: str | None, start: int, leaves: Spelling
) -> Iterator[int]:
    if token is not None:
        if leaves.text.startswith(token, start):
            yield start + len(token)
        return
    first = bisect_right(leaves.ends, start)
    leaf_ends = leaves.ends[first : first + MAX_LEAVES]
    if not leaf_ends:
        return
    if following:
        ends = range(start + 1, leaf_ends[-1] + 1)
        yield from (end for end in ends if leaves.text.startswith(following, end))
    else:
        yield start + 1
        yield from leaf_ends
