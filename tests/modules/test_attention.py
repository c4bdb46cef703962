import pytest
import torch

from syntax_nmt.modules.attention import AdditiveAttention, MultiheadAttention, padding_mask

LENGTHS = [5, 1, 3]
PADDING = torch.arange(5) >= torch.tensor(LENGTHS)[:, None]


def affine(layer, vector):
    return layer.weight @ vector + (0 if layer.bias is None else layer.bias)


def assert_same_values_and_gradients(fast, slow, inputs):
    torch.testing.assert_close(fast, slow)
    direction = torch.randn_like(fast)
    gradients = [torch.autograd.grad(each, inputs, direction) for each in (fast, slow)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("beams", [1, 2])
def test_additive_attention_follows_equations_11_to_13(beams):
    attention = AdditiveAttention(4, 6, 8)
    items = torch.randn(3, 5, 6, requires_grad=True)
    steps = torch.randn(3, 3 * beams, 4, requires_grad=True)
    attend = attention.bind(attention.remember(items, padding_mask(PADDING, items)))
    fast = torch.cat([attend(states)[0] for states in steps])

    slow = []
    for states in steps:
        for row, state in enumerate(states):
            own = items[row // beams, : LENGTHS[row // beams]]
            query = affine(attention.query, state)
            scores = [attention.vector @ (query + affine(attention.key, h)).tanh() for h in own]
            slow.append(torch.stack(scores).softmax(0) @ own)
    inputs = [items, steps, *attention.parameters()]
    assert_same_values_and_gradients(fast, torch.stack(slow), inputs)


@pytest.mark.parametrize("beams", [1, 2])
def test_multihead_attention_follows_its_equation(beams):
    attention = MultiheadAttention(4, 6, 8, heads=2, dropout=0.0)
    items = torch.randn(3, 5, 6, requires_grad=True)
    states = torch.randn(3 * beams, 2, 4, requires_grad=True)
    other = MultiheadAttention(4, 6, 8, heads=2, dropout=0.0)
    _, memory = other.remember(items, padding_mask(PADDING, items), attention)
    fast, _ = attention(states, memory)

    slow = []
    for row, steps in enumerate(states):
        own = items[row // beams, : LENGTHS[row // beams]]
        keys = torch.stack([affine(attention.key, h) for h in own])
        values = torch.stack([affine(attention.value, h) for h in own])
        for state in steps:
            query = affine(attention.query, state)
            for head in (slice(0, 4), slice(4, 8)):
                slow.append((keys[:, head] @ query[head] / 2).softmax(0) @ values[:, head])
    inputs = [items, states, attention.query.weight, attention.value.bias]
    assert_same_values_and_gradients(fast, torch.cat(slow).view_as(fast), inputs)
