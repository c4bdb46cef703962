"""Splitting words into subwords and joining them again."""

import heapq
import random
import re
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import ClassVar

from subword_nmt.apply_bpe import encode

from syntax_nmt.errors import InputError
from syntax_nmt.files import read_lines
from syntax_nmt.text.learn_bpe import END_OF_WORD, MAX_WORD_CHARACTERS, Pair

# fairseq's names for the two ways to mark subwords, as --post-process takes them.
BPE = "subword_nmt"
SENTENCEPIECE = "sentencepiece"

CONTINUES = "@@"
STARTS_WORD = "\u2581"
BYTE_PIECES = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)}
_CACHED_WORDS = 1 << 20


def marks_in(counts: Mapping[str, int]) -> str | None:
    """Which kind of subwords a vocabulary holds. A few stray marks do not count."""
    if sum(token.startswith(STARTS_WORD) for token in counts) > len(counts) / 20:
        return SENTENCEPIECE
    if sum(token.endswith(CONTINUES) for token in counts) > len(counts) / 100:
        return BPE
    return None


def strip_mark(token: str, marks: str | None) -> str:
    """The characters of the text that a subword stands for."""
    if marks == BPE:
        return token.removesuffix(CONTINUES)
    return token.replace(STARTS_WORD, "") if marks == SENTENCEPIECE else token


def join_subwords(tokens: Sequence[str], marks: str | None) -> list[str]:
    """The words that these subwords spell."""
    if marks == BPE:
        return f"{' '.join(tokens)} ".replace(f"{CONTINUES} ", "").split()
    if marks == SENTENCEPIECE:
        return text_of_pieces(tokens).split()
    return list(tokens)


def text_of_pieces(tokens: Sequence[str]) -> str:
    """What SentencePiece's pieces spell, spaces and all. Bytes that make no character are lost."""
    spelt = (BYTE_PIECES.get(token) or token.replace(STARTS_WORD, " ").encode() for token in tokens)
    return b"".join(spelt).decode(errors="ignore")


class WordSplitter(dict[str, list[str]]):
    """Splits each distinct word once."""

    def __init__(self, split_word: Callable[[str], list[str]]) -> None:
        self._split_word = split_word

    def __missing__(self, word: str) -> list[str]:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        return self.setdefault(word, self._split_word(word))

    def __call__(self, words: Sequence[str]) -> list[str]:
        return list(chain.from_iterable(map(self.__getitem__, words)))


class Subwords:
    """Splits nothing: for whole words, or for text that was split by a model we do not have."""

    file_name: ClassVar[str | None] = None

    def __init__(self, marks: str | None = None) -> None:
        self.marks = marks

    def split(self, words: Sequence[str]) -> list[str]:
        return list(words)

    def join(self, tokens: Sequence[str]) -> list[str]:
        return join_subwords(tokens, self.marks)

    def word_starts(self, tokens: Sequence[str]) -> list[bool]:
        """For each token of a sentence, whether it comes first or after a space."""
        if self.marks == SENTENCEPIECE:
            return [not at or token.startswith(STARTS_WORD) for at, token in enumerate(tokens)]
        if self.marks == BPE:
            return [not at or not tokens[at - 1].endswith(CONTINUES) for at in range(len(tokens))]
        return [True] * len(tokens)

    def to_bytes(self) -> bytes:
        """The content of the model's file, if it has one."""
        return b""


class Bpe(Subwords):
    """Byte-pair encoding, applied by subword-nmt."""

    file_name: ClassVar[str] = "bpe.codes"

    def __init__(self, merges: Sequence[Pair], version: tuple[int, int] = (0, 2)) -> None:
        super().__init__(BPE)
        self.merges = merges
        self.version = version
        self.ranks = {pair: rank for rank, pair in reversed(list(enumerate(merges)))}
        self._halves = {"".join(pair): pair for pair in self.ranks}
        self._splitter = WordSplitter(self._split_word)

    @classmethod
    def load(cls, path: str | Path) -> "Bpe":
        """Read the codes of subword-nmt, or those of fastBPE with their counts."""
        merges: list[Pair] = []
        for number, line in enumerate(read_lines(path), start=1):
            if not line.strip() or (number == 1 and line.startswith("#version:")):
                continue
            match = re.fullmatch(r"([^ ]+) ([^ ]+)(?: \d+)? *", line)
            if not match:
                raise InputError(
                    f'{path}:{number}: "{line[:40]}" is not a BPE merge. '
                    "Give the file that `subword-nmt learn-bpe` wrote."
                )
            merges.append((match[1], match[2]))
        # In version 0.1 the end of a word is a symbol of its own. fastBPE writes no version.
        return cls(merges, (0, 1) if any(end == END_OF_WORD for _, end in merges) else (0, 2))

    def to_bytes(self) -> bytes:
        lines = ["#version: {}.{}".format(*self.version), *map(" ".join, self.merges), ""]
        return "\n".join(lines).encode()

    def split(self, words: Sequence[str]) -> list[str]:
        return self._splitter(words)

    def sample(self, word: str, dropout: float, vocabulary: Container[str] = ()) -> list[str]:
        """A word's subwords, with merges skipped at random at the rate `dropout`.

        Given a vocabulary, merges are undone where they make a piece that it lacks.
        """
        pieces: list[str] = []
        for start in range(0, len(word), MAX_WORD_CHARACTERS):
            part = word[start : start + MAX_WORD_CHARACTERS]
            codes = (self.ranks, self._halves, vocabulary, CONTINUES, self.version)
            pieces += encode(part, *codes, cache={}, dropout=dropout)
        if pieces and pieces[-1].endswith(CONTINUES):  # or it would be joined to the next word
            pieces[-1:] = [pieces[-1][:-1], pieces[-1][-1]]
        return [piece + CONTINUES for piece in pieces[:-1]] + pieces[-1:]

    def _split_word(self, word: str) -> list[str]:
        return self.sample(word, dropout=0)


class SentencePiece(Subwords):
    """A SentencePiece model."""

    file_name: ClassVar[str] = "sentencepiece.model"

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        super().__init__(SENTENCEPIECE)
        self.processor = SentencePieceProcessor()
        self.processor.load_from_serialized_proto(model)

    @classmethod
    def load(cls, path: str | Path) -> "SentencePiece":
        try:
            return cls(Path(path).read_bytes())
        except RuntimeError:
            raise InputError(
                f"{path} is not a SentencePiece model. Give the .model file that spm_train wrote."
            ) from None

    def to_bytes(self) -> bytes:
        return self.processor.serialized_model_proto()

    @cached_property
    def pieces(self) -> dict[str, float]:
        """Each piece that stands for text, bytes among them, with its score."""
        model = self.processor
        return {
            model.id_to_piece(index): model.get_score(index)
            for index in range(len(model))
            if not (model.is_control(index) or model.is_unknown(index) or model.is_unused(index))
        }

    @property
    def is_bpe(self) -> bool:
        """BPE scores pieces by their rank, and a unigram model by their log probability."""
        return all(score.is_integer() for score in self.pieces.values())

    def sample(self, word: str, dropout: float, vocabulary: Container[str] = ()) -> list[str]:
        """As `Bpe.sample`, for pieces joined with their mark still on.

        SentencePiece's own sampler cannot be seeded anew for each epoch.
        """
        scores = self.pieces
        ends = list(range(1, len(word) + 1))  # of the piece that starts at each place; 0 if none
        starts = list(range(-1, len(word)))  # of the piece that ends at each place
        merges: list[tuple[float, int, int, int]] = []
        skipped = []

        def offer(start: int, middle: int) -> None:
            if start >= 0 and middle < len(word):
                piece = word[start : ends[middle]]
                if piece in scores and (not vocabulary or piece in vocabulary):
                    heapq.heappush(merges, (-scores[piece], start, middle, ends[middle]))

        for middle in range(1, len(word)):
            offer(middle - 1, middle)
        while merges:
            _, start, middle, end = merge = heapq.heappop(merges)
            if ends[start] != middle or ends[middle] != end:
                continue
            if random.random() < dropout:
                skipped.append(merge)
                continue
            ends[start], ends[middle], starts[end] = end, 0, start
            offer(starts[start], start)
            offer(start, end)
            while skipped:  # each step draws anew
                heapq.heappush(merges, skipped.pop())
        return [word[start:end] for start, end in enumerate(ends) if end]

    def split(self, words: Sequence[str]) -> list[str]:
        return self.processor.encode(" ".join(words), out_type=str)

    def join(self, tokens: Sequence[str]) -> list[str]:
        # The model also puts together the characters that it spelt as bytes.
        return self.processor.decode_pieces(list(tokens)).replace(STARTS_WORD, " ").split()


def load_subwords(bpe_codes: Path | None, spm_model: Path | None) -> Subwords | None:
    """The model that the user named, if any."""
    if bpe_codes:
        if not bpe_codes.exists() and (bpe_codes.parent / SentencePiece.file_name).exists():
            raise InputError(
                f"{bpe_codes} does not exist, since SentencePiece split that directory's text. "
                f"To treat new text the same, give --like {bpe_codes.parent} in its place."
            )
        return Bpe.load(bpe_codes)
    return SentencePiece.load(spm_model) if spm_model else None
