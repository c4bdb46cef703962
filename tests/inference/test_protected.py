"""Protection, a glossary and confidence through the real commands."""

import re

import numpy as np
import pytest
from sacrebleu.metrics import CHRF

from syntax_nmt import Translator
from syntax_nmt.cli import main
from syntax_nmt.inference.confidence import Calibration
from syntax_nmt.inference.results import Sentence, Translation
from syntax_nmt.protection.stand_ins import TAUGHT
from syntax_nmt.reports.view import read_attention
from syntax_nmt.trees.graph import Graph
from tests.released.outlines import restore
from tests.tasks.test_training import logged

LINE = "  - The boy saw <b>48213</b> boats on https://a.org/b. 🎉"


def has_all(output):
    return bool(re.fullmatch("  - .*<b>.*</b>.* 🎉", output)) and all(
        output.count(each) == 1 for each in ("48213", "https://a.org/b", "Knabe")
    )


def test_a_model_learns_stand_ins_from_raw_text_with_trees(
    sample_text, train, tiny_parser, tmp_path
):
    for language in ("en", "vi"):
        lines = (sample_text / f"valid.{language}").read_text(encoding="utf-8").replace(" .", ".")
        (tmp_path / f"raw.{language}").write_text(lines, encoding="utf-8")
    (tmp_path / "raw.en.trees").write_bytes((sample_text / "valid.en.trees").read_bytes())
    data, raw = tmp_path / "data", tmp_path / "raw"
    options = ["--trainpref", raw, "--validpref", raw, "--destdir", data]
    assert main(["preprocess", "-s", "en", "-t", "vi", *map(str, options)]) == 0
    options = ["--stand-ins", 0.5, "--tree-input", "phrases", "--graph-context", "--max-epoch", 3]
    log = train(tmp_path, *options, "--disable-validation", arch="syntax_stacked_lstm", data=data)
    assert len(set(logged(log, "train", "train_wpb"))) > 1
    options = [data, "--path", tmp_path / "checkpoint_last.pt", "--parser", tiny_parser]
    assert main(["export", *map(str, options), "-o", str(tmp_path / "model")]) == 0

    translator = Translator.load(tmp_path / "model", glossary={"boy": "Knabe"})
    ranked = translator.nbest(LINE, 3)
    assert len(ranked) == 3 and all(has_all(each.text) for each in ranked)
    (sentence,) = ranked[0].sentences
    assert sum(each in TAUGHT.spellings for each in sentence.source) == 5
    assert "48213" in "".join(read_attention(translator, sentence).source)


def test_a_model_of_the_last_release_keeps_items_and_terms(tmp_path):
    translator = Translator.load(restore(tmp_path / "files") / "model", glossary={"boy": "Knabe"})
    assert has_all(translator.translate(LINE))


def test_the_command(model, command, tmp_path):
    (tmp_path / "terms.tsv").write_text("garden\tKleingarten\n")
    stdin = "THE BOY SLEPT.\n\tThe boy slept in the garden.\n😀\nGarden the sang cook of.\n"
    status, output, _ = command(
        "translate", "--model", model, "--glossary", tmp_path / "terms.tsv", "--scores", stdin=stdin
    )
    scores, texts = zip(*(line.split("\t", 1) for line in output), strict=True)
    assert status == 0 and texts[0] == Translator.load(model).translate("The boy slept.").upper()
    assert texts[1].startswith("\t") and "Kleingarten" in texts[1] and texts[2] == "😀"
    assert 0 < float(scores[3]) < float(scores[0]) < float(scores[2]) == 1


def test_a_calibrated_confidence_is_the_chrf_to_expect(tmp_path):
    rng = np.random.default_rng(0)
    reference = "".join(map(chr, range(0x4E00, 0x4E64)))
    translations = []
    for right in rng.integers(20, 80, 60):
        text = reference[:right].ljust(100, "x")
        sentence = Sentence(
            ("a",) * rng.integers(5, 9), Graph.flat(0), ("b",) * 7, text, right / 10 - 9
        )
        translations.append(Translation(text, sentence.score, (sentence,)))
    assert Calibration.fit(translations[:9], [reference] * 9) == Calibration()
    Calibration.fit(translations, [reference] * 60).save(tmp_path)
    fitted = Calibration.load(tmp_path)
    given = np.array([fitted.confidence(each.sentences) for each in translations])
    wanted = [CHRF().sentence_score(each.text, [reference]).score / 100 for each in translations]
    assert given == pytest.approx(wanted, abs=0.03)
    assert (given < fitted.doubtful).mean() == 0.25
