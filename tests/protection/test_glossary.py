import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.errors import InputError
from syntax_nmt.protection.glossary import Glossary
from tests.protection.conftest import scripted

TERMS = {"boat": "Kahn", "red boat": "rotes Boot", "UN": "UNO", "un": "ein", "Map 2": "Plan B"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("We saw the boat and the boats.", "We saw the Kahn and the boats."),
        ("Red  boat saw the BOAT.", "Rotes Boot saw the Kahn."),
        ("WE SAW THE RED BOAT.", "WE SAW THE ROTES BOOT."),
        ("We saw un UN map 2, map 25.", "We saw ein UNO Plan B, map 25."),
        ("We saw {boat} in boat.txt.", "We saw {boat} in boat.txt."),
        ("We saw red <b>boat</b>.", "We saw red <b>Kahn</b>."),
        ("- Boat: 5", "- Kahn: 5"),
    ],
)
def test_a_term_gets_its_target(line, expected):
    assert scripted(terms=TERMS).translate(line) == expected


def test_whatever_the_engine_writes(setup):
    assert scripted("a b.", setup, TERMS).translate("We saw the red boat.") == "a b rotes Boot."


def test_a_script_without_spaces():
    (term,) = Glossary([("東京", "Tokyo")]).add_terms("私は東京に行く", [])
    assert (term.start, term.end) == (2, 4)


phrases = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(" ".join)


@given(st.sets(phrases), st.lists(st.sampled_from("abcAB"), max_size=12))
def test_terms_are_the_leftmost_and_longest(terms, words):
    expected, at = [], 0
    while at < len(words):
        spans = (" ".join(words[at:end]).lower() for end in range(len(words), at, -1))
        found = next((span for span in spans if span in terms), None)
        expected += [found] if found else []
        at += len(found.split()) if found else 1
    glossary = Glossary((term, term) for term in terms)
    assert [each.text for each in glossary.add_terms(" ".join(words), [])] == expected


def test_a_file_as_people_save_it(tmp_path, caplog):
    text = '\ufeffcafé \t Café\tnote\r\n\r\n"a, b"\t"the ""c"""\r\ncafé\tBar\r\n'
    (tmp_path / "terms.tsv").write_bytes(unicodedata.normalize("NFD", text).encode())
    Glossary.load(tmp_path / "terms.tsv").save(tmp_path)
    assert Glossary.given(None, tmp_path).entries == {"café": "Café", "a, b": 'the "c"'}
    assert "twice" in caplog.text


@pytest.mark.parametrize("line", ["boat,Kahn", "boat\t", "\tKahn"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "terms.tsv").write_text(f"a\tb\n{line}\n")
    with pytest.raises(InputError, match="terms.tsv:2: .* a tab"):
        Glossary.load(tmp_path / "terms.tsv")
