"""Links that people marked, and the alignment error rate against them (Och and Ney 2003)."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.multitext.grammars.derived_tree import Link
from syntax_nmt.multitext.grammars.grammar import Sentence

_LINK = re.compile(r"(\d+)([-p?])(\d+)")


class Gold(NamedTuple):
    sure: set[Link]
    possible: set[Link]  # the sure ones too

    def compare(self, links: Sequence[Link]) -> list[int]:
        """How many of these links are sure, and possible; how many there are, and sure ones."""
        found = set(links)
        return [len(found & self.sure), len(found & self.possible), len(found), len(self.sure)]


def error_rate(counts: np.ndarray) -> float:
    """In percent, from the sums of `Gold.compare`."""
    return float(100 * (1 - (counts[0] + counts[1]) / max(counts[2] + counts[3], 1)))


def read_gold(path: str | Path, texts: Sequence[Sequence[Sentence]]) -> list[Gold]:
    """For the first lines of the texts. Positions count from 1 if there is no 0 in the file."""
    name, lines = display_name(path), []
    for number, line in enumerate(read_lines(path), start=1):
        matches = [_LINK.fullmatch(field) for field in line.split()]
        lines.append({(int(x[1]), int(x[3])): x[2] == "-" for x in matches if x})
        if not all(matches):
            raise InputError(f"{name}:{number}: expected links as i-j if sure, or ipj if possible.")
    while lines and not lines[-1]:
        lines.pop()
    if not 0 < len(lines) <= len(texts[0]):
        raise InputError(f"{name} has links on {len(lines)} lines, for a text of {len(texts[0])}.")
    first = int(all(min(link) > 0 for links in lines for link in links))
    gold = []
    for number, links in enumerate(lines):
        marked = {(i - first, j - first): is_sure for (i, j), is_sure in links.items()}
        if any(i >= len(texts[0][number]) or j >= len(texts[1][number]) for i, j in marked):
            raise InputError(
                f"{name}:{number + 1}: a link points past the end of its sentence. Check that the "
                "texts are in the order of the links, and split into the same words."
            )
        gold.append(Gold({link for link, is_sure in marked.items() if is_sure}, set(marked)))
    return gold
