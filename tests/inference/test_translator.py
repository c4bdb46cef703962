import itertools
import json
import math
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from syntax_nmt import Translator
from syntax_nmt.errors import InputError
from syntax_nmt.trees.brackets import parse_tree
from syntax_nmt.trees.conllu import parse_conllu
from tests.commands import fairseq, records, translations
from tests.dependencies import conllu

RAW_LINES = {
    case["case"]: case["line"]
    for case in map(
        json.loads, (Path(__file__).parents[1] / "inputs/raw_lines.jsonl").read_text().splitlines()
    )
}
SAME_AS = {
    "empty line": "",
    "only a space": "",
    "runs of spaces and a tab": "The boat is late.",
    "no-break space": "The boat is late.",
    "ends in a zero-width space": "The boat is late.",
    "Unicode line separator inside a line": "The boat is late.",
    "curly quotes and apostrophe": 'She said "we don\'t mind".',
    "decomposed accents": unicodedata.normalize("NFC", RAW_LINES["decomposed accents"]),
}
SLEPT = "The boy slept in the garden.", "Cậu bé đã ngủ trong vườn."
FOUND = "A nurse found the cook.", "Một cô y tá đã tìm ra người đầu bếp."
SANG = "The doctor sang in the park.", "Vị bác sĩ đã hát trong công viên."


@pytest.fixture(scope="module")
def translator(model):
    return Translator.load(model, precision="fp32")


def test_all_four_ways_to_translate_agree(sample_text, sample_data, checkpoint, model, command):
    trees = (sample_text / "ambiguous.en.trees").read_text()
    options = [sample_data, "--path", checkpoint(), "--beam", 5, "--precision", "fp32"]
    generated = fairseq("generate", *options, "--gen-subset", "test1")
    expected = translations(generated)
    assert len(expected) == 200 and expected[0] != expected[1]

    buffers = ["--buffer-size", 70, "--batch-size", 32]
    typed = fairseq("interactive", *options, "--input-format", "trees", *buffers, stdin=trees)
    assert translations(typed) == expected

    arguments = ["translate", "--model", model, "--input-format", "trees", "--precision", "fp32"]
    arguments.append("--no-protect")
    assert command(*arguments, "--no-detokenize", stdin=trees)[:2] == (0, expected)
    assert command(*arguments, stdin=trees)[1] == translations(typed, "D")

    translator = Translator.load(model, precision="fp32", detokenize=False, protect=False)
    text = (sample_text / "ambiguous.en").read_text().splitlines()
    assert translator.translate(text, trees=trees.splitlines()) == expected
    scores = [
        ranked[0].score / math.log(2) for ranked in translator.nbest(trees=trees.splitlines())
    ]
    assert scores == pytest.approx([float(each[0]) for each in records(generated, "H")], abs=1e-4)


def test_a_string_a_list_and_a_tree(translator):
    assert translator.translate(SLEPT[0]) == SLEPT[1]
    assert translator.translate((FOUND[0], "", SLEPT[0])) == [FOUND[1], "", SLEPT[1]]
    assert translator.translate([]) == []
    tree = "(S (NP (DT A) (NN nurse)) (VP (VBD found) (NP (DT the) (NN cook))) (. .))"
    assert (
        translator.translate(trees=tree) == translator.translate(trees=parse_tree(tree)) == FOUND[1]
    )


@pytest.mark.parametrize("repeats", [1, 40])
def test_a_paragraph_is_translated_to_its_last_sentence(translator, repeats):
    source, target = (" ".join(side) for side in zip(*[SLEPT, FOUND] * repeats, SANG, strict=True))
    assert translator.translate(source) == target


def test_so_is_a_long_line_of_trees(translator, sample_text):
    trees = (sample_text / "test.en.trees").read_text().splitlines()[:30]
    assert translator.translate(trees=" ".join(trees)) == " ".join(
        translator.translate(trees=trees)
    )


def test_the_n_best_of_a_paragraph_are_the_best_combinations(translator):
    first, second = translator.nbest([SLEPT[0], FOUND[0]], 3)
    assert len({each.text for each in first}) == 3 and first[0].text == SLEPT[1]
    combined = sorted(
        ((one.score + two.score) / 2, f"{one.text} {two.text}")
        for one, two in itertools.product(first, second)
    )[::-1]
    ranked = translator.nbest(f"{SLEPT[0]} {FOUND[0]}", 3)
    assert [each.text for each in ranked] == [text for _, text in combined[:3]]
    assert [each.score for each in ranked] == pytest.approx(
        [score for score, _ in combined[:3]], abs=1e-4
    )


def test_awkward_lines(translator, model, command):
    lines = [*RAW_LINES.values(), SLEPT[0]]
    results = dict(zip(RAW_LINES, translator.translate_lines(lines), strict=False))
    for case, result in results.items():
        assert result.refusal is None
        if case in SAME_AS:
            plain = translator.nbest(SAME_AS[case], 1)[0]
            assert result.text == plain.text
            assert [each.graph for each in result.sentences] == [
                each.graph for each in plain.sentences
            ]
        read = [subword for each in result.sentences for subword in each.source]
        items = [swap.item.text for each in result.sentences for swap in each.swaps]
        assert all(item in result.text for item in items)
        assert items or read == translator.pipeline.encode_source(RAW_LINES[case].rstrip(" ♫"))
        assert all(len(each.graph.labels) > 1 for each in result.sentences)
    stdin = "\ufeff" + "\r\n".join(lines)
    status, output, _ = command("translate", "--model", model, "--precision", "fp32", stdin=stdin)
    assert (status, output) == (0, [each.text for each in results.values()] + [SLEPT[1]])


@pytest.mark.parametrize(
    ("bad", "message"),
    [("word " * 20_000, "over the limit"), ("(S (NP (NN tree)))", "--input-format trees")],
    ids=["long", "tree"],
)
def test_a_refused_line_costs_no_other(translator, model, command, caplog, bad, message):
    lines = [SLEPT[0], bad, FOUND[0]]
    status, output, errors = command("translate", "--model", model, stdin="\n".join(lines))
    assert (status, output) == (1, [SLEPT[1], "", FOUND[1]])
    assert "<stdin>:2:" in caplog.text and message in caplog.text and "1 of 3 lines" in errors
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        translator.translate(lines)


def test_a_lone_surrogate_costs_no_other_line(translator):
    bad, good = translator.translate_lines(["The \ud83d boy.", SLEPT[0]])
    assert "U+D83D" in bad.refusal and good.text == SLEPT[1]
    trees = ["(S (NN \ud83d))", "(S (\ud83d boy))"]
    assert all("U+D83D" in each.refusal for each in translator.translate_lines(trees, "trees"))


def test_four_threads_get_what_one_gets(translator):
    lines = [f"The boy (no.{number}) slept, in the garden." for number in range(24)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda line: translator.nbest(line, 1), lines))
    assert together == [translator.nbest(line, 1) for line in lines]


def test_dependency_trees(exported, command, tmp_path, caplog):
    rows = "1 A DET 2 det", "2 nurse NOUN 3 nsubj", "3 found VERB 0 root", "4 the DET 5 det"
    found = conllu(*rows, "5 cook NOUN 3 obj SpaceAfter=No", "6 . PUNCT 3 punct")
    model, path = exported("syntax_lstm", "flat"), tmp_path / "text.conllu"
    path.write_text(f"# newdoc\n\n{found}\n{conllu('1 a X 1 dep')}\n{found}")
    expected = (1, [FOUND[1], "", FOUND[1]])
    assert command("translate", "--model", model, path)[:2] == expected
    assert "text.conllu:10: " in caplog.text
    piped = command("translate", "--model", model, "--input-format=conllu", stdin=path.read_text())
    assert piped[:2] == expected

    translator = Translator.load(model)
    assert translator.translate(trees=parse_conllu(found)) == FOUND[1]
    assert translator.translate([FOUND[0]], trees=[parse_conllu(found)]) == [FOUND[1]]
    assert "--input-format conllu" in translator.translate_lines(found.split("\n"))[0].refusal


def test_without_splitting_a_line_is_one_piece_up_to_a_limit(exported):
    translator = Translator.load(exported("syntax_lstm", "flat"), split=False)
    paragraph, endless = translator.translate_lines([f"{SLEPT[0]} {SANG[0]}", "a " * 13_000])
    assert len(paragraph.sentences) == 1 and "12,000 subwords" in endless.refusal


def test_invalid_utf8_stops_after_the_lines_before_it(model, command):
    stdin = f"{SLEPT[0]}\ncaf\xe9\n".encode("latin-1")
    status, output, errors = command("translate", "--model", model, stdin=stdin)
    assert (status, output) == (1, [SLEPT[1]]) and "<stdin>:2: byte 4" in errors


def test_a_model_of_the_users_trees_wants_trees_or_a_named_parser(exported, tiny_parser):
    with pytest.raises(InputError, match="--input-format trees.*--parser"):
        Translator.load(exported()).translate(SLEPT[0])
    assert Translator.load(exported(), parser=tiny_parser).translate(SLEPT[0]) == SLEPT[1]


@pytest.mark.parametrize(
    ("arch", "mode"),
    [("syntax_lstm", "syntax"), ("syntax_lstm", "flat"), ("syntax_lstm", "none")],
)
def test_attention(exported, model, arch, mode):
    translator = Translator.load(model if mode == "syntax" else exported(arch, mode))
    (sentence,) = translator.nbest(SLEPT[0], 1)[0].sentences
    attention = translator.attention(sentence)
    assert attention.source.shape == (len(sentence.target) + 1, len(sentence.source) + 1)
    np.testing.assert_allclose(attention.source.sum(1), 1, atol=0.02)
    if mode == "none":
        assert attention.graph is attention.nodes is None
    else:
        assert attention.graph == sentence.graph
        assert attention.nodes.shape[1] == len(sentence.graph.labels) + len(sentence.source)
