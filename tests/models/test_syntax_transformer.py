from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
from fairseq.models.transformer import TransformerModel

from syntax_nmt.errors import InputError
from tests.forests import dictionary, net_input, random_model, random_sentences, sizes

PRE_NORM = {"encoder_normalize_before": True, "decoder_normalize_before": True}


@pytest.mark.parametrize(
    "options", [{}, PRE_NORM | {"share_all_embeddings": True, "activation_fn": "gelu"}], ids=str
)
def test_from_stock_weights_it_computes_what_stock_does_and_can_learn_the_graph(options):
    task = SimpleNamespace(source_dictionary=dictionary(), target_dictionary=dictionary())
    flags = Namespace(**sizes("syntax_transformer", 16), **options)
    stock = TransformerModel.build_model(flags, task).eval()
    ours = random_model("syntax_transformer", **options)
    ours.check_stock_options(flags)
    ours.load_state_dict(stock.state_dict())

    batch = net_input(random_sentences([7, 1, 12]))
    logits, _ = ours(**batch)
    del batch["graph"]
    real = batch["prev_output_tokens"] != 1
    torch.testing.assert_close(logits[real], stock(**batch)[0][real], atol=1e-5, rtol=1e-4)
    logits.square().sum().backward()
    assert ours.decoder.layers[0].attentions[1].output.weight.grad.any()


@pytest.mark.parametrize("option", [{"encoder_attention_heads": 4}, {"no_scale_embedding": True}])
def test_stock_options_that_would_change_the_meaning_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option)).replace("_", "-")):
        random_model("syntax_transformer").check_stock_options(Namespace(**option))
