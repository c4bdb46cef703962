import pytest
import torch
from fairseq.modules.lightweight_convolution import LightweightConv1dTBC

from syntax_nmt.modules.convolution import LightweightConvolution


@pytest.mark.parametrize("size", [1, 3, 4, 15])
@pytest.mark.parametrize("steps", [1, 6])
def test_it_equals_fairseqs_lightweight_convolution(size, steps):
    ours = LightweightConvolution(size, heads=2, dropout=0.0)
    stock = LightweightConv1dTBC(8, size, padding_l=size - 1, num_heads=2, weight_softmax=True)
    stock.weight.data = ours.weight.data[:, None]
    inputs = torch.randn(3, steps + size - 1, 8)
    expected = stock(inputs.transpose(0, 1).contiguous()).transpose(0, 1)[:, size - 1 :]
    torch.testing.assert_close(ours(inputs), expected)
