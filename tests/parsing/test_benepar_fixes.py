import json

import pytest
import torch

from syntax_nmt.parsing import benepar_fixes, folder, network, store
from syntax_nmt.parsing.benepar_fixes import PLACEHOLDER, encode


@pytest.fixture(scope="module")
def bert(tiny_parser):
    return folder.load(tiny_parser)[0]


@pytest.fixture(scope="module")
def t5(t5_parser):
    return folder.load(t5_parser)[0]


def test_start_and_stop_are_where_transformers_4_put_them(bert, t5):
    # [CLS] a b [SEP]
    assert encode(bert, ["a", "b"], "en")["words_from_tokens"] == [0, 1, 2, 3]
    # T5's decoder reads <pad> ▁the ▁ b </s>
    assert encode(t5, ["the", "b"], "en")["words_from_tokens"] == [0, 1, 3, 4]


def test_old_position_ids_are_dropped_and_nothing_else(bert):
    weights = bert.state_dict()
    old = weights | {"pretrained_model.embeddings.position_ids": torch.arange(512)[None]}
    benepar_fixes.load_weights(bert, old)
    with pytest.raises(RuntimeError, match="stray"):
        benepar_fixes.load_weights(bert, weights | {"stray": torch.zeros(1)})


@pytest.mark.parametrize("word", ["\u200b", "\ufffd", "", " "])
def test_a_word_that_the_tokenizer_deletes(bert, word):
    assert encode(bert, ["a", word], "en") == encode(bert, ["a", PLACEHOLDER], "en")


def test_too_many_subwords_are_no_error(bert):
    assert encode(bert, ["a"] * 510, "en")
    assert encode(bert, ["a"] * 511, "en") is None
    assert encode(bert, ["xyz"] * 200, "en") is None


def test_text_that_spells_a_special_symbol_is_text(bert):
    ids = encode(bert, ["a", "[SEP]", "b"], "en")["input_ids"]
    assert ids.count(bert.retokenizer.tokenizer.sep_token_id) == 1


def test_penn_quotes_are_read_as_quotes(bert):
    assert encode(bert, ["``", "a", "''"], "en") == encode(bert, ['"', "a", '"'], "en")


@pytest.mark.parametrize(("kind", "room"), [("bert", 38), ("roberta", 37)])
def test_an_encoder_whose_tokenizer_states_no_limit(tiny_parser, tmp_path, kind, room):
    store.copy_parser(tiny_parser, tmp_path)
    changes = {
        "config.json": {"max_position_embeddings": 40, "model_type": kind},
        "tokenizer_config.json": {"model_max_length": None},
    }
    for name, entries in changes.items():
        (tmp_path / name).write_text(
            json.dumps(json.loads((tmp_path / name).read_bytes()) | entries)
        )
    settings = json.loads((tmp_path / "config.json").read_bytes())["benepar"]
    model = benepar_fixes.build_model(settings, str(tmp_path))
    assert encode(model, ["a"] * (room + 1), "en") is None
    scores = network.score(model, [encode(model, ["a"] * room, "en")], torch.float32)
    assert len(scores.tags) == room
