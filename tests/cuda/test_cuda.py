"""On a GPU, the models compute what they compute on a CPU, and train in every precision."""

import pytest
import torch
from fairseq.utils import move_to_cuda

from syntax_nmt.search.generator import FastGenerator
from tests.commands import fairseq, translations
from tests.forests import (
    MODELS,
    dictionary,
    net_input,
    random_model,
    random_sentences,
)

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
    pytest.mark.parametrize("arch", MODELS),
]
BATCH = net_input(random_sentences([7, 1, 19, 4]))


@pytest.fixture(autouse=True)
def exact_fp32():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.mark.parametrize("aggregator", ["mean", "gcn", "pool"])
def test_logits_and_gradients_equal_the_cpus(arch, aggregator):
    results = []
    for device, batch in (("cpu", BATCH), ("cuda", move_to_cuda(BATCH))):
        model = random_model(arch, graph_aggregator=aggregator).to(device)
        logits, _ = model(**batch)
        gradients = torch.autograd.grad(logits.square().mean(), [*model.parameters()])
        results.append([tensor.cpu() for tensor in (logits, *gradients)])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)


def test_search_equals_the_cpus(arch):
    results = []
    for device, batch in (("cpu", BATCH), ("cuda", move_to_cuda(BATCH))):
        models = [random_model(arch).to(device)]
        generator = FastGenerator(models, dictionary(), beam_size=3, max_len_b=8)
        found = generator.generate(models, {"net_input": batch})
        results.append([hypotheses[0]["tokens"].tolist() for hypotheses in found])
    assert results[0] == results[1]


@pytest.mark.parametrize("precision", [["--precision", "auto"], ["--fp16"], ["--amp"]], ids=str)
def test_a_short_training_and_generation(
    arch, precision, train, sample_text, sample_data, tmp_path
):
    train(tmp_path, "--max-update", 400, "--lr", 0.004, *precision, arch=arch)
    output = fairseq("generate", sample_data, "--path", tmp_path / "checkpoint_best.pt", *precision)
    references = (sample_text / "test.vi").read_text(encoding="utf-8").splitlines()
    assert sum(a == b for a, b in zip(translations(output), references, strict=True)) > 75
