"""Fitting the weights that choose among a network's and a grammar's candidates.

They maximise the BLEU of the expected counts (Smith and Eisner 2006), which is smooth, and so
steadier on a few hundred lines than BLEU itself. `features` has [candidates, FEATURES] for each
sentence, and `counts` is [sentences, most candidates, sacrebleu's 10 counts].
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from syntax_nmt.inference.combined import FEATURES

_FOLDS = 4
_SHRINKAGE = 0.1  # over the number of sentences


def fit_weights(features: Sequence[np.ndarray], counts: np.ndarray) -> dict[str, float]:
    centred = [torch.from_numpy(own - own.mean(0)) for own in features]
    spread = torch.cat(centred).std(0).clamp(min=1e-3)
    table = pad_sequence(centred, batch_first=True) / spread
    absent = torch.arange(table.size(1)) >= torch.tensor([len(own) for own in features])[:, None]
    statistics = torch.from_numpy(counts[:, : table.size(1)])
    weights = torch.zeros(len(FEATURES), dtype=table.dtype, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        chances = (table @ weights).masked_fill(absent, -torch.inf).softmax(1)
        totals = torch.einsum("sc,sck->k", chances, statistics) + 1
        brevity = (1 - totals[1] / totals[0]).clamp(max=0)
        log_bleu = (totals[2:6] / totals[6:]).log().mean() + brevity
        value = _SHRINKAGE / len(table) * weights.square().sum() - log_bleu
        value.backward()
        return value

    optimizer.step(loss)
    return dict(zip(FEATURES, (weights.detach() / spread).tolist(), strict=True))


def choices_unseen(features: Sequence[np.ndarray], counts: np.ndarray) -> list[int]:
    """For each sentence, the candidate that wins under weights fitted on other sentences."""
    fitted = []
    for fold in range(_FOLDS):
        rest = [at for at in range(len(features)) if at % _FOLDS != fold]
        fitted.append(list(fit_weights([features[at] for at in rest], counts[rest]).values()))
    return [int((own @ fitted[at % _FOLDS]).argmax()) for at, own in enumerate(features)]
