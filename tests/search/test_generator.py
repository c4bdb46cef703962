import pytest
import torch
from fairseq.search import DiverseSiblingsSearch
from fairseq.sequence_generator import SequenceGenerator

from syntax_nmt.search.generator import AligningGenerator, FastGenerator
from tests.forests import (
    ARCHITECTURES,
    EOS,
    MODELS,
    dictionary,
    net_input,
    random_model,
    random_sentences,
)

SAMPLE = {"net_input": net_input(random_sentences([9, 1, 4, 1, 12, 2, 6, 3]))}


def talkative_model(arch, seed=0, eos_bias=1.0, **options):
    """A random model whose hypotheses end at many different lengths."""
    model = random_model(arch, seed, **options)
    model.decoder.vocabulary.weight.data *= 2
    model.decoder.vocabulary.bias.data[EOS] = eos_bias
    return model


def assert_same_as_stock(models, generate=None, **options):
    options = {"beam_size": 5, "max_len_b": 12} | options
    ours, stock = (
        kind(models, dictionary(), **options).generate(models, SAMPLE, **generate or {})
        for kind in (FastGenerator, SequenceGenerator)
    )
    for found, expected in zip(ours, stock, strict=True):
        assert [h["tokens"].tolist() for h in found] == [h["tokens"].tolist() for h in expected]
        for key in ("score", "positional_scores"):
            torch.testing.assert_close(
                [h[key] for h in found], [h[key] for h in expected], atol=1e-4, rtol=1e-4
            )
    return ours


@pytest.mark.parametrize("arch", MODELS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"beam_size": 1},
        {"beam_size": 12},
        {"len_penalty": 0.5},
        {"len_penalty": 2.0, "min_len": 4},
        {"normalize_scores": False, "unk_penalty": -2.0},
        {"temperature": 0.6, "max_len_a": 0.5, "max_len_b": 1},
    ],
    ids=str,
)
def test_the_nbest_lists_equal_fairseqs(arch, options):
    found = assert_same_as_stock([talkative_model(arch)], **options)
    assert found[0][0]["attention"].numel() == 0  # so this was our search


def test_sentences_that_end_at_different_steps_equal_fairseqs():
    found = assert_same_as_stock([talkative_model("syntax_lightconv", eos_bias=4)], max_len_b=40)
    assert len({max(len(h["tokens"]) for h in hypotheses) for hypotheses in found}) > 2


def test_an_ensemble_of_all_architectures_and_modes_equals_fairseqs():
    modes = ["syntax", "none", "flat", "syntax"]
    pairs = zip(ARCHITECTURES, modes, strict=True)
    assert_same_as_stock([talkative_model(arch, graph_mode=mode) for arch, mode in pairs])


def test_other_options_go_to_fairseq():
    models = [talkative_model("syntax_lightconv")]
    assert_same_as_stock(models, no_repeat_ngram_size=2)
    assert_same_as_stock(models, search_strategy=DiverseSiblingsSearch(dictionary(), 0.5))
    assert_same_as_stock(models, generate={"prefix_tokens": torch.full((8, 2), 7)})


@pytest.mark.parametrize("kind", [FastGenerator, AligningGenerator])
def test_the_default_limit_follows_a_long_source(kind):
    models = [talkative_model("syntax_lstm", eos_bias=-99)]
    sample = {"net_input": net_input(random_sentences([99, 3]))}
    long, short = kind(models, dictionary(), beam_size=1).generate(models, sample)
    assert len(long[0]["tokens"]) == 301
    assert len(short[0]["tokens"]) >= 201


def test_self_attention_equals_fairseqs_when_its_past_outgrows_its_room():
    model = talkative_model("syntax_transformer", eos_bias=2)
    found = assert_same_as_stock([model], beam_size=2, min_len=35, max_len_b=70)
    assert len({len(hypotheses[0]["tokens"]) for hypotheses in found}) > 1


@pytest.mark.parametrize("kind", [FastGenerator, AligningGenerator])
def test_a_blank_source_has_a_blank_translation(kind):
    models = [talkative_model("syntax_lstm")]
    sample = {"net_input": net_input(random_sentences([3, 0]))}
    words, blank = kind(models, dictionary(), beam_size=2, max_len_b=5).generate(models, sample)
    assert len(words[0]["tokens"]) > 1
    assert blank[0]["tokens"].tolist() == [EOS]
