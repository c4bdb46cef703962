import sys

import pytest
import torch

from syntax_nmt.kernels import segments
from syntax_nmt.modules.groups import Groups


@pytest.mark.parametrize("with_scatter", [False, True])
@pytest.mark.parametrize("reduction", ["sum", "mean", "max"])
def test_reductions_and_their_gradients_equal_a_loop(reduction, with_scatter, monkeypatch):
    states = torch.randn(9, 16)
    if with_scatter:
        pytest.importorskip("torch_scatter")
        monkeypatch.setattr(segments, "SCATTER_DEVICES", {"cpu"})
    else:
        states = states.round()  # ties, among which the gradient is shared
    states.requires_grad_()
    sets = [torch.randperm(9)[:size] for size in (3, 1, 9, 2)]
    owners = torch.cat([torch.full_like(members, owner) for owner, members in enumerate(sets)])
    order = torch.randperm(len(owners))

    fast = Groups.from_pairs(owners[order], torch.cat(sets)[order], 4).reduce(states, reduction)
    function = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax}[reduction]
    slow = torch.stack([function(states[members], 0) for members in sets])
    torch.testing.assert_close(fast, slow)
    direction = torch.randn_like(fast)
    torch.testing.assert_close(*(torch.autograd.grad(x, states, direction) for x in (fast, slow)))


def test_a_torch_scatter_built_for_another_torch_is_passed_over(tmp_path, monkeypatch, caplog):
    (tmp_path / "torch_scatter.py").write_text("raise OSError('undefined symbol: _ZN5torch')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torch_scatter", raising=False)
    monkeypatch.setattr(segments, "_segment_csr", segments._segment_csr.__wrapped__)
    pair = Groups.from_pairs(torch.tensor([0, 0]), torch.tensor([0, 1]), 1)
    assert pair.reduce(torch.eye(2), "sum").tolist() == [[1, 1]] and not caplog.text
    monkeypatch.setattr(segments, "SCATTER_DEVICES", {"cpu"})
    assert pair.reduce(torch.eye(2), "sum").tolist() == [[1, 1]]
    assert "undefined symbol" in caplog.text
