import csv
import gzip
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.errors import InputError
from syntax_nmt.text.parallel.corpus import find_corpus
from syntax_nmt.text.parallel.held_out import hold_out
from syntax_nmt.text.parallel.pair import BLANK, Pair
from syntax_nmt.text.parallel.tables import TOO_MANY_CELLS

PAIRS = [
    ('"Come," she said; he came.', "Ó ní, “Wá”; ó sì wá."),
    ("Good morning", "Ẹ káàárọ̀"),
    ('A 5" nail', '"Ìṣó'),
]
SWAPPED = [pair[::-1] for pair in PAIRS]
NUMBERED = [(number, *pair) for number, pair in enumerate(PAIRS)]
TMX = """<?xml version="1.0" encoding="UTF-16"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4" xmlns="http://www.lisa.org/tmx14"><header srclang="en-GB"/><body>
<tu><note>checked</note>
<tuv xml:lang="en-GB"><seg>"Come," <bpt i="1">&lt;b></bpt>she<ept i="1">&lt;/b></ept> said;
he <hi>came</hi>.</seg></tuv>
<tuv xml:lang="yo"><seg>Ó ní, “Wá”; ó sì wá.</seg></tuv></tu>
<tu><tuv xml:lang="yo-NG"><seg>Ẹ káàárọ̀</seg></tuv><tuv xml:lang="fr"><seg>Bonjour</seg></tuv>
<tuv xml:lang="EN-US"><seg>Good morning</seg></tuv></tu>
<tu><tuv lang="en"><seg>A 5&quot; nail</seg></tuv><tuv lang="yor"><seg>"Ìṣó</seg></tuv></tu>
</body></tmx>"""


def saved(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue().encode()


def joined(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def read(folder, name, content, languages=("en", "yo")):
    (folder / name).write_bytes(content)
    return list(find_corpus(folder / name, languages).pairs())


FORMS = {
    "header.tsv": saved([("English", "Yoruba"), *PAIRS], delimiter="\t"),
    "pasted.tsv": joined(PAIRS, "\t"),
    "pasted.txt": joined([("en", "yo"), *PAIRS], "\t"),
    "bars.en-yo": joined(PAIRS, " ||| "),
    "plain.csv": saved(PAIRS),
    "excel.CSV": b"\xef\xbb\xbfsep=;\r\n" + saved([("EN", "YO"), *PAIRS, ("", "")], delimiter=";"),
    "all-quoted.csv": saved(PAIRS, quoting=csv.QUOTE_ALL),
    "swapped.csv": saved([("Èdè Yorùbá", "English sentence"), *SWAPPED]),
    "codes.csv": saved([("text_yor_Latn", "Source (en-GB)"), *SWAPPED]),
    "roles.csv": saved([("My corpus", ""), ("Translation", "Source text"), *SWAPPED]),
    "unknown-name.csv": saved([("Anago", "English"), *SWAPPED]),
    "title.csv": saved([("Proverbs",), (), ("id", "english", "yorùbá"), *NUMBERED]),
    "numbered.tsv": joined(NUMBERED, "\t"),
    "credits.tsv": joined([(*pair, "CC BY") for pair in PAIRS], "\t"),
    "cat.csv": saved([("en", "yo"), PAIRS[0], ("\ufeffen", "yo"), *PAIRS[1:]]),
    "packed.csv.gz": gzip.compress(saved(PAIRS)),
    "memory.tmx": TMX.encode("utf-16"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pairs(tmp_path, name):
    assert [pair[:2] for pair in read(tmp_path, name, FORMS[name])] == PAIRS


@pytest.mark.parametrize(
    "name", ["header.tsv", "pasted.txt", "plain.csv", "title.csv", "memory.tmx"]
)
def test_without_languages_the_first_two_are_taken(tmp_path, name):
    assert [pair[:2] for pair in read(tmp_path, name, FORMS[name], None)] == PAIRS


cells = st.text('ab ,;"\t\n', max_size=8).map(lambda text: f"x{text}x") | st.just('"x"')


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_saves_is_read_back(tmp_path_factory, rows, separator):
    content = saved([("en", "yo"), *rows], delimiter=separator)
    pairs = read(tmp_path_factory.getbasetemp(), "any.csv", content)
    assert [pair[:2] for pair in pairs] == [
        tuple(c.replace("\n", " ") for c in row) for row in rows
    ]


def test_a_column_of_ids_is_not_indonesian(tmp_path):
    content = saved([("id", "Indonesian", "Yoruba"), *NUMBERED])
    assert [pair[:2] for pair in read(tmp_path, "a.csv", content, ("id", "yo"))] == PAIRS


def test_an_open_quotation_in_a_pasted_file_swallows_no_rows(tmp_path):
    rows = [('"We came', "a"), ("and saw", "b"), ('and left."', "c")]
    assert [pair[:2] for pair in read(tmp_path, "a.tsv", joined(rows, "\t"))] == rows


def test_unfit_rows_keep_their_place_and_say_why(tmp_path):
    pairs = read(tmp_path, "a.tsv", b"en\tyo\na\tb\n\nc\nd\te\tf\ng\th\t\n")
    reasons = [(pair.line, pair.unfit) for pair in pairs]
    assert reasons == [(2, None), (4, BLANK), (5, TOO_MANY_CELLS), (6, None)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", b"English\tFrench\na\tb\n", 'no column for "yo". Its header is: English, French'),
        ("a.csv", b"de,fr\na,b\n", 'no column for "en"'),
        ("a.csv", b"id,English,notes\n1,a,b\n", 'no column for "yo"'),
        ("a.tsv", b"just text\nmore text\n", "has one column"),
        ("a.csv", b"a, b,c\nd,e\nf, g,h, i\n", "unequal numbers of commas"),
        ("a.csv", b'en,yo\na,b\n"c,d\ne,f\n', "a.csv:3: a cell that starts with a quotation mark"),
        ("a.tmx", TMX.replace('"yo', '"ig').encode("utf-16"), 'no text in "yo", only in EN-US'),
        ("a.tmx", b"<tmx><body>", "cannot be read as TMX"),
        ("a.xlsx", b"PK", "Save its sheet as CSV"),
        ("a.en", b"a\tb\n", "without the language suffix"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_trees_beside_a_file(tmp_path):
    for name in ("a.tsv.gz", "a.en.trees", "a.en.conllu", "a.tsv.yo.conllu.xz"):
        (tmp_path / name).touch()
    trees = find_corpus(tmp_path / "a.tsv", ("en", "yo")).trees
    assert [Path(path).name for path in trees] == ["a.en.trees", "a.tsv.yo.conllu.xz"]


def test_held_out_sources_are_not_in_the_rest():
    sources = [f"Line {n}" for n in range(40)] + [f"line {n}!" for n in range(30)] + [""]
    pairs = [Pair(source, "x", line) for line, source in enumerate(sources)]
    assert hold_out(pairs, 10) == set(range(30, 40))
    held = hold_out(pairs, 14)
    assert len(held) == 14 and all(place + 40 in held for place in held if place < 30)
    assert {len(pairs) - 1 - place for place in hold_out(pairs[::-1], 14)} == held
    with pytest.raises(InputError, match="too few to train on"):
        hold_out(pairs, 40)
