import re
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from syntax_nmt.multitext import model as model_module
from syntax_nmt.multitext.chart.records import EXACT, Beam
from syntax_nmt.multitext.grammars.notation import parse_grammar
from syntax_nmt.multitext.grammars.tables import NONE, tabulate
from syntax_nmt.multitext.model import load_model
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.multitext.trainer import Recipe, train
from syntax_nmt.multitext.training.em import expect, maximize, measure, normalized
from syntax_nmt.multitext.training.extraction import OCCURRENCE, LinkedText, find_span_pairs
from syntax_nmt.multitext.workers import Workers
from tests.multitext.brute_force import enumerate_language, grammars, most_ambiguous


@given(grammars())
def test_exact_em_never_lowers_the_likelihood(grammar):
    corpus = [texts for texts, _ in most_ambiguous(enumerate_language(grammar, 6), 6)]
    tables, history = normalized(tabulate(grammar)), []
    for _ in range(4):
        counts, likelihood = expect(Parser(tables), corpus, EXACT, Workers(1))
        assert likelihood.failed == 0
        history.append(likelihood.log_probability)
        tables = maximize(tables, counts)
    assert all(before <= after + 1e-9 for before, after in pairwise(history))
    assert history[-1] <= 1e-9


@given(st.sets(st.tuples(st.integers(1, 6), st.integers(1, 6)), min_size=1, max_size=6))
def test_span_pairs_are_those_that_no_link_leaves(links):
    words, array = np.array([NONE, *range(1, 7), NONE], np.int32), np.array(sorted(links))
    found = np.empty(999, OCCURRENCE)
    count = find_span_pairs(
        LinkedText.of(words, array), LinkedText.of(words, array[:, ::-1]), found
    )
    spans = [range(a, a + n) for a in range(1, 7) for n in range(1, 5) if a + n <= 7]
    expected = set()
    for rows, columns in product(spans, spans):
        within = [j for i, j in links if i in rows]
        is_closed = all((i in rows) == (j in columns) for i, j in links)
        if within and is_closed and min(within) - columns[0] <= 1 >= columns[-1] - max(within):
            expected.add((rows[0], columns[0], len(rows), len(columns)))
    assert {row[1:5] for row in found[:count].tolist()} == expected
    assert len(set(found["fingerprint"][:count])) == count


def test_a_grammar_file_is_reestimated(run, write, tmp_path):
    grammar = write("g", 'S -> "a" S / S "x" | "a" / "x" | "b" / "y"')
    texts = write("1", "a a b", "b"), write("2", "y x x", "y")
    run("train", *texts, "--grammar", grammar, "--smoothing", 1, "-o", tmp_path / "new")
    weights = [p.weight for p in parse_grammar((tmp_path / "new").read_text()).productions]
    assert weights == approx([3 / 7, 1 / 7, 3 / 7])


def test_the_model_is_normalised_and_smoothed(model):
    tables = load_model(model).tables
    assert np.bincount(tables.parents, np.exp(tables.log_weights)) == approx(1)
    corpus = [(["cat", "unseen"], ["lạ", "mèo"]), (["unseen"], ["lạ"]), ([], [])]
    likelihood = measure(Parser(tables), corpus, Beam(10))
    assert (likelihood.parsed, likelihood.failed, likelihood.words) == (1, 2, 4)


def test_held_out_perplexity_is_reported_and_falls(run, bitext, tmp_path, caplog):
    run("train", bitext / "source", bitext / "target", "-o", tmp_path / "model")
    found = re.findall(r"held out: perplexity (\S+) per word over 20 lines; 0 more", caplog.text)
    assert len(found) == 2 and float(found[-1]) < float(found[0])


def test_a_failed_training_leaves_the_old_model(refusal, write, tmp_path):
    old = write("model", "old")
    assert "nothing to learn" in refusal(
        "train", write("a", ""), write("b", "x"), "-o", old, "--overwrite"
    )
    assert old.read_text() == "old\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "model"]


def test_no_output_replaces_a_file(refusal, bitext, model, write):
    old, texts = write("old", "precious"), [bitext / "source", bitext / "target"]
    for command in (
        ["train", *texts, "-o"],
        ["align", *texts, "--multitrees"],
        ["align", *texts, "--target-trees"],
        ["translate", "--model", model, texts[0], "--multitrees"],
    ):
        assert "already exists" in refusal(*command, old)
    assert old.read_text() == "precious\n"


@pytest.mark.parametrize(
    "command",
    [
        "train a b -o new --smoothing 1",
        "train a b -o new --grammar g --tune none",
        "train a b -o new --grammar g --lm-order 3",
        "train a b -o new --paraphrases --lm-order 3",
        "train a b -o new --valid a b --valid-trees t",
        "train a b -o new --directions forward --tune reverse",
        "train a b -o new -s en -t vi",
        "align a b --word-model-only --beam 5",
        "align a b --max-mismatches 1",
        "parse a --grammar g --tree-text 1",
        "score --ref a b --exact --beam 5",
        "score --ref a b --grammar g --beam 5",
        "translate a --grammar g --max-mismatches 1",
    ],
)
def test_an_option_that_would_be_ignored_is_refused(refusal, write, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write("a", "x"), write("b", "y"), write("g", 'S -> "x" / "y"')
    assert " no effect " in refusal(*command.split())


def test_one_file_may_hold_the_corpus(run, write, bitext, pairs, tmp_path):
    table = write("corpus.tsv", "en\tvi", *(f"{pair.source}\t{pair.target}" for pair in pairs))
    assert run("align", table) == run("align", bitext / "source", bitext / "target")
    run("train", table, "-s", "vi", "-t", "en", "--directions", "forward", "-o", tmp_path / "m")
    assert run("translate", "--model", tmp_path / "m", write("vi", "mèo đỏ")) == ["red cat"]


def test_turkish_is_lower_cased_by_its_own_rule():
    corpus = [(["I", "like", "İzmir"], ["Işık", "İzmir", "ılık"]), (["It", "is"], ["KIŞ", "İYİ"])]
    model = train(corpus, recipe=Recipe(lowercase=True, sides=()))
    assert model.prepare(["I", "İzmir"], 0) == ["i", "izmir"]
    assert model.prepare(["IŞIK", "İYİ"], 1) == ["ışık", "iyi"]
    assert {"ışık", "izmir", "kış", "iyi"} <= {*model.tables.vocabularies[1].words}


def test_a_corpus_of_paragraphs_alone_still_gives_a_model():
    model = train([(["a", "b"] * 70, ["x", "y"] * 70)], recipe=Recipe(iterations=0))
    assert {*model.translator().translate(["a", "b"])[0].words} <= {"x", "y"}


def test_extra_text_goes_into_the_language_model():
    model = train([(["a"], ["b"])], recipe=Recipe(sides=()), monolingual=[["c"]])
    assert ["c" in own.language_model.vocabulary for own in model.directions] == [True, False]


def test_other_files_and_versions_are_refused(refusal, write, model, monkeypatch):
    text = write("text", "cat")
    assert "is not a model" in refusal("translate", "--model", text, text)
    monkeypatch.setattr(model_module, "VERSION", 1)
    assert "its version is 2, not 1" in refusal("translate", "--model", model, text)
