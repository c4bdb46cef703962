"""On a raw corpus, every route gives the same plain text and the same score."""

import json
import re

import pytest
import sacrebleu

from syntax_nmt import Translator
from syntax_nmt.cli import main
from tests.commands import fairseq, flags, translations

# Moses would part these, and the last has characters that training never sees.
ENDINGS = [" lúc 10:30.", ", Ọ̀rẹ́ mi!", " (Ankara'ya)."]
UNSEEN = "\u00a0ជំរាប."


def write_raw(sample_text, directory, split, name, count):
    texts = {}
    for language in ("en", "vi"):
        lines = (sample_text / f"{split}.{language}").read_text(encoding="utf-8").splitlines()
        texts[language] = [line.removesuffix(" .") for line in lines[:count]]
    texts["vi"] = [line + ENDINGS[len(line.split()) % 3] for line in texts["vi"]]
    texts["en"] = [f"{line}." for line in texts["en"]]
    if name == "valid":
        texts["vi"][0] += UNSEEN
    for language, lines in texts.items():
        (directory / f"{name}.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return texts


def run(command):
    assert main(command.split()) == 0


def test_four_routes_give_one_bleu(sample_text, train, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_raw(sample_text, tmp_path, "train", "train", 1000)
    texts = write_raw(sample_text, tmp_path, "valid", "valid", 40)
    run("preprocess -s en -t vi --trainpref train --validpref valid --no-trees --destdir data")
    options = {"graph_mode": "none", "precision": "fp32", "lr": 0.01, "max_update": 120}
    options |= {"validate_after_updates": 120, "eval_bleu_args": '{"beam": 2}'}
    log = train("run", *flags(options), "--eval-bleu", data="data")
    in_training = float(re.findall(r'"valid_bleu": "(.*?)"', log)[-1])

    search = ["--gen-subset", "valid", "--beam", 2, "--precision", "fp32"]
    output = fairseq("generate", "data", "--path", "run/checkpoint_last.pt", *search)
    assert translations(output, "S") == texts["en"] and translations(output, "T") == texts["vi"]

    run("export data --path run/checkpoint_last.pt -o model")
    translator = Translator.load("model", beam=2, precision="fp32", protect=False)
    translated = translator.translate(texts["en"])
    assert translations(output, "D") == translated
    expected = sacrebleu.corpus_bleu(translated, [texts["vi"]]).score
    assert 5 < expected < 99

    (tmp_path / "generated").write_text(output, encoding="utf-8")
    capsys.readouterr()
    run("compare --ref valid.vi generated generated --json")
    compared = json.loads(capsys.readouterr().out)["systems"]["generated"]["BLEU"]["score"]
    generated = float(re.findall(r"BLEU4 = (.*?),", output)[0])
    assert [in_training, generated, compared] == pytest.approx([expected] * 3, abs=0.01)


def test_a_raw_corpus_that_went_through_moses(sample_data, checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, target = "The boy slept in the park.", "Cậu bé đã ngủ trong công viên."
    (tmp_path / "test.en").write_text(f"{source}\n", encoding="utf-8")
    (tmp_path / "test.vi").write_text(f"{target}\n", encoding="utf-8")
    run(
        "preprocess -s en -t vi --testpref test --no-trees --destdir data "
        f"--bpe-codes {sample_data}/bpe.codes --srcdict {sample_data}/dict.en.txt "
        f"--tgtdict {sample_data}/dict.vi.txt"
    )
    output = fairseq("generate", "data", "--path", checkpoint(mode="none"), "--beam", 1)
    lines = [translations(output, kind)[0] for kind in "STDH"]
    assert lines == [source, target, target, target.replace(".", " .")]
    assert "BLEU4 = 100.00" in output and "tok:13a" in output
