import re

from syntax_nmt.multitext.multitree import parse_multitree, read_multitrees
from syntax_nmt.reports.drawing.multitrees import multitree_figure


def test_a_multitree_without_labels_is_no_tower(run, write, pairs, tmp_path):
    lines = [*([pair] for pair in pairs[:99]), pairs[:8]]
    source = write("s", *(" ".join(pair.source for pair in line) for line in lines))
    target = write("t", *(" ".join(pair.target for pair in line) for line in lines))
    run("align", source, target, "--multitrees", tmp_path / "multi")
    *short, long = (multitree_figure(tree).picture for tree in read_multitrees(tmp_path / "multi"))
    assert long.height <= max(picture.height for picture in short)


def test_both_pieces_of_a_constituent_are_drawn():
    tree = parse_multitree('(S/S 1 2 / 1 2 1 (NEG/NEG "not" / "ne" ... "pas") (V/V "go" / "va"))')
    drawn = "".join(multitree_figure(tree).picture.parts)
    assert "NEG…" in drawn and "…NEG" in drawn and len(re.findall('class="link"', drawn)) == 3
