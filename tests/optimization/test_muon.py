import pytest
import torch

from syntax_nmt.optimization import muon


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="torch before 2.9")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_steps_and_the_state_are_those_of_torchs_muon(dtype, monkeypatch):
    monkeypatch.setattr(muon, "compute_dtype", lambda *_: dtype)
    start = [torch.randn(shape) for shape in [(8, 24), (24, 8), (8, 24), (4, 12)]]
    ours, theirs = ([weight.clone() for weight in start] for _ in range(2))
    one = muon.MatrixOptimizer(ours, 0.1, 0.2)
    other = torch.optim.Muon(theirs, 0.1, 0.2, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for mine, twin in zip(ours, theirs, strict=True):
            mine.grad = twin.grad = torch.randn_like(mine)
        one.step()
        other.step()
    for first, mine, twin in zip(start, ours, theirs, strict=True):
        assert (mine - twin).norm() < 0.05 * (twin - first).norm()
    torch.testing.assert_close(one.state_dict()["state"], other.state_dict()["state"])
