"""Choosing validation pairs whose source a model cannot have learnt by heart."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable

from syntax_nmt.errors import InputError
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.parallel.pair import Pair

_NOT_A_WORD = re.compile(r"[\W_]+")


def hold_out(pairs: Iterable[Pair], size: int) -> frozenset[int]:
    """The places, from 0, of about `size` pairs whose source is in no pair that is left.

    Sources that differ only in case, spaces or punctuation count as the same. Those that occur
    once are taken first, and the others with all their copies. A hash of the source decides, so
    the choice is spread over the corpus, and changes little when pairs are added or reordered.
    """
    copies: dict[bytes, list[int]] = defaultdict(list)
    for place, pair in enumerate(pairs):
        if not pair.unfit:
            letters = _NOT_A_WORD.sub("", normalize(pair.source).casefold())
            copies[hashlib.blake2b(letters.encode(), digest_size=8).digest()].append(place)
    total = sum(map(len, copies.values()))
    held: list[int] = []
    for key in sorted(copies, key=lambda key: (len(copies[key]) > 1, key)):
        if len(held) >= size:
            break
        held += copies[key]
    if 2 * len(held) > total:
        raise InputError(
            f"Holding out {len(held):,} of {total:,} pairs would leave too few to train on. "
            "Hold out fewer, or give a validation set."
        )
    return frozenset(held)
