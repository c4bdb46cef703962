"""The code for GPUs, run on a CPU: it computes the same, and keeps to its inputs' device."""

from contextlib import contextmanager, nullcontext

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.simulated_gpu import simulated_gpu
from syntax_nmt.kernels.loss import cross_entropy_
from syntax_nmt.modules.forest import Forest
from syntax_nmt.search.generator import FastGenerator
from tests.forests import (
    MODELS,
    dictionary,
    net_input,
    random_model,
    random_sentences,
)

BATCH = net_input(random_sentences([7, 1, 19, 4]))
SCORED, TARGETS = torch.arange(9), torch.arange(4, 13)
VARIANTS = [
    ("fp32", {"tree_input": "phrases", "share_all_embeddings": True}),
    ("bf16", {"graph_aggregator": "pool", "graph_context": True, "graph_transforms": "prune"}),
    ("fp16", {"graph_aggregator": "gcn", "graph_transforms": "max_depth:3"}),
    ("half", {"graph_mode": "flat", "tree_input": "tags"}),
]


class NoMixing(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        tensors = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.dim()]
        assert len({x.device for x in tensors}) < 2, f"{op} mixes devices"
        return op(*args, **(kwargs or {}))


@contextmanager
def away_from_the_default_device():
    """A tensor that is made without its input's device lands on "meta", and is caught."""
    with simulated_gpu(), torch.device("meta"), NoMixing():
        yield


def gradients(model):
    model.zero_grad()
    cross_entropy_(model(**BATCH, scored=SCORED)[0], TARGETS, 0.1)[0].backward()
    return {name: weight.grad for name, weight in model.named_parameters()}


def search(model):
    generator = FastGenerator([model], dictionary(), beam_size=3, max_len_b=8)
    found = generator.generate([model], {"net_input": BATCH})
    return [[each["tokens"].tolist() for each in hypotheses] for hypotheses in found]


@pytest.mark.parametrize("arch", MODELS)
@pytest.mark.parametrize("aggregator", ["mean", "pool"])
def test_gradients_attention_and_search_equal_the_cpus(arch, aggregator):
    model, results = random_model(arch, graph_aggregator=aggregator, tree_input="phrases"), []
    model.decoder.vocabulary.bias.data[dictionary().eos()] = 1  # so that some sentences end early
    for place in (nullcontext, simulated_gpu):
        with place():
            results.append((gradients(model), model(**BATCH)[1], search(model)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("arch", MODELS)
@pytest.mark.parametrize(("precision", "options"), VARIANTS, ids=[name for name, _ in VARIANTS])
def test_every_precision_trains_and_searches_on_its_own_device(arch, precision, options):
    model = random_model(arch, **options)
    exact, weights = gradients(model), list(model.parameters())
    model.half() if precision == "half" else model.set_precision(precision)
    with away_from_the_default_device():
        found = gradients(model)
        assert all(search(model))
        model.cfg.word_dropout = 0.1
        assert all(each.isfinite().all() for each in gradients(model.train()).values())
    assert all(a is b for a, b in zip(weights, model.parameters(), strict=True))
    assert all(each.grad.dtype == each.dtype for each in weights)
    found, exact = (torch.cat([x.flatten().float() for x in g.values()]) for g in (found, exact))
    assert (found - exact).norm() < 0.2 * exact.norm()


def test_a_tensor_on_the_wrong_device_is_caught(monkeypatch):
    monkeypatch.setattr(Forest, "indices", property(lambda forest: torch.arange(len(forest))))
    model = random_model("syntax_lstm")
    with pytest.raises(AssertionError, match="mixes devices"), away_from_the_default_device():
        gradients(model)
