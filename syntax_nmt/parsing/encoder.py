"""The pretrained encoder under a parser, or one on its own, as a source of word states."""

import hashlib
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import regex
import torch
from benepar.parse_chart import ChartParser

from syntax_nmt.kernels.precision import compute_dtype
from syntax_nmt.parsing import benepar_fixes, network
from syntax_nmt.parsing.chart import read_states
from syntax_nmt.parsing.device import choose_device
from syntax_nmt.parsing.words import RawWords, line_words

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"({_UNSPACED}\p{{M}}*|[\w--{_UNSPACED}]+|\S)( ?)", regex.V1)


class WordEncoder:
    """A model of benepar's, made ready to run. Threads take turns."""

    def __init__(
        self, model: ChartParser, language: str, from_benepar: bool, device: str, precision: str
    ) -> None:
        place = choose_device(device)
        self.language = language
        self.dtype = compute_dtype(precision, place)
        self.dim: int = model.pretrained_model.config.hidden_size
        self._model, self._from_benepar = model, from_benepar
        self._lock = threading.Lock()  # the tokenizer keeps its options as state
        network.narrow_weights(model, self.dtype)
        network.move(model, place)
        network.pack_weights(model)

    @property
    def fingerprint(self) -> str:
        """Equal for copies of one model, and for no others."""
        raise NotImplementedError

    def words(self, line: str, tokenized: bool) -> list[str]:
        return line_words(line, self.language, tokenized)

    def states(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """[words, dim] for each list of words: the mean of the states of each word's subwords."""
        with self._lock:
            return read_states(
                self._model, sentences, self.language, self.dtype, self._from_benepar
            )


class PlainEncoder(WordEncoder):
    """A Hugging Face model that has not learnt to parse. It takes text in any script."""

    def __init__(self, name_or_dir: str, language: str, device: str, precision: str) -> None:
        model = benepar_fixes.new_model(name_or_dir)
        self._digest = _digest(model)
        # Like benepar's own models, it knows text with real spaces.
        super().__init__(model, language, True, device, precision)

    @property
    def fingerprint(self) -> str:
        return self._digest

    def words(self, line: str, tokenized: bool) -> list[str]:
        if tokenized:
            return super().words(line, tokenized)
        found = _WORD.findall(line)
        return RawWords((word for word, _ in found), [bool(space) for _, space in found])


def copy_encoder(name_or_dir: str, destination: Path) -> str:
    """Save a Hugging Face model for use offline, and return its fingerprint."""
    model = benepar_fixes.new_model(name_or_dir)
    model.pretrained_model.save_pretrained(destination)
    model.retokenizer.tokenizer.save_pretrained(destination)
    return _digest(model)


def _digest(model: ChartParser) -> str:
    digest = hashlib.sha256()
    for name, weight in sorted(model.pretrained_model.state_dict().items()):
        if not name.startswith("pooler."):  # unused, and random where a model comes without it
            digest.update(weight.to(torch.float32).contiguous().numpy().data)
    return digest.hexdigest()[:16]
