import json

import benepar
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from syntax_nmt.errors import InputError
from syntax_nmt.parsing import network, store
from syntax_nmt.parsing.parser import Parser
from syntax_nmt.trees.brackets import parse_tree, read_trees


@pytest.fixture(scope="module")
def sentences(sample_text):
    trees = list(read_trees(sample_text / "test.en.trees"))[:30]
    return [*(tree.leaves() for tree in trees), ["Yes"], ["I", "do", "n't", "(", "know", ")"]]


@pytest.fixture(scope="module")
def t5(t5_parser):
    return Parser.load(t5_parser, precision="fp32")


@pytest.mark.filterwarnings("ignore:.*arg_constraints")
@pytest.mark.parametrize("model", ["parser", "t5"])
def test_the_trees_are_those_of_benepar_itself(model, sentences, request, monkeypatch):
    monkeypatch.setattr(network, "SPANS_AT_ONCE", 100)
    ours = request.getfixturevalue(model)
    stock = benepar.Parser(str(ours.path)).parse_sents(sentences)
    assert ours.parse(sentences) == [parse_tree(str(tree)) for tree in stock]


def test_a_tree_does_not_depend_on_its_batch(parser, sentences):
    assert parser.parse(sentences) == [parser.parse([words])[0] for words in sentences]


def test_bf16_gives_nearly_the_same_trees(parser, sentences):
    narrow = Parser.load(parser.path, precision="bf16").parse(sentences)
    differing = sum(a != b for a, b in zip(narrow, parser.parse(sentences), strict=True))
    assert differing <= 2


def test_bf16_runs_through_benepars_own_layers(t5_parser, sentences):
    trees = Parser.load(t5_parser, precision="bf16").parse(sentences[:3])
    assert [tree.leaves() for tree in trees] == sentences[:3]


@settings(max_examples=40)
@given(batch=st.lists(st.lists(st.text(max_size=3), max_size=5), max_size=3))
@example(batch=[[], ["a", "\u200b"], ["\ufffd"], ["\u0301", ".", "\u0301"], ["x-" * 600, "y"]])
def test_any_words_come_back_as_the_leaves(parser, t5, batch):
    for model in (parser, t5):
        assert [tree.leaves() for tree in model.parse(batch)] == batch


def test_an_overlong_sentence_is_cut_at_a_full_stop(parser, sentences):
    first, second = ["the"] * 220 + ["."], ["the"] * 350
    whole, left, right, other = parser.parse([first + second, first, second, sentences[0]])
    assert whole.children == left.children + right.children
    assert other == parser.parse(sentences[:1])[0]


def test_a_string_is_not_taken_for_a_list(parser):
    with pytest.raises(TypeError):
        parser.parse(["We left ."])
    with pytest.raises(TypeError):
        parser.parse_lines("We left.")


def test_a_language_without_a_model_is_refused():
    with pytest.raises(InputError, match='no model for the language "vi".*train-parser'):
        Parser.load(language="vi")


def test_a_parser_of_another_language_is_named(tiny_parser, caplog):
    assert Parser.load(tiny_parser, language="de").language == "de"
    assert "trained on en, not on de" in caplog.text


@pytest.fixture(scope="module")
def benepars_own(t5_parser, tmp_path_factory):
    path = tmp_path_factory.mktemp("benepar")
    store.copy_parser(t5_parser, path)
    config = json.loads((path / store.CONFIG).read_bytes())
    del config["syntax_nmt"]
    (path / store.CONFIG).write_text(json.dumps(config))
    return path


def encoder_input(parser, line, monkeypatch):
    seen, score = [], network.score
    with monkeypatch.context() as patch:
        patch.setattr(network, "score", lambda *given: seen.extend(given[1]) or score(*given))
        (tree,) = parser.parse_lines([line])
    assert "".join(tree.leaves()) == line.replace(" ", "")
    return dict(seen[0])


@pytest.mark.parametrize(
    ("language", "line"),
    [("en", 'Lee (33), a well-known "man" — can not go.'), ("fr", "« L'homme » dit : ‹ oui ›")],
)
def test_benepars_own_models_read_what_its_spacy_route_gives(
    benepars_own, language, line, monkeypatch
):
    import spacy
    from benepar.integrations.spacy_plugin import SentenceWrapper

    ours = Parser.load(benepars_own, language=language, precision="fp32")
    stock = benepar.Parser(str(benepars_own))._parser
    expected = stock.encode(SentenceWrapper(spacy.blank(language)(line)[:]))
    assert encoder_input(ours, line, monkeypatch) == dict(expected)


def test_a_trained_parser_reads_raw_text_as_it_read_its_treebank(t5, monkeypatch):
    assert encoder_input(t5, "Lee (33) left", monkeypatch) == encoder_input(
        t5, "Lee ( 33 ) left", monkeypatch
    )


@pytest.mark.parametrize(("language", "line"), [("ar", "وذهب الولد."), ("he", "והילד הלך.")])
def test_benepars_arabic_and_hebrew_must_come_split(benepars_own, t5_parser, language, line):
    own = Parser.load(benepars_own, language=language)
    with pytest.raises(InputError, match="--tokenized"):
        own.parse_lines([line])
    assert own.parse_lines([line], tokenized=True)[0].leaves() == line.split()
    assert len(Parser.load(t5_parser, language=language).parse_lines([line])[0].leaves()) == 3
