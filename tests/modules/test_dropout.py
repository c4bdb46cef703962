import pytest
import torch

from syntax_nmt.modules.dropout import Dropout


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.1, 0.3, 0.5])
def test_every_column_drops_at_the_rate_and_keeps_its_mean(rate, dtype):
    dropped = Dropout(rate)(torch.ones(50_000, 8, dtype=dtype)).float()
    assert ((dropped == 0).float().mean(0) - rate).abs().max() < 0.01
    assert (dropped.mean(0) - 1).abs().max() < 0.02


def test_evaluation_drops_nothing():
    assert Dropout(0.5).eval()(torch.ones(100)).all()
