"""A network's opinion of translations that it did not write."""

from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from syntax_nmt.data.source import Source
from syntax_nmt.inference.engine import NeuralEngine
from syntax_nmt.models.base import SyntaxModel
from syntax_nmt.modules.records import select_rows

_SUBWORDS_AT_ONCE = 2500  # of the sources, times their targets


@torch.no_grad()
def rescore(
    model: SyntaxModel,
    engine: NeuralEngine,
    sources: Sequence[Source],
    targets: Sequence[Sequence[Sequence[str]]],
) -> list[list[float]]:
    """The log probability per subword of each source's targets, as a search would give it."""
    decoder, dictionary = model.decoder, model.decoder.dictionary
    eos, pad = dictionary.eos(), dictionary.pad()
    most = max(map(len, targets), default=1)
    scores: list[list[float]] = [[] for _ in sources]
    for batch in engine.batches(sources, _SUBWORDS_AT_ONCE // most):
        encoded = model.encoder(**engine.net_input([sources[at] for at in batch]))
        # The decoder takes as many rows for each sentence, and they share its memories.
        texts = [targets[at][row % len(targets[at])] for at in batch for row in range(most)]
        rows = [torch.tensor([eos, *map(dictionary.index, text), eos]) for text in texts]
        tokens = pad_sequence(rows, batch_first=True, padding_value=pad).to(encoded.source.device)
        memories, state = decoder.begin(encoded)
        owners = torch.arange(len(batch), device=tokens.device).repeat_interleave(most)
        state = select_rows(state, owners, lambda shared: shared)
        decoded, _ = decoder.advance(tokens[:, :-1], memories, state)
        logits, wanted = decoder.logits(decoded), tokens[:, 1:]
        each = logits.log_softmax(2, dtype=torch.float32).gather(2, wanted[..., None])[..., 0]
        means = each.masked_fill(wanted == pad, 0).sum(1) / (wanted != pad).sum(1)
        for at, own in zip(batch, means.view(-1, most).tolist(), strict=True):
            scores[at] = own[: len(targets[at])]
    return scores
