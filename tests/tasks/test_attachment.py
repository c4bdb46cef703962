"""The point of the model: it tells two readings of one string apart by their trees."""

import pytest

from syntax_nmt import Translator
from syntax_nmt.cli import main
from tests.forests import ARCHITECTURES

# That no architecture sees a tree in the other modes is in tests/models.
CASES = [(arch, "syntax", 0.95, 1) for arch in ARCHITECTURES]
CASES += [("syntax_lstm", mode, 0.4, 0.5) for mode in ("flat", "none")]


@pytest.mark.parametrize(("arch", "mode", "least", "most"), CASES)
def test_only_syntax_finds_the_right_reading(
    sample_text, sample_data, checkpoint, tmp_path, arch, mode, least, most
):
    export = [sample_data, "--path", checkpoint(arch, mode), "-o", tmp_path / "model"]
    assert main(["export", *map(str, export)]) == 0
    trees, references = (
        (sample_text / f"ambiguous.{ending}").read_text(encoding="utf-8").splitlines()
        for ending in ("en.trees", "vi")
    )
    translator = Translator.load(tmp_path / "model", beam=5, tokenized=True, detokenize=False)
    right = [a == b for a, b in zip(translator.translate(trees=trees), references, strict=True)]
    assert least <= sum(right) / len(right) <= most
