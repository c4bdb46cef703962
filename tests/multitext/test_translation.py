from dataclasses import replace

import numpy as np
import sacrebleu
from pytest import approx

from syntax_nmt.multitext.model import load_model
from syntax_nmt.multitext.multitree import read_multitrees
from syntax_nmt.multitext.translation.translator import Translator
from syntax_nmt.multitext.translation.tuning import BleuCounter, Lists, optimize, tune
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


def test_a_paragraph_is_translated_in_stretches(run, write, model):
    text = write("en", "red cat sees old book . " * 100, "cat " * 4001, "cat")
    paragraph, *others = run("translate", "--model", model, text)
    assert paragraph.count("mèo đỏ thấy sách cũ") == paragraph.count(".") == 100
    assert others == ["", "mèo"]


def test_a_source_tree_limits_reordering(run, write):
    grammar = write(
        "g", 'X -> X:1 X:2 / X:1 X:2 | X:1 X:2 / X:2 X:1 | "a" / "A" | "b" / "B" | "c" / "C"'
    )
    command = ["translate", "--grammar", grammar, write("text", "a b c"), "--nbest", 9]
    assert len(run(*command)) == 6
    lines = run(*command, "--trees", write("trees", "(S (P (T a) (T b)) (T c))"))
    assert {line.split("\t")[2] for line in lines} == {"A B C", "B A C", "C A B", "C B A"}


def test_features_times_weights_give_the_score(model):
    loaded = load_model(model)
    weights = loaded.directions[0].weights
    found = loaded.translator().translate(["red", "dog", "likes", "Zorblax"], count=20)
    assert len({tuple(translation.words) for translation in found}) == 20
    for translation in found:
        total = sum(weights[name] * value for name, value in translation.features().items())
        assert translation.score == approx(total, abs=1e-4)


def test_tuning_improves_bad_weights(model, pairs):
    loaded = load_model(model)
    scoring = replace(loaded.scoring(0), options=5)
    bad = loaded.directions[0].weights | {"words": -9.0, "deletions": 2.0}
    held_out = [(pair.source.split(), pair.target.split()) for pair in pairs[:30]]

    def score(weights):
        translate = Translator(scoring, weights).translate
        outputs = [" ".join(translate(source)[0].words) for source, _ in held_out]
        return sacrebleu.corpus_bleu(outputs, [[pair.target for pair in pairs[:30]]]).score

    assert score(tune(scoring, bad, held_out)) > score(bad) + 30


def test_the_optimiser_finds_weights_that_choose_every_reference(pairs):
    random, lists = np.random.default_rng(0), []
    for pair in pairs[:20]:
        count = BleuCounter(pair.target)
        wrong = [((random.normal(), 0, random.normal()), count("mèo to")) for _ in range(4)]
        lists.append([*wrong, ((random.normal(), 1, random.normal()), count(pair.target))])
    pooled = Lists.of(lists)
    weights = optimize(pooled, np.array([1.0, 0, 0]), fixed=0)
    assert weights[0] == 1 and pooled.bleu(pooled.features @ weights) == approx(100)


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
    assert "below the source's 1 lines" in refusal(*command, write("short", "cat"), "--weight", 1)
    assert "no H-20 line" in refusal(*command, write("long", *["cat"] * 21), "--weight", 1)
