"""The generator that the task hands to fairseq: our search where it applies, or else fairseq's."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator, SequenceGeneratorWithAlignment
from torch import Tensor

from syntax_nmt.errors import InputError
from syntax_nmt.modules.linear import fixed_weights
from syntax_nmt.modules.records import map_tensors, select_rows
from syntax_nmt.search.beam import Finished, Rules, beam_search

Translations = list[list[dict[str, Any]]]

STOCK_LIMIT = 200
TOKENS_PER_SOURCE_TOKEN = 3
_NOTHING = torch.empty(0)


class Ensemble:
    """One model or several, stepping through a batch. Memories are never copied for beams."""

    def __init__(self, models: Sequence[Any], net_input: dict[str, Any], temperature: float):
        self.decoders = [model.decoder for model in models]
        self.temperature = temperature
        begun = [
            model.decoder.begin(model.encoder.forward_torchscript(net_input)) for model in models
        ]
        self.memories, self.states = zip(*begun, strict=True)

    def step(self, tokens: Tensor) -> Tensor:
        logits, states = [], []
        for decoder, memories, state in zip(self.decoders, self.memories, self.states, strict=True):
            decoded, state = decoder.advance(tokens[:, None], memories, state)
            own = decoder.logits(decoded)[:, 0]
            logits.append(own if self.temperature == 1 else own.float() / self.temperature)
            states.append(state)
        self.states = tuple(states)
        if len(logits) == 1:
            return logits[0]
        log_probs = torch.stack([each.log_softmax(1, dtype=torch.float32) for each in logits])
        return log_probs.logsumexp(0) - math.log(len(logits))

    def select(self, rows: Tensor, sentences: np.ndarray | None) -> None:
        if sentences is None:
            self.states = select_rows(self.states, rows, lambda shared: shared)
            return
        gaps = np.flatnonzero(sentences != np.arange(len(sentences)))
        moved, origins = torch.as_tensor(np.stack([gaps, sentences[gaps]]), device=rows.device)

        def compact(shared: Tensor) -> Tensor:
            if len(gaps):  # a mask that layers share is moved again, which changes nothing
                shared[moved] = shared[origins]
            return shared[: len(sentences)]

        self.states = select_rows(self.states, rows, compact)
        self.memories = map_tensors(compact, self.memories)


def _as_fairseq_hypothesis(found: Finished, length_penalty: float) -> dict[str, Tensor]:
    token_scores = found.totals.copy()
    token_scores[1:] -= found.totals[:-1]
    return {
        "tokens": torch.from_numpy(found.tokens),
        "score": torch.scalar_tensor(found.score(length_penalty), device="cpu"),
        "positional_scores": torch.from_numpy(token_scores),
        "attention": _NOTHING,
        "alignment": _NOTHING,
    }


class SourceAwareGenerator(SequenceGenerator):
    """fairseq's search, but a blank source stays blank and a long one is not cut at 200 tokens."""

    max_len_b: int

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.limit_is_default = (self.max_len_a, self.max_len_b) == (0, STOCK_LIMIT)

    def limits(self, net_input: dict[str, Any]) -> Tensor:
        """The most tokens that each sentence may have before its eos."""
        lengths = net_input["src_lengths"]
        if self.limit_is_default:
            limits = (TOKENS_PER_SOURCE_TOKEN * lengths).clamp(min=max(STOCK_LIMIT, self.min_len))
        else:
            limit = self.max_len_a * net_input["src_tokens"].size(1) + self.max_len_b
            limits = torch.full_like(lengths, int(limit))
        return limits.clamp(max=int(self.max_len) - 1)

    def search_batch(self, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Translations:
        if self.limit_is_default:
            self.max_len_b = int(self.limits(sample["net_input"]).max())
        return super()._generate(sample, *args, **kwargs)

    def _generate(self, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Translations:
        with fixed_weights(self.model), ExitStack() as stack:
            for model in self.model.models:
                if hasattr(model, "running"):
                    stack.enter_context(model.running())
            translations = self.search_batch(sample, *args, **kwargs)
        for row in (sample["net_input"]["src_lengths"] == 1).nonzero()[:, 0].tolist():
            for hypothesis in translations[row]:
                hypothesis["tokens"] = hypothesis["tokens"][-1:]
                hypothesis["attention"] = hypothesis["attention"][..., -1:]
                hypothesis["positional_scores"] = torch.zeros(1)
                hypothesis["score"] = torch.zeros(())
        return translations


class AligningGenerator(SequenceGeneratorWithAlignment, SourceAwareGenerator):
    """For --print-alignment, which needs the attention that fairseq's search records."""


class FastGenerator(SourceAwareGenerator):
    """Plain beam search on our models is ours. Any other option goes to fairseq's search.

    A sample may bring a Guard under "guard". That search also waits for its best hypothesis.
    """

    def _is_plain(self) -> bool:
        return (
            type(self.search) is BeamSearch
            and self.lm_model is None
            and self.repeat_ngram_blocker is None
            and getattr(self, "token_indices_to_suppress", None) is None
            and all(hasattr(model.decoder, "advance") for model in self.model.models)
        )

    def search_batch(self, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Translations:
        limits = self.limits(sample["net_input"])
        extras = [*args, *kwargs.values()]  # a prefix, constraints, another first token
        if (
            not self._is_plain()
            or any(x is not None for x in extras)
            or self.min_len > limits.min()
        ):
            return super().search_batch(sample, *args, **kwargs)
        rules = Rules(
            beam=self.beam_size,
            pad=self.pad,
            eos=self.eos,
            unk=self.unk,
            min_length=self.min_len,
            length_penalty=self.len_penalty if self.normalize_scores else 0.0,
            unk_penalty=self.unk_penalty,
            waits_for_best="guard" in sample,
        )
        with torch.inference_mode():
            ensemble = Ensemble(self.model.models, sample["net_input"], self.temperature)
            found = beam_search(ensemble, limits, rules, sample.get("guard"))
        if not all(found):
            raise InputError(
                "The model's scores are not numbers, so its training has diverged. "
                "Take an earlier checkpoint, or train with a lower --lr."
            )
        return [[_as_fairseq_hypothesis(x, rules.length_penalty) for x in each] for each in found]
