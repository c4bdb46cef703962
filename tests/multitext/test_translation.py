import os
import subprocess
import sys

from syntax_nmt.cli import main
from syntax_nmt.multitext.model import load_model
from syntax_nmt.multitext.multitree import read_multitrees
from tests.multitext.brute_force import WASH


def test_the_talks_grammar_translates_both_ways(run, write):
    grammar = ["translate", "--grammar", write("g", WASH)]
    assert run(*grammar, write("en", "Wash the dishes")) == ["Pasudu moy"]
    assert run(*grammar, "--reverse", write("ru", "Pasudu moy")) == ["Wash the dishes"]


def test_without_a_full_parse_the_best_pieces_are_translated(run, write, tmp_path):
    text = write("en", "Wash the dishes now", "", "the dishes Wash", "the cups")
    lines = run("translate", "--grammar", write("g", WASH), text, "--multitrees", tmp_path / "m")
    assert lines == ["Pasudu moy now", "", "Pasudu moy", "the cups"]
    assert [" ".join(t.words(1)) if t else "" for t in read_multitrees(tmp_path / "m")] == lines


def test_a_trained_model_translates_both_ways(run, write, model, tmp_path):
    english = ["old teacher wants small dog", "", "big house sees Zorblax"]
    vietnamese = ["cô giáo cũ muốn con chó nhỏ", "", "nhà to thấy Zorblax"]
    source = write("en", *english)
    assert run("translate", "--model", model, source, "--multitrees", tmp_path / "m") == vietnamese
    assert run("translate", "--model", model, "--reverse", write("vi", *vietnamese)) == english
    last = list(read_multitrees(tmp_path / "m"))[-1]
    assert (last.words(0), last.words(1)) == (english[2].split(), vietnamese[2].split())


def test_a_paragraph_is_translated_in_stretches(run, write, model, tmp_path):
    text = write("en", "red cat sees old book . " * 100)
    (paragraph,) = run("translate", "--model", model, text, "--multitrees", tmp_path / "m")
    assert paragraph.count("mèo đỏ thấy sách cũ") == paragraph.count(".") == 100
    (tree,) = read_multitrees(tmp_path / "m")
    assert tree.words(1) == paragraph.split() and len(tree.words(0)) == 600
    (pieces,) = run(
        "translate", "--grammar", write("g", WASH), write("en", "Wash the dishes . " * 300)
    )
    assert pieces.split() == ["Pasudu", "moy", "."] * 300


def test_a_refused_line_keeps_its_place_and_fails_the_run(write, model, capsys):
    text = write("en", "cat " * 4001, "cat")
    assert main(["multitext", "translate", "--model", str(model), str(text)]) == 1
    output, errors = capsys.readouterr()
    assert output == "\nmèo\n" and "1 of 2 lines were refused" in errors


def test_each_line_is_answered_before_the_next_is_sent(run, write, model):
    run("translate", "--model", model, write("en", "cat"))  # compiles
    code = "import sys, syntax_nmt.cli; sys.exit(syntax_nmt.cli.main())"
    command = [sys.executable, "-c", code, "multitext", "translate", "--model", model]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=os.environ | {"PYTHONUNBUFFERED": ""}, **pipes) as process:
        for line, expected in (("red cat", "mèo đỏ"), ("book", "sách")):
            process.stdin.write(f"{line}\n".encode())
            assert process.stdout.readline().decode() == f"{expected}\n"
    assert process.returncode == 0


def test_a_model_may_hold_any_grammar(run, write, tmp_path):
    texts = write("en", "Wash the dishes"), write("ru", "Pasudu moy")
    run("train", *texts, "--grammar", write("g", WASH), "--as-model", "-o", tmp_path / "model.gz")
    assert load_model(tmp_path / "model.gz").directions[0].language_model
    assert run("translate", "--model", tmp_path / "model.gz", texts[0]) == ["Pasudu moy"]
    assert run("translate", "--model", tmp_path / "model.gz", "--reverse", texts[1]) == [
        "Wash the dishes"
    ]


def test_a_direction_without_a_lexicalised_grammar_uses_the_joint_one(run, write, bitext, tmp_path):
    run(
        "train",
        bitext / "source",
        bitext / "target",
        "--directions",
        "forward",
        "-o",
        tmp_path / "m",
    )
    assert not load_model(tmp_path / "m").directions[1].lexicalized
    assert run("translate", "--model", tmp_path / "m", "--reverse", write("vi", "mèo đỏ")) == [
        "red cat"
    ]


def test_a_source_tree_limits_reordering(run, write):
    grammar = write(
        "g", 'X -> X:1 X:2 / X:1 X:2 | X:1 X:2 / X:2 X:1 | "a" / "A" | "b" / "B" | "c" / "C"'
    )
    command = ["translate", "--grammar", grammar, write("text", "a b c"), "--nbest", 9]
    assert len(run(*command)) == 6
    lines = run(*command, "--trees", write("trees", "(S (P (T a) (T b)) (T c))"))
    assert {line.split("\t")[2] for line in lines} == {"A B C", "B A C", "C A B", "C B A"}


def test_reranking_finds_the_weight_that_helps(run, refusal, write, model, pairs):
    lines = ["2027-01-01 | INFO | a log line"]
    for number, pair in reversed(list(enumerate(pairs[:20]))):
        lines += [
            f"H-{number}\t-0.5\t{pairs[number + 50].target}",
            f"H-{number}\t-0.6\t{pair.target}",
        ]
    nbest, source = write("nbest", *lines), write("en", *(pair.source for pair in pairs[:20]))
    references = [pair.target for pair in pairs[:20]]
    command = ["rerank", "--model", model, nbest]
    assert run(*command, source, "--weight", 0) == [pair.target for pair in pairs[50:70]]
    assert run(*command, source, "--tune", nbest, source, write("vi", *references)) == references
    assert "and the source has 1." in refusal(*command, write("short", "cat"), "--weight", 1)
    assert "the source has 21." in refusal(*command, write("long", *["cat"] * 21), "--weight", 1)
