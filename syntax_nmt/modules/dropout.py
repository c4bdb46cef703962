"""Dropout, as a module that fairseq's --retain-dropout can reach."""

from torch import Tensor, nn

from syntax_nmt.kernels.dropout import dropout


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.in_evaluation = False  # fairseq's --retain-dropout

    @property
    def active_rate(self) -> float:
        return self.rate if self.training or self.in_evaluation else 0.0

    def forward(self, inputs: Tensor) -> Tensor:
        return dropout(inputs, self.rate) if self.active_rate else inputs

    def extra_repr(self) -> str:
        return f"rate={self.rate}"
