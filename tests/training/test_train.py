import json
import shlex
import shutil

import pytest
import sacrebleu
import torch

from syntax_nmt import Translator
from syntax_nmt.data.source import SourceEncoder
from syntax_nmt.inference import folder
from syntax_nmt.inference.engine import NeuralEngine
from syntax_nmt.inference.grammar_engine import GrammarEngine
from syntax_nmt.inference.rescoring import rescore
from syntax_nmt.protection.layout import passage_of
from syntax_nmt.protection.masking import Masker
from syntax_nmt.protection.stand_ins import TAUGHT
from syntax_nmt.training.workspace import SUMMARY, State
from tests.commands import fairseq
from tests.released.outlines import restore
from tests.training.runs import contents, raw_pairs, shorten, train, write_table


@pytest.fixture(scope="module")
def trained(sample_text, tmp_path_factory):
    """From a spreadsheet, without syntax, with every other option."""
    home = tmp_path_factory.mktemp("train")
    pairs = raw_pairs(sample_text, "train", 200)
    dated = [[f"{one[:-1]} in 2016.", f"{other[:-1]} vào năm 2016."] for one, other in pairs[:8]]
    write_table(home / "corpus.csv", [*pairs, *dated])
    write_table(home / "test.csv", raw_pairs(sample_text, "test", 20))
    more = [target for _, target in raw_pairs(sample_text, "train", 60, start=200)]
    (home / "more.vi").write_text("\n".join(more), encoding="utf-8")
    (home / "terms.tsv").write_text("astronaut\tphi hành gia\n", encoding="utf-8")
    options = ["--test", home / "test.csv", "--monolingual", home / "more.vi", "--no-syntax"]
    options += ["--glossary", home / "terms.tsv"]
    with pytest.MonkeyPatch.context() as monkeypatch:
        shorten(monkeypatch)
        assert train(home / "corpus.csv", home / "model", *options) == 0
    return home, options


def test_the_folder_translates_raw_text_wherever_it_is_moved(trained, tmp_path):
    model = shutil.copytree(trained[0] / "model", tmp_path / "moved")
    translator = Translator.load(model)
    assert translator.translate(["The boy slept in the garden.", ""]) == [
        "Cậu bé đã ngủ trong vườn.",
        "",
    ]
    assert "Ngozi" in translator.translate("The boy called Ngozi.")
    assert "phi hành gia" in translator.translate("The boy called the astronaut.")


def test_the_grammar_reads_a_number_that_it_knows_and_a_stand_in_for_any_other(trained):
    content = folder.load(trained[0] / "model", every_part=True)
    stand_ins = GrammarEngine(content.grammar, content.pipeline).stand_ins
    masker, read = Masker(content.pipeline, stand_ins, False), []
    for line in ("We slept in 2016.", "We slept in 48213."):
        passage = passage_of(line, False)
        old = content.pipeline.encode_source(line)
        read.append(masker.mask(passage, old, [passage.items[0].text]).swaps[0].symbol)
    assert read == ["▁2016", "▁7301"]


def test_a_weak_network_does_not_displace_the_grammar(trained):
    state = State.load(trained[0] / "model" / SUMMARY)
    assert state.best["network"].bleu < state.best["grammar"].bleu
    assert state.chosen != "network"
    assert state.best[state.chosen].bleu >= state.best["grammar"].bleu


def test_the_card_has_the_test_score_of_the_folder(trained, sample_text):
    model = trained[0] / "model"
    sources, references = zip(*raw_pairs(sample_text, "test", 20), strict=True)
    texts = Translator.load(model).translate(sources)
    bleu, chrf = (f(texts, [references]) for f in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf))
    card = (model / "README.md").read_text("utf-8")
    assert f"| Test | {bleu.score:.1f} | {chrf.score:.1f} |" in card
    assert (model / "learning-curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_recorded_command_is_fairseqs_and_trains_on_the_back_translations(trained, tmp_path):
    state = State.load(trained[0] / "model" / SUMMARY)
    program, *arguments = shlex.split(state.facts["Command"])
    assert program == "fairseq-train"
    fairseq("train", *arguments, "--save-dir", tmp_path, "--max-update", 1)
    assert (tmp_path / "checkpoint_last.pt").exists()
    log = (trained[0] / "model.training" / "train.log").read_text("utf-8")
    assert f"train1 en-vi {state.facts['Back-translated pairs']} examples" in log


@pytest.mark.parametrize("system", folder.SYSTEMS)
def test_each_system_gives_ranked_translations(trained, tmp_path, system):
    model = shutil.copytree(trained[0] / "model", tmp_path / "model")
    folder.choose(model, folder.Choice(system, weights={"language_model": 1.0}))
    ranked = Translator.load(model).nbest("The boy called a girl with the phone.", 3)
    assert ranked[0].score < 0 and len(ranked) >= (1 if system == "grammar" else 3)
    assert [each.score for each in ranked] == sorted((x.score for x in ranked), reverse=True)


def test_the_network_reads_a_translation_as_it_scored_it(trained):
    content = folder.load(trained[0] / "model", every_part=True)
    content.model.set_precision("fp32")
    engine = NeuralEngine(content.model, content.pipeline, torch.device("cpu"))
    encoder = SourceEncoder(content.pipeline, None, reads_trees=False)
    sources = encoder.from_text(["The boy slept.", "A tall girl called the farmer with a phone."])
    found = engine.search(sources, 3, 3, 1.0, False)
    found[0].pop()
    targets = [[each.subwords for each in own] for own in found]
    for own, scores in zip(found, rescore(content.model, engine, sources, targets), strict=True):
        assert scores == pytest.approx([each.score for each in own], abs=1e-3)


def test_the_grammar_keeps_a_networks_stand_ins(trained, tmp_path):
    model = shutil.copytree(trained[0] / "model", tmp_path / "model")
    folder.choose(model, folder.Choice("both", weights={"from_grammar": 9.0, "grammar": 9.0}))
    (found,) = Translator.load(model).translate_lines(["The boy called Ngozi in the garden."])
    (sentence,) = found.sentences
    (stand_in,) = TAUGHT.spellings.keys() & sentence.source
    assert sentence.target.count(stand_in) == 1
    assert found.text.startswith("Cậu bé") and " Ngozi" in found.text


def test_a_finished_run_is_never_changed(trained, capsys):
    home, options = trained
    before = contents(home / "model")
    assert train(home / "corpus.csv", home / "model", *options) == 0
    assert "Test" in capsys.readouterr().out
    for other in (["--minutes", 90], ["--tokenized"]):
        assert train(home / "corpus.csv", home / "model", *options, *other) == 1
        assert "already exists" in capsys.readouterr().err
    assert contents(home / "model") == before


def test_from_learns_new_words_and_keeps_the_old(
    trained, sample_text, tmp_path, monkeypatch, capsys
):
    shorten(monkeypatch)
    old = trained[0] / "model"
    before = contents(old)
    pairs = raw_pairs(sample_text, "train", 130, start=300)
    pairs = [
        (a.replace("boy", "king"), b.lower().replace("cậu bé", "nhà vua").capitalize())
        for a, b in pairs
    ]
    corpus = write_table(tmp_path / "new.csv", pairs)
    assert train(corpus, old / "inside", "--from", old) == 1
    assert train(corpus, tmp_path / "new", "--from", old) == 0

    assert contents(old) == before
    assert (tmp_path / "new" / "dict.vi.txt").read_bytes() == before[old / "dict.vi.txt"]
    text = Translator.load(tmp_path / "new").translate("The boy called the king.")
    assert text == "Cậu bé đã gọi nhà vua."
    first, second = (folder.load(x, every_part=True).model for x in (old, tmp_path / "new"))
    assert (first.decoder.embedding.weight - second.decoder.embedding.weight).abs().max() < 0.02
    shown = capsys.readouterr().err
    assert "development BLEU" in shown and "fairseq-train" in shown
    assert len(shown.splitlines()) < 50


def test_from_takes_a_folder_of_the_last_release(sample_text, tmp_path, monkeypatch):
    shorten(monkeypatch, updates=2)
    old = restore(tmp_path / "released") / "model"
    corpus = write_table(tmp_path / "new.csv", raw_pairs(sample_text, "train", 100))
    assert train(corpus, tmp_path / "new", "--from", old) == 0
    first, second = (folder.load(x, every_part=True) for x in (old, tmp_path / "new"))
    assert second.origin.fingerprint == first.origin.fingerprint
    shape = {name: value for name, value in first.config.items() if "dropout" not in name}
    assert shape.items() <= second.config.items()
    assert Translator.load(tmp_path / "new").translate("The boy slept.").endswith(".")


@pytest.mark.parametrize("side", ["source", "target"])
def test_trees_beside_the_corpus_teach_a_model_that_needs_none(
    sample_text, tmp_path, monkeypatch, side
):
    shorten(monkeypatch, updates=2)
    for suffix in ("en", "vi", "en.trees"):
        shutil.copy(sample_text / f"test.{suffix}", tmp_path / f"corpus.{suffix}")
    source, target = ("en", "vi") if side == "source" else ("vi", "en")
    more = (sample_text / f"valid.{target}").read_text("utf-8").splitlines()[:20]
    (tmp_path / "more").write_text("\n".join(more), encoding="utf-8")
    options = ["-s", source, "-t", target, "--tokenized", "--monolingual", tmp_path / "more"]
    assert train(tmp_path / "corpus", tmp_path / "model", *options) == 0
    record = json.loads((tmp_path / "model" / SUMMARY).read_bytes())
    assert f"--exchange-trees {side}" in record["facts"]["Command"]
    assert not folder.load(tmp_path / "model", every_part=True).reads_trees
