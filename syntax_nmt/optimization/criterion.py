"""A faster twin of fairseq's cross-entropy, which the task swaps in by itself."""

from typing import Any

from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from torch import Tensor

from syntax_nmt.kernels.loss import cross_entropy_


class FusedCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    """Computes no logits for padding, and passes over the others once."""

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        if not reduce:
            return super().forward(model, sample, reduce)
        targets = sample["target"].flatten()
        scored = targets.ne(self.padding_idx).nonzero()[:, 0]
        logits, _ = model(**sample["net_input"], scored=scored)
        loss, nll_loss = cross_entropy_(logits, targets[scored], self.eps)
        sentences = len(sample["target"])
        sample_size = sentences if self.sentence_avg else sample["ntokens"]
        log = {
            "loss": loss.detach(),
            "nll_loss": nll_loss,
            "ntokens": sample["ntokens"],
            "nsentences": sentences,
            "sample_size": sample_size,
        }
        return loss, sample_size, log
