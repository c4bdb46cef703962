"""What a sentence's subwords stand for: their characters, and the words that they make up."""

import codecs
import re
from collections.abc import Sequence

from syntax_nmt.text.subwords import BPE, CONTINUES, SENTENCEPIECE, STARTS_WORD

_BYTE = re.compile("<0x([0-9A-F]{2})>")


def decode_bytes(subwords: Sequence[str], marks: str | None) -> Sequence[str]:
    """SentencePiece spells a rare character in bytes. The last gets it, and the others nothing."""
    if marks != SENTENCEPIECE or "<0x" not in "".join(subwords):
        return subwords
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    decoded = []
    for subword in subwords:
        if byte := _BYTE.fullmatch(subword):
            decoded.append(decoder.decode(bytes.fromhex(byte[1])))
        else:
            decoder.reset()
            decoded.append(subword)
    return decoded


def word_ranges(subwords: Sequence[str], marks: str | None) -> list[range]:
    """The positions of each word's subwords."""

    def continues(at: int) -> bool:
        if marks == BPE:
            return subwords[at - 1].endswith(CONTINUES)
        return marks == SENTENCEPIECE and not subwords[at].startswith(STARTS_WORD)

    bounds = [at for at in range(len(subwords)) if at == 0 or not continues(at)] + [len(subwords)]
    return list(map(range, bounds, bounds[1:]))
