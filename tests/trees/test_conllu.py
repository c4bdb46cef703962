import gzip
import lzma
from itertools import product

import pytest
from hypothesis import given

from syntax_nmt.errors import InputError
from syntax_nmt.text.subwords import SENTENCEPIECE
from syntax_nmt.trees.brackets import format_tree
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.conllu import Sentence, parse_conllu
from syntax_nmt.trees.formats import read_parses, read_trees
from syntax_nmt.trees.matching import build_graph
from syntax_nmt.trees.pairing import TreeReader
from syntax_nmt.trees.parse import Parse
from tests.dependencies import MARKET, conllu, heads, with_heads

LEFT = conllu("1 We PRON 2 nsubj", "2 left VERB 0 root")


def tags(graph):
    return [graph.labels[node] for node in graph.token_parents]


@given(heads())
def test_every_arc_is_kept_and_nodes_are_in_pre_order(heads):
    graph = parse_conllu(with_heads(heads)).graph
    nodes = [0, *(graph.parents[tag] for tag in graph.token_parents)]
    assert [nodes.index(graph.parents[node]) for node in nodes[1:]] == heads
    assert [graph.labels[node] for node in nodes[1:]] == [f"r{n + 1}" for n in range(len(heads))]
    path = [0]
    for node, parent in enumerate(graph.parents[1:], start=1):
        path = [*path[: path.index(parent) + 1], node]


def lifted(heads):
    """Move up the deepest word that is cut off from its head, until none is."""
    heads = [None, *heads]

    def above(word):
        return [word, *above(heads[word])] if word else [0]

    while cut_off := [
        word
        for word, between in product(range(1, len(heads)), repeat=2)
        if min(word, heads[word]) < between < max(word, heads[word])
        and heads[word] not in above(between)
    ]:
        word = max(cut_off, key=lambda word: len(above(word)))
        heads[word] = heads[heads[word]]
    return heads[1:]


@given(heads())
def test_as_brackets_only_crossing_arcs_move(heads):
    tree = Sentence.read(with_heads(heads)).to_tree()
    assert Parse.of(tree).graph == parse_conllu(with_heads(lifted(heads))).graph


@pytest.mark.parametrize(
    ("tokens", "marks", "expected"),
    [
        ("Geh zum Markt .", None, "VERB ADP NOUN PUNCT"),
        ("Geh zu dem Markt .", None, "VERB ADP DET NOUN PUNCT"),
        ("▁Geh ▁zu m ▁Mark t .", SENTENCEPIECE, "VERB ADP DET NOUN NOUN PUNCT"),
    ],
)
def test_a_multiword_token_fits_either_spelling_and_an_empty_node_is_left_out(
    tokens, marks, expected
):
    parse = parse_conllu(MARKET)
    assert (parse.words, parse.text) == (("Geh", "zu", "dem", "Markt", "."), "Geh zum Markt.")
    assert tags(build_graph(parse, tokens.split(), marks)) == expected.split()


def test_a_multiword_token_that_shares_no_letter_with_its_words():
    parse = parse_conllu(conllu("1-2 xy _ _ _", "1 a A 0 root", "2 b B 1 dep"))
    assert tags(build_graph(parse, ["x", "y"])) == ["A", "B"]


def test_labels_survive_cleaning():
    rows = "1 a CODE-X 0 ROOT", "2 b _ 1 nmod:poss", "3 * PRON|DET 1 obl:на-против", "4 d ID 1 _"
    tree = Sentence.read(conllu(*rows)).to_tree()
    assert clean(tree) == tree
    assert format_tree(tree) == (
        "(TOP (root (CODE_X a) (nmod:poss (X b)) (obl:на_против (PRON_DET *)) (dep (ID d))))"
    )


@pytest.mark.parametrize(("suffix", "opener"), [("", open), (".gz", gzip.open), (".xz", lzma.open)])
def test_a_file_as_users_save_it(tmp_path, suffix, opener):
    path = tmp_path / f"text.de.conllu{suffix}"
    failed = "# text = Hm\n"
    content = f"\ufeff# newdoc\n\n{MARKET}\n \n\n{LEFT}\n{failed}\n{LEFT.strip()}"
    with opener(path, "wb") as stream:
        stream.write(content.replace("\n", "\r\n").encode())
    reader = TreeReader(path, "text")
    lines = ["Geh zum Markt . We left", "Hm", "", "we left"]
    graphs = [reader.take(number, line.split()) for number, line in enumerate(lines, start=1)]
    reader.finish()
    assert [len(graph.labels) for graph in graphs] == [15, 1, 1, 5]
    assert tags(graphs[0]) == ["VERB", "ADP", "NOUN", "PUNCT", "PRON", "VERB"]
    assert (reader.failed_parses, reader.near_matches) == ([2], [])
    assert format_tree(list(read_trees(path))[1]) == "(TOP (root (nsubj (PRON We)) (VERB left)))"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(S (NN tree))", "not CoNLL-U"),
        (conllu("1 a X 2 dep", "2 b X 1 dep"), "circle"),
        (conllu("1 a X 1 dep"), "circle"),
        (conllu("1 a X 3 dep"), "no head"),
        (conllu("1 a X _ _"), "no head"),
        ("1\ta\ta\tX", "no head"),
        (conllu("1-3 ab _ _ _", "1 a X 0 root"), "words that are not there"),
        (conllu("x a X 0 root"), "not a valid ID"),
        (conllu("_ a X 0 root"), "has the ID"),
        (LEFT + LEFT, "blank line after each sentence"),
    ],
)
def test_a_malformed_sentence_is_named_by_its_first_line(tmp_path, text, cause):
    (tmp_path / "a.conllu").write_text(f"{LEFT}\n{text}", encoding="utf-8")
    with pytest.raises(InputError, match=f"a.conllu:4: .*{cause}"):
        list(read_parses(tmp_path / "a.conllu"))


def test_a_chain_of_any_length():
    sentence = Sentence.read(with_heads(range(3000)))
    assert len(sentence.to_parse().graph.labels) == 6001
    with pytest.raises(InputError, match="levels deep"):
        sentence.to_tree()
