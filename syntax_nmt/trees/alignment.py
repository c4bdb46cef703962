"""Laying two spellings of one sentence side by side, where they differ a little."""

from bisect import bisect_left
from collections.abc import Sequence

from rapidfuzz.distance import Indel


class Alignment:
    """The longest common subsequence of a tree's characters and a text's."""

    def __init__(self, of_tree: str, of_text: str) -> None:
        self._sizes = len(of_tree), len(of_text)
        blocks = Indel.opcodes(of_tree, of_text).as_matching_blocks()
        self._blocks = [block for block in blocks if block.size]

    @property
    def similarity(self) -> float:
        """The share of both sides' characters that have a partner."""
        return 2 * sum(block.size for block in self._blocks) / max(1, sum(self._sizes))

    def partnered(self) -> tuple[bytearray, bytearray]:
        """For the tree and for the text: 1 for each character that has a partner."""
        of_tree, of_text = map(bytearray, self._sizes)
        for block in self._blocks:
            ones = b"\1" * block.size
            of_tree[block.a : block.a + block.size] = of_text[block.b : block.b + block.size] = ones
        return of_tree, of_text

    def in_text(self, places: Sequence[int]) -> list[int]:
        """Places between the tree's characters as places in the text, in proportion across gaps."""
        corners = [(0, 0)]
        for block in self._blocks:
            corners += [(block.a, block.b), (block.a + block.size, block.b + block.size)]
        corners.append(self._sizes)
        in_tree = [corner[0] for corner in corners]

        def moved(place: int) -> int:
            if place == self._sizes[0]:
                return self._sizes[1]
            after = max(1, bisect_left(in_tree, place))
            (start, low), (end, high) = corners[after - 1 : after + 1]
            return low + round((place - start) * (high - low) / max(1, end - start))

        return list(map(moved, places))
