"""Layout, case and loops."""

import pytest

from syntax_nmt.protection.case import Look, with_look
from tests.protection.conftest import scripted


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("    - We saw it.", "    - x"),
        ("\t\t2. [x] We saw it. ", "\t\t2. [x] x"),
        ("## We saw it\t12\t\t•We paid\t", "## x\t12\t\t•x\t"),
        ("We saw it.\n\n  > We paid.\n", "x\n\n  > x"),
        ("🎉 We saw it! 😀 We paid.👍", "🎉 x 😀 x👍"),
        ("<p><b>We saw it.</b></p>", "<p><b>x</b></p>"),
        ("We saw \t it.", "x"),
        ("We saw it。We paid。", "x x"),
        (" ", ""),
    ],
)
def test_layout_stays(line, expected):
    assert scripted("x").translate(line) == expected


@pytest.mark.parametrize(
    "line", ["😀", "  48213 ", "-----", "https://a.org/b", "{0}:  %s ", "\t\t", "<br>", "1.\t(2)"]
)
def test_a_line_with_nothing_to_translate_comes_back_as_it_is(line, setup):
    translator = scripted("x", setup)
    (result,) = translator.translate_lines([line])
    assert (result.text, result.confidence, translator.read()) == (line, 1, [])


@pytest.mark.parametrize(
    ("line", "read", "expected"),
    [
        ("THE BOY AND I SAW BOATS.", "The boy and I saw boats.", "EIN GROẞER KAHN IM SEE"),
        ("The Boy in the Red Boat", "The boy in the red boat", "Ein Großer Kahn im See"),
        ("A Street-sailor Boat", "A street-sailor boat", "Ein Großer Kahn Im See"),
        ("Save Changes", "Save changes", "Ein Großer Kahn Im See"),
        ("We do NOT see it.", "We do not see it.", "ein großer Kahn im See"),
        ("We saw the Red boat.", "We saw the Red boat.", "ein großer Kahn im See"),
    ],
)
def test_the_engine_reads_plain_text_and_the_look_stays(line, read, expected):
    translator = scripted("ein großer Kahn im See")
    assert (translator.translate(line), translator.read()) == (expected, [read])


def test_names_make_no_title_and_items_keep_their_case():
    assert "wir sahen" in scripted("wir sahen").translate("The UN in London")
    assert "wir sahen" in scripted("wir sahen").translate("We saw it in the Red Garden")
    line = "WE SAW ZOG IN LONDON ON www.a.org/Map FOR {name}."
    assert scripted().translate(line) == line
    assert scripted().translate("We Saw Zog's Boat") == "We Saw Zog's Boat"
    assert scripted().translate("We Saw The IT Nurse") == "We Saw The IT Nurse"


def test_trees_in_capitals():
    translator = scripted()
    assert translator.translate(trees="(S (DT THE) (NN BOY) (VBD SAW))") == "THE BOY SAW"
    assert translator.read() == ["The boy saw"]


def test_turkish_capitals():
    assert with_look("iyi ılık", Look.CAPITALS, "tr") == "İYİ ILIK"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("A b b b b c.", "A b c."),
        ("A b c, a b c, a b c, a b d.", "A b c, a b d."),
        ("A b b c d c d.", "A b b c d c d."),
    ],
)
def test_a_loop_is_said_once(written, expected):
    assert scripted(written).translate("We saw it.") == expected
    assert scripted(written).translate("We saw saw saw it.") == written
