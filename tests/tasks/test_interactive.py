"""fairseq-interactive, through the real command."""

import json
from pathlib import Path

import pytest

from tests.commands import CommandFailed, fairseq, translations

RAW_LINES = Path(__file__).parents[1] / "inputs" / "raw_lines.jsonl"


@pytest.fixture
def interact(sample_data, checkpoint):
    def run(lines, *more, mode="syntax"):
        arguments = [sample_data, "--path", checkpoint(mode=mode), "--beam", 1, *more]
        return fairseq("interactive", *arguments, stdin="".join(f"{line}\n" for line in lines))

    return run


def test_one_string_with_two_trees_has_two_translations_in_one_batch(interact, sample_text):
    trees, references = (
        (sample_text / f"ambiguous.{suffix}").read_text(encoding="utf-8").splitlines()[:12]
        for suffix in ("en.trees", "vi")
    )
    trees[5], references[5] = "(S (NP broken", ""
    output = interact(trees, "--input-format", "trees", "--buffer-size", 8, "--batch-size", 3)
    assert translations(output) == references
    assert translations(output, "D") == [line.replace(" .", ".") for line in references]
    assert "Line 6 is not translated" in output


def test_text_is_refused_when_no_parser_is_known_but_a_baseline_needs_none(interact):
    with pytest.raises(CommandFailed, match="--parser"):
        interact(["The boy slept in the park."])
    output = interact(["The boy slept in the park."], mode="none")
    assert translations(output, "D") == ["Cậu bé đã ngủ trong công viên."]


def test_awkward_raw_lines_each_get_their_own_answer(interact, tiny_parser):
    cases = [json.loads(line) for line in RAW_LINES.read_text(encoding="utf-8").splitlines()]
    lines = [case["line"] for case in cases] + ["The boat is late.", "The boy slept in the park."]
    output = interact(lines, "--parser", tiny_parser, "--buffer-size", 4, "--max-len-b", 30)
    found = translations(output, "D")
    assert len(found) == len(lines)
    assert found[-1] == "Cậu bé đã ngủ trong công viên."
    for case, translation in zip(cases, found, strict=False):
        assert (translation == "") == (case["right"] == "an empty line out")
        if case["right"] == "as for 'The boat is late.'":
            assert translation == found[-2]
