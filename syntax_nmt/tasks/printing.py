"""Making fairseq print and score the very text that `syntax-nmt translate` writes.

fairseq turns ids into a string with the dictionary, prints that as the H- line, and passes it
through a tokenizer for the S-, T- and D- lines and the score. It has one tokenizer for both
languages, so here each dictionary prepares both forms.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer
from omegaconf import DictConfig
from sacrebleu.metrics import BLEU, CHRF
from torch import Tensor

from syntax_nmt.data.graph_file import training_origin
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import SentencePiece

Decode = Callable[[Sequence[str], bool], str]  # Pipeline.decode_source or decode_target


class Words(str):
    """A line in the corpus's tokens, which also knows its plain text."""

    plain: str


class WordDictionary(Dictionary):
    """Joins subwords as the pipeline does. fairseq would print a spelt byte as <0xE1>."""

    def __init__(self, dictionary: Dictionary, decode: Decode, marks: str | None) -> None:
        self.__dict__ = dict(vars(dictionary))
        self.decode, self.marks = decode, marks

    def string(self, tensor: Tensor, bpe_symbol: str | None = None, *args: Any, **more: Any) -> str:
        if bpe_symbol == "none" or (self.marks and not bpe_symbol) or _is_batch(tensor):
            return super().string(tensor, bpe_symbol, *args, **more)
        more.pop("unk_string", None)  # --eval-bleu has its own, which would change the length
        subwords = super().string(tensor, None, *args, **more).split()
        words = Words(self.decode(subwords, True))
        words.plain = self.decode(subwords, False)
        return words


def _is_batch(ids: Any) -> bool:
    return isinstance(ids, Tensor) and ids.dim() > 1


class Detokenizer:
    """Stands where fairseq expects a --tokenizer."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def encode(self, line: str) -> str:
        return line

    def decode(self, line: str) -> str:
        if isinstance(line, Words):
            return line.plain
        moses = self.pipeline.moses
        return moses.detokenize(line.split(), self.pipeline.target_lang) if moses else line


class Printing:
    """Plain text for a raw corpus, and whole words for a tokenised one."""

    def __init__(self, directory: Path, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.plain = _is_raw(directory, pipeline)

    def dictionaries(self, source: Dictionary, target: Dictionary) -> tuple[Dictionary, Dictionary]:
        pipeline = self.pipeline
        if not (self.plain or isinstance(pipeline.subwords, SentencePiece)):
            return source, target
        return (
            WordDictionary(source, pipeline.decode_source, pipeline.post_process),
            WordDictionary(target, pipeline.decode_target, pipeline.post_process),
        )

    def adjust(self, command: DictConfig) -> None:
        """Unless told otherwise, fairseq prints subwords and scores what lies between spaces."""
        options = command.common_eval
        if command.bpe or options.post_process == "none":
            self.plain = False
            return
        options.post_process = options.post_process or self.pipeline.post_process
        if self.plain and options.path and command.scoring._name == "bleu":
            command.scoring = {"_name": "plain_bleu"}

    def for_scores(self) -> Detokenizer | None:
        """The tokenizer for fairseq-generate and --eval-bleu."""
        return Detokenizer(self.pipeline) if self.plain else None


def _is_raw(directory: Path, pipeline: Pipeline) -> bool:
    """Where the pipeline does not say, the record of the parser's input may."""
    if pipeline.raw is not None:
        return pipeline.raw
    origin = training_origin(directory, pipeline.source_lang)
    return origin is not None and origin.kind == "parser" and not origin.tokenized


@dataclass
class PlainBleuConfig(FairseqDataclass):
    """fairseq wants a config for every scorer."""


@register_scorer("plain_bleu", dataclass=PlainBleuConfig)
class PlainBleu(BaseScorer):
    """sacrebleu's default BLEU in the layout of fairseq's own, with chrF and a signature."""

    def score(self) -> float:
        return BLEU(force=True).corpus_score(self.pred, [self.ref]).score

    def result_string(self) -> str:
        metric = BLEU(force=True)
        bleu = metric.corpus_score(self.pred, [self.ref])
        chrf = CHRF().corpus_score(self.pred, [self.ref])
        return (
            f"BLEU4 = {bleu.score:.2f}, {bleu.prec_str} (BP={bleu.bp:.3f}, ratio={bleu.ratio:.3f}, "
            f"syslen={bleu.sys_len}, reflen={bleu.ref_len}) {metric.get_signature()}, "
            f"chrF = {chrf.score:.2f}"
        )
