"""What a sentence's subwords stand for: their characters, and the words that they make up."""

import codecs
from collections.abc import Sequence

from syntax_nmt.text.subwords import BYTE_PIECES, SENTENCEPIECE, Subwords


def decode_bytes(subwords: Sequence[str], marks: str | None) -> Sequence[str]:
    """SentencePiece spells a rare character in bytes. The last gets it, and the others nothing."""
    if marks != SENTENCEPIECE or "<0x" not in "".join(subwords):
        return subwords
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    decoded = []
    for subword in subwords:
        if byte := BYTE_PIECES.get(subword):
            decoded.append(decoder.decode(byte))
        else:
            decoder.reset()
            decoded.append(subword)
    return decoded


def word_ranges(subwords: Sequence[str], marks: str | None) -> list[range]:
    """The positions of each word's subwords."""
    starts = [at for at, starts in enumerate(Subwords(marks).word_starts(subwords)) if starts]
    return list(map(range, starts, [*starts[1:], len(subwords)]))
