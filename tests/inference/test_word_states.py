"""Word states, from `add-states` through training to every way of translating."""

import shutil

import numpy as np
import pytest
import torch

from syntax_nmt import Translator
from syntax_nmt.cli import main
from syntax_nmt.data.state_file import map_states
from syntax_nmt.parsing import network
from syntax_nmt.parsing.encoder import PlainEncoder
from syntax_nmt.parsing.parser import Parser
from tests.commands import CommandFailed, fairseq, records
from tests.tiny_parser import write_bert

FP32 = ["--precision", "fp32"]


def run(*arguments):
    assert main([*map(str, arguments)]) == 0


def test_a_words_state_is_the_mean_of_its_subwords_whatever_its_company(tmp_path):
    from transformers import AutoModel, AutoTokenizer

    folder = write_bert(tmp_path / "bert", ["the", "cat"])
    encoder = PlainEncoder(str(folder), "en", "cpu", "fp32")
    words = encoder.words("the dog, 東京cat", tokenized=False)
    assert words == ["the", "dog", ",", "東", "京", "cat"]
    given = AutoTokenizer.from_pretrained(folder)(words, is_split_into_words=True)
    with torch.no_grad():
        hidden = AutoModel.from_pretrained(folder)(torch.tensor([given.input_ids]))[0][0]
    expected = [hidden[[word == n for word in given.word_ids()]].mean(0) for n in range(6)]
    found, overlong = encoder.states([words, ["cat"] * 700])
    np.testing.assert_allclose(found, torch.stack(expected), atol=1e-4)
    assert overlong.shape == (700, 48)


def test_parsing_gives_the_states_that_the_encoder_alone_gives(tiny_parser):
    parser = Parser.load(tiny_parser, precision="fp32")
    sentences = [["The", "boy", "saw", "Zbigniew", "."], [], ["Yes"]]
    trees, states = parser.parse_with_states(sentences)
    assert trees == parser.parse(sentences)
    for one, other in zip(states, parser.states(sentences), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


@pytest.mark.parametrize("kind", ["parser", "encoder"])
def test_stored_and_fresh_states_give_the_same_translations(
    kind, sample_text, tiny_parser, train, tmp_path, monkeypatch
):
    for language in ("en", "vi"):
        first = (sample_text / f"valid.{language}").read_text().splitlines()[:20]
        (tmp_path / f"text.{language}").write_text("\n".join(first).replace(" .", "."))
    lines = (tmp_path / "text.en").read_text().splitlines()
    data, text, bert = tmp_path / "data", tmp_path / "text", write_bert(tmp_path / "bert", ["boy"])
    trees = ["--parser", tiny_parser, *FP32] if kind == "parser" else ["--no-trees"]
    splits = ["--trainpref", text, "--validpref", text, "--testpref", text]
    run("preprocess", "-s", "en", "-t", "vi", *splits, "--destdir", data, *trees)
    run("add-states", data, *FP32, *([] if kind == "parser" else ["--encoder", bert]))
    assert len(map_states(data / "train.en-vi.en").table) == sum(len(x.split()) + 1 for x in lines)

    options = ["--word-states", "--subtree-exchange", 0.7, "--bpe-dropout", 0.1, "--max-update", 20]
    options += ["--graph-mode", "syntax" if kind == "parser" else "none", "--save-interval", 20]
    train(tmp_path, *options, *FP32, "--disable-validation", arch="syntax_stacked_lstm", data=data)
    search = [data, "--path", tmp_path / "checkpoint_last.pt", "--beam", 1, *FP32]
    stored = records(fairseq("generate", *search), "D")
    typed = records(fairseq("interactive", *search, stdin="\n".join([*lines[:3], "", ""])), "D")
    assert [text for _, text in typed] == [text for _, text in stored[:3]] + [""]
    run("export", data, "--path", tmp_path / "checkpoint_last.pt", "-o", tmp_path / "model")

    if kind == "parser":
        monkeypatch.delattr(network, "encode_subwords")  # so there is no second pass
    else:
        shutil.rmtree(bert)
        run("add-states", data, "--parser", tiny_parser)
        with pytest.raises(CommandFailed, match="lacks the word states that this model learnt"):
            fairseq("generate", *search)
    translator = Translator.load(tmp_path / "model", beam=1, precision="fp32", protect=False)
    fresh = [ranked[0] for ranked in translator.nbest(lines, 1)]
    expected = [float(score) * np.log(2) for score, _ in stored]
    assert [each.score for each in fresh] == pytest.approx(expected, abs=1e-3)
    guarded = Translator.load(tmp_path / "model", beam=1)
    (sentence,) = guarded.nbest("The boy saw 48213 <b>boats</b>.", 1)[0].sentences
    assert "48213" in sentence.text and len(sentence.states.rows) == len(sentence.source)
    assert guarded.attention(sentence).source.shape[1] == len(sentence.source) + 1
