import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss

from syntax_nmt.kernels.loss import cross_entropy_


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("spread", [1, 100])
def test_loss_and_gradient_equal_fairseqs(smoothing, spread):
    logits = (spread * torch.randn(70, 5000)).requires_grad_()
    targets = torch.randint(5000, (70,))
    ours = cross_entropy_(logits.clone(), targets, smoothing)
    stock = label_smoothed_nll_loss(logits.log_softmax(1), targets, smoothing)
    torch.testing.assert_close(ours, stock)
    gradients = [torch.autograd.grad(3 * loss, logits) for loss, _ in (ours, stock)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)
