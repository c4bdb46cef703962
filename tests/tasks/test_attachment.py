"""The point of the model: it tells two readings of one string apart by their trees."""

import pytest

from tests.commands import fairseq, translations
from tests.forests import ARCHITECTURES


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize(
    ("mode", "least", "most"), [("syntax", 0.95, 1), ("flat", 0.4, 0.5), ("none", 0.4, 0.5)]
)
def test_only_syntax_finds_the_right_reading(
    sample_text, sample_data, checkpoint, arch, mode, least, most
):
    path = checkpoint(arch, mode)
    # Greedy search shows the model's own choice. fairseq's rule for ending a beam can stop one
    # step before the best hypothesis is complete.
    output = fairseq("generate", sample_data, "--path", path, "--gen-subset", "test1", "--beam", 1)
    references = (sample_text / "ambiguous.vi").read_text(encoding="utf-8").splitlines()
    right = [a == b for a, b in zip(translations(output), references, strict=True)]
    assert least <= sum(right) / len(right) <= most
