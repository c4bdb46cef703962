"""The reversible treatment of raw text: SentencePiece with no normalisation and with bytes."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence

import regex

from syntax_nmt.text.normalize import tidy
from syntax_nmt.text.subwords import STARTS_WORD, SentencePiece, WordSplitter, text_of_pieces

# These are always spelt as bytes: fairseq cuts tokens at any white space, such as a no-break
# space, and SentencePiece takes a literal ▁ for a space and keeps ▅ for itself.
_RESERVED = regex.compile(rf"[\s{STARTS_WORD}▅]")
# A control character, so in no tidy text and in no piece.
_STAND_IN, _STAND_IN_PIECE = "\x01", "<0x01>"
# A piece stays within letters, digits or one repeated sign, so that it has one tag to hang on.
_LONGEST_RUN = 200  # the trainer skips what is longer than 4,192 bytes
_RUN = regex.compile(
    rf"[\p{{L}}\p{{M}}\u200c\u200d]{{1,{_LONGEST_RUN}}}|\p{{N}}{{1,{_LONGEST_RUN}}}"
    rf"|([^{_STAND_IN}])\1{{0,{_LONGEST_RUN}}}\p{{M}}{{0,8}}"
)
_BYTES_AND_UNKNOWN = 257
# NFKC changes the first word, and no vocabulary has the second.
_PROBE = ["Ａﬁ²…", "\U0010fffd\u200b", f"a\xa0{STARTS_WORD}"]


class Lossless(SentencePiece):
    """Any words come back as they were, and no piece is outside `pieces`."""

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        self._splitter = WordSplitter(self._split_word)

    @classmethod
    def learn(cls, counts: Mapping[str, int], merges: int) -> "Lossless":
        """Every character of these words, every byte, and up to so many pieces made by BPE."""
        from sentencepiece import SentencePieceTrainer

        runs: Counter[str] = Counter({".": 1})  # the trainer refuses an empty text
        for word, count in counts.items():
            for run in _RUN.finditer(_RESERVED.sub(_STAND_IN, word)):
                # The trainer puts ▁ before each run, which only a word's first may merge with.
                runs[_STAND_IN + run[0] if run.start() else run[0]] += count
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(f"{run}\t{count}" for run, count in sorted(runs.items())),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=merges
            + len({STARTS_WORD, *"".join(runs)} - {_STAND_IN})
            + _BYTES_AND_UNKNOWN,
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=True,
            normalization_rule_name="identity",
            pretokenization_delimiter=_STAND_IN,
            split_by_unicode_script=False,
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    @classmethod
    def if_reversible(cls, model: SentencePiece) -> SentencePiece:
        """A user's model, as one of these if it was trained as ours are."""
        lossless = cls(model.to_bytes())
        within_words = not any(STARTS_WORD in piece[1:] for piece in model.pieces)
        if within_words and _STAND_IN_PIECE in model.processor.encode(_STAND_IN, out_type=str):
            return lossless if lossless.join(lossless.split(_PROBE)) == _PROBE else model
        return model

    def split(self, words: Sequence[str]) -> list[str]:
        return self._splitter(words)

    def _split_word(self, word: str) -> list[str]:
        if not _RESERVED.search(word):
            return self.processor.encode(word, out_type=str)
        reserved = iter(_RESERVED.findall(word))
        pieces = []
        for piece in self.processor.encode(_RESERVED.sub(_STAND_IN, word), out_type=str):
            if piece == _STAND_IN_PIECE:
                pieces += [f"<0x{byte:02X}>" for byte in next(reserved, _STAND_IN).encode()]
            else:
                pieces.append(piece)
        return pieces

    def join(self, tokens: Sequence[str]) -> list[str]:
        # A model can write any byte, a line break too.
        return words_of(text_of_pieces(tokens))


def words_of(line: str) -> list[str]:
    """What stands between the plain spaces of a line."""
    line = tidy(line)
    return line.split(" ") if line else []
