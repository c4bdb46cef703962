"""Translators whose engines are functions of the source's subwords."""

from collections import Counter
from dataclasses import dataclass, field

import pytest

from syntax_nmt.data.source import SourceEncoder
from syntax_nmt.inference.confidence import Calibration
from syntax_nmt.inference.reading import Protection, Reader
from syntax_nmt.inference.search import Hypothesis
from syntax_nmt.inference.translator import Translator
from syntax_nmt.protection.glossary import Glossary
from syntax_nmt.protection.lexicon import Lexicon
from syntax_nmt.protection.stand_ins import TAUGHT, StandIns
from syntax_nmt.text.lossless import Lossless
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.text.subwords import Bpe

CORPUS = [
    "The boy saw the red boat in the garden, and I paid for it.",
    "A nurse in London saw the boy with a street map from the UN.",
    "We call or click here to save changes, but do not see the sailor.",
]
LOSSLESS = Pipeline(
    "en", "de", None, subwords=Lossless.learn(Counter(" ".join(CORPUS).split()), 99)
)
MOSES = Pipeline("en", "de", subwords=Bpe([("t", "h"), ("th", "e</w>"), ("1", "7</w>")]))
SETUPS = {
    "taught": (LOSSLESS, TAUGHT),
    "numerals": (LOSSLESS, StandIns.numerals(range(7301, 7304), LOSSLESS.post_process)),
    "moses": (MOSES, StandIns.numerals(range(13, 20), MOSES.post_process)),
    "none": (MOSES, StandIns.numerals((), MOSES.post_process)),
}


@dataclass
class Scripted:
    stand_ins: StandIns
    write: object
    read: list = field(default_factory=list)

    def search(self, sources, beam, best, length_penalty, guarded):
        self.read += sources
        return [[Hypothesis(tuple(self.write(each.subwords)), -1.0)] for each in sources]


def scripted(write=list, setup="taught", terms=(), lexicon=None, split=True, tokenized=False):
    """A translator that copies, unless `write` gives a function or the text to write."""
    pipeline, stand_ins = SETUPS[setup]
    engine = Scripted(
        stand_ins, write if callable(write) else lambda _: pipeline.encode_target(write)
    )
    encoder = SourceEncoder(pipeline, None, reads_trees=False, tokenized=tokenized)
    lexicon = lexicon or Lexicon.learn(zip(CORPUS, CORPUS, strict=True))
    protection = Protection.of(
        encoder, stand_ins, lexicon, Glossary(dict(terms).items()), not tokenized
    )
    translator = Translator(engine, Reader(encoder, protection, split), Calibration(), 1, 1, True)
    translator.read = lambda: [pipeline.decode_source(each.subwords) for each in engine.read]
    return translator


@pytest.fixture(params=SETUPS)
def setup(request):
    return request.param
