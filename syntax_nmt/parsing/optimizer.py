"""The updates of a parser's weights: Adam on fp32 master copies, with warm-up and linear decay."""

import torch
from benepar.parse_chart import ChartParser
from torch import Tensor

from syntax_nmt.parsing.network import narrow_weights

WARMUP = 0.06  # share of all steps
NEW_LAYERS_LEARNING_RATE = 1e-3
SMALLEST_SIZE = 0.01  # so that a weight that starts at zero can move
MAX_GRADIENT_NORM = 1.0


class Optimizer:
    """Narrows the model's weights to `dtype` and keeps the exact ones.

    A pretrained tensor's learning rate is in proportion to its root mean square, as in Adafactor:
    T5's weights are ten times the size of BERT's, so no absolute rate suits both.
    """

    def __init__(
        self, model: ChartParser, learning_rate: float, steps: int, dtype: torch.dtype
    ) -> None:
        self._weights = {
            name: weight for name, weight in model.named_parameters() if weight.requires_grad
        }
        self.masters = {name: weight.detach() for name, weight in self._weights.items()}
        narrow_weights(model, dtype)
        groups = []
        for name, master in self.masters.items():
            # Gradients keep their memory: asking the system for it anew is slow.
            self._weights[name].grad = torch.zeros_like(self._weights[name])
            master.grad = torch.zeros_like(master)
            rate = NEW_LAYERS_LEARNING_RATE
            if name.startswith("pretrained_model."):
                rate = learning_rate * max(master.square().mean().sqrt().item(), SMALLEST_SIZE)
            groups.append({"params": [master], "lr": rate})
        self._adam = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)
        warmup = max(1, round(WARMUP * steps))
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._adam, lambda step: min((step + 1) / warmup, (steps - step) / (steps - warmup + 1))
        )

    def step(self, loss: Tensor) -> None:
        """One update that lowers this loss."""
        loss.backward()
        with torch.no_grad():
            for name, weight in self._weights.items():
                self.masters[name].grad.copy_(weight.grad)
                weight.grad.zero_()
            torch.nn.utils.clip_grad_norm_(self.masters.values(), MAX_GRADIENT_NORM)
            self._adam.step()
            self._schedule.step()
            for name, weight in self._weights.items():
                weight.copy_(self.masters[name])
