import pytest

from syntax_nmt.errors import InputError
from syntax_nmt.trees.pairing import TreeReader

A, B, C = "(ROOT (A a))", "(ROOT (B b))", "(ROOT (C c))"


def pair(tmp_path, lines, trees, **options):
    (tmp_path / "trees").write_text(trees)
    reader = TreeReader(tmp_path / "trees", "text", **options)
    graphs = [reader.take(number, line.split()) for number, line in enumerate(lines, start=1)]
    reader.finish()
    return ["".join(graph.labels[1:]) for graph in graphs], reader


@pytest.mark.parametrize(
    "trees",
    [
        f"{A} {B}\n\n{C}\n",
        f"{A} {B}\n(())\n{C}\n\n\n",
        f"{A}\n{B}\n{C}\n",
        f"{A}\n\n{B}\n\n{C}\n".replace(" (", "\n  ("),
    ],
)
def test_sentences_are_regrouped_into_their_lines(tmp_path, trees):
    assert pair(tmp_path, ["a b", "", "c"], trees)[0] == ["AB", "", "C"]


@pytest.mark.parametrize("mark", ["(())", "()", "(TOP)", ""])
def test_a_failed_parse_is_flat_and_counted(tmp_path, mark):
    labels, reader = pair(tmp_path, ["a", "", "b", "c"], f"{A}\n\n{mark}\n{C}\n")
    assert (labels, reader.failed_parses) == (["A", "", "", "C"], [3])


@pytest.mark.parametrize(
    ("trees", "message"),
    [
        (f"{A}\n{C}\n", 'trees:2: the leaves "c" do not match text:2 "b"'),
        (f"{A}\n{B}\n", "ends before the tree for text:3"),
        (f"{A}\n{B}\n{C}\n{A}\n", "trees:4: there are more trees than lines"),
    ],
)
def test_files_out_of_step(tmp_path, trees, message):
    with pytest.raises(InputError, match=message):
        pair(tmp_path, ["a", "b", "c"], trees)


def test_only_so_many_mismatches_become_flat(tmp_path):
    labels, reader = pair(tmp_path, ["a", "b", "c"], f"{A}\n{A}\n{C}\n", max_mismatches=1)
    assert (labels, reader.mismatches) == (["A", "", "C"], [2])
    with pytest.raises(InputError, match="one more than --max-mismatches allows, after lines 2"):
        pair(tmp_path, ["a", "b", "c"], f"{A}\n{A}\n{A}\n", max_mismatches=1)


def test_near_matches_take_all_their_trees_and_are_reported(tmp_path, caplog):
    caplog.set_level("INFO")
    market = "(A Wir gehen heute alle zu dem Markt .)"
    lines = ["Wir gehen heute alle zum Markt . !", "Wir gehen heute alle zum Markt .", "c"]
    labels, reader = pair(tmp_path, lines, f"{market}\n(B !)\n{market}\n{C}\n")
    assert (labels, reader.near_matches) == (["AB", "A", "C"], [1, 2])
    assert "2 of the trees" in caplog.text and "text:1" in caplog.text


def test_a_trusted_file_has_a_line_for_each_line(tmp_path):
    labels, reader = pair(tmp_path, ["x", "", "b", "c"], f"{A}\n{B}\n\n{C}\n", trusted=True)
    assert (labels, reader.failed_parses) == (["A", "", "", "C"], [3])
