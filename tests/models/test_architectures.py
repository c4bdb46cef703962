import random

import pytest
import torch

from syntax_nmt.errors import InputError
from syntax_nmt.trees.graph import Graph
from tests.forests import (
    MODELS,
    UNK,
    net_input,
    random_graph,
    random_model,
    random_sentences,
)

pytestmark = pytest.mark.parametrize("arch", MODELS)
SENTENCES = random_sentences([7, 1, 19, 0, 4])
VARIANTS = [{"graph_aggregator": name} for name in ("mean", "gcn", "pool")]
VARIANTS += [{"graph_mode": "flat"}, {"graph_mode": "none"}, {"graph_transforms": "max_depth:1"}]
VARIANTS += [{"graph_context": True, "graph_transforms": "prune"}]
INPUT_ONLY = {"tree_input": "phrases", "no_graph_attention": True}
VARIANTS += [INPUT_ONLY, {"tree_input": "tags"}]


def close(left, right):
    torch.testing.assert_close(left, right, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("options", VARIANTS, ids=str)
@pytest.mark.parametrize("left_pad", [True, False])
@torch.no_grad()
def test_results_depend_on_neither_company_nor_padding_side(arch, options, left_pad):
    model, batch = random_model(arch, **options), net_input(SENTENCES, left_pad)
    logits, extra = model(**batch)
    for row, sentence in enumerate(SENTENCES):
        alone, alone_extra = model(**net_input([sentence]))
        steps, real = alone.size(1), batch["src_tokens"][row] != 1
        close(logits[row, :steps], alone[0])
        close(extra["attn"][0][row, :steps, real], alone_extra["attn"][0][0])


@pytest.mark.parametrize("mode", ["syntax", "none"])
@torch.no_grad()
def test_incremental_decoding_equals_the_full_pass(arch, mode):
    model, batch = random_model(arch, graph_mode=mode), net_input(SENTENCES)
    full, _ = model(**batch)
    tokens, encoded, state = (
        batch["prev_output_tokens"],
        model.encoder.forward_torchscript(batch),
        {},
    )
    for step in range(tokens.size(1)):
        close(model.decoder(tokens[:, : step + 1], encoded, state)[0][:, 0], full[:, step])
        order = torch.randperm(len(tokens))
        tokens, full = tokens[order], full[order]
        encoded = model.encoder.reorder_encoder_out(encoded, order)
        model.decoder.reorder_incremental_state_scripting(state, order)


@pytest.mark.parametrize("mode", ["syntax", "flat", "none"])
@pytest.mark.parametrize("options", [{}, INPUT_ONLY], ids=str)
@torch.no_grad()
def test_only_the_syntax_mode_sees_the_tree(arch, mode, options):
    model = random_model(arch, graph_mode=mode, **options)
    assert model.reads_trees == (mode == "syntax")
    source, graph, target = SENTENCES[0]
    first, second = (
        model(**net_input([(source, tree, target)]))[0]
        for tree in (graph, random_graph(random.Random(5), 7))
    )
    assert torch.equal(first, second) == (mode != "syntax")


@torch.no_grad()
def test_flat_is_the_syntax_model_on_flat_trees(arch):
    flat = random_model(arch, graph_mode="flat", tree_input="phrases")
    syntax = random_model(arch, seed=1, tree_input="phrases")
    syntax.load_state_dict(flat.state_dict())
    flattened = [(source, Graph.flat(len(source) - 1), target) for source, _, target in SENTENCES]
    close(flat(**net_input(SENTENCES))[0], syntax(**net_input(flattened))[0])


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("mode", ["syntax", "none"])
def test_every_weight_gets_a_gradient(arch, mode, precision):
    model = random_model(arch, graph_mode=mode, graph_context=True, tree_input="phrases").train()
    model.set_precision(precision)
    model(**net_input(SENTENCES))[0].float().square().mean().backward()
    for name, weight in model.named_parameters():
        assert weight.grad is not None and weight.grad.isfinite().all(), name
        assert weight.grad.any() or name.endswith("key.bias"), name  # a softmax ignores a shift


def test_the_gradient_predicts_the_change_in_the_loss(arch):
    model, batch = random_model(arch, graph_aggregator="mean").double(), net_input(SENTENCES)
    weights = list(model.parameters())
    directions = [torch.randn_like(weight) * (weight != 0) for weight in weights]

    def loss_after(distance):
        for weight, direction in zip(weights, directions, strict=True):
            weight.data += distance * direction
        return model(**batch)[0].square().mean()

    gradients = torch.autograd.grad(loss_after(0), weights)
    slope = sum((g * d).sum() for g, d in zip(gradients, directions, strict=True))
    assert (loss_after(1e-5) - loss_after(-2e-5)).item() / 2e-5 == pytest.approx(
        slope.item(), rel=0.01
    )


def test_a_missing_graph_is_an_error(arch):
    with pytest.raises(InputError, match="--task syntax_translation"):
        random_model(arch)(**net_input(SENTENCES) | {"graph": None})


@torch.no_grad()
def test_word_dropout_hides_words_from_every_part_and_only_in_training(arch):
    model, batch = random_model(arch, word_dropout=1.0, dropout=0.0), net_input(SENTENCES)
    sides = ("src_tokens", "prev_output_tokens")
    unknown, _ = model(**batch | {side: batch[side].clamp(max=UNK) for side in sides})
    assert not torch.allclose(model(**batch)[0], unknown)
    model.training = True  # and not its layers, which have other dropouts
    close(model(**batch)[0], unknown)
