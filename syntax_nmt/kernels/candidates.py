"""The best continuations of a beam, out of all the words for all its hypotheses."""

import torch
import torch.nn.functional as F
from torch import Tensor

GROUP = 32


def top_candidates(log_probs: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The best `count` continuations of each sentence: scores, and beam * vocabulary + token.

    log_probs is [sentences, beams, vocabulary] and scores [sentences, beams]. The best `count`
    tokens lie in the `count` groups with the best maxima, which on a CPU cost far less than topk.
    """
    sentences, beams, vocabulary = log_probs.shape
    count = min(count, beams * vocabulary - 1)
    if not log_probs.is_cpu:
        best, places = (log_probs + scores[:, :, None]).flatten(1).topk(count)
        return best, places
    if vocabulary % GROUP:
        log_probs = F.pad(log_probs, (0, -vocabulary % GROUP), value=-torch.inf)
    grouped = log_probs.view(sentences, beams, GROUP, -1)
    groups = grouped.size(3)
    maxima = (grouped.amax(2) + scores[:, :, None]).flatten(1)
    chosen = maxima.topk(min(count, beams * groups), sorted=False).indices
    beam, group = chosen // groups, chosen % groups
    rows = torch.arange(sentences, device=scores.device)[:, None]
    members = (grouped[rows, beam, :, group] + scores[rows, beam, None]).flatten(1)
    best, places = members.topk(count)
    which = places // GROUP
    tokens = places % GROUP * groups + group.gather(1, which)
    return best, beam.gather(1, which) * vocabulary + tokens.clamp(max=vocabulary - 1)
