import copy
import pickle

import pytest
import torch
import torch.nn.functional as F

from syntax_nmt.kernels.precision import compute_dtype
from syntax_nmt.modules.linear import Linear, fixed_weights


def test_a_recurrence_gets_the_gradients_of_plain_autograd():
    layer = Linear(6, 6)
    start = torch.randn(4, 6, requires_grad=True)
    gradients = []
    for step in (layer.bind(torch.float32), lambda x: F.linear(x, layer.weight, layer.bias)):
        states = start
        for _ in range(5):
            states = step(states).tanh()
        gradients.append(torch.autograd.grad(states.sum(), [start, *layer.parameters()]))
    torch.testing.assert_close(*gradients)


def test_bf16_inputs_leave_the_weights_and_their_gradients_in_fp32():
    layer, inputs = Linear(8, 3), torch.randn(2, 5, 8)
    outputs = layer(inputs.bfloat16())
    outputs.sum().backward()
    assert outputs.dtype == torch.bfloat16
    torch.testing.assert_close(outputs.float(), layer(inputs), atol=0.05, rtol=0.05)
    torch.testing.assert_close(layer.weight.grad[0], inputs.sum((0, 1)), atol=0.05, rtol=0.05)


def test_a_pass_that_skips_the_weight_leaves_nothing_behind():
    layer, inputs = Linear(6, 6), torch.randn(4, 6, requires_grad=True)
    gradients = []
    for step in (layer.bind(torch.float32), lambda x: F.linear(x, layer.weight, layer.bias)):
        first = step(inputs).tanh()
        torch.autograd.grad(step(first).sum(), inputs, retain_graph=True)
        gradients.append(torch.autograd.grad(first.sum(), list(layer.parameters())))
    torch.testing.assert_close(*gradients)


@torch.no_grad()
def test_the_kept_weight_is_never_stale():
    layer, inputs = Linear(8, 3).eval(), torch.randn(2, 8)

    def check():
        torch.testing.assert_close(layer(inputs), F.linear(inputs, layer.weight, layer.bias))

    check()
    layer.weight.data.mul_(2)  # as fairseq's optimizers do, unseen by torch's version counter
    check()
    with fixed_weights(layer):
        assert layer.bind(torch.float32) is layer.bind(torch.float32)
        layer.bias.add_(1)
        check()
        layer.load_state_dict(Linear(8, 3).state_dict())
        check()
    layer.weight.data.mul_(2)
    check()


@torch.no_grad()
def test_a_layer_that_keeps_its_weight_can_be_copied_and_pickled():
    layer, inputs = Linear(8, 3).eval(), torch.randn(2, 8)
    layer.fix()
    outputs = layer(inputs)
    for twin in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert torch.equal(twin(inputs), outputs)


@pytest.mark.parametrize("precision", ["auto", "fp32"])
@torch.no_grad()
def test_int8_is_close_and_rows_do_not_depend_on_their_batch(precision):
    layer, inputs = Linear(64, 512).eval(), torch.randn(4, 64) * torch.tensor([[1e-3, 1, 1e3, 0]]).T
    exact = layer(inputs)
    layer.int8, inputs = True, inputs.to(compute_dtype(precision, inputs.device))
    rounded = layer(inputs)
    assert ((rounded - exact).norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()
    assert not torch.equal(rounded.float(), exact)
    assert torch.equal(rounded[:1], layer(inputs[:1]))


@pytest.mark.parametrize("fixed", [False, True])
def test_maps_side_by_side_equal_each_alone(fixed):
    layers, inputs = [Linear(6, size).eval() for size in (3, 5, 2)], torch.randn(2, 4, 6)
    layers[0].fix(fixed)
    with torch.no_grad():
        for _ in range(2):
            apart = torch.cat([F.linear(inputs, each.weight, each.bias) for each in layers], 2)
            torch.testing.assert_close(layers[0](inputs, *layers[1:]), apart)
            layers[2].bias.add_(1)
