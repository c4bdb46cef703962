"""Words as glossaries, names and case know them, whatever the model's subwords."""

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# A character that makes one word with the like beside it.
JOINING = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
# Such a word, or else one sign or one letter of a script without spaces.
TOKEN = regex.compile(rf"{JOINING}+|\S\p{{M}}*", regex.V1)
WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+")
_JOINING = regex.compile(JOINING, regex.V1)


def joins(character: str) -> bool:
    return bool(_JOINING.match(character))


def folded(word: str) -> str:
    """The same for a word in any case, Turkish ones too."""
    return word.lower() if word.isascii() else word.replace("İ", "i").replace("ı", "i").casefold()


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def occurrences(part: str, text: str) -> list[int]:
    """Where `part` stands in `text`, other than inside a longer word or number."""
    starts, start = [], text.find(part)
    while start >= 0:
        end = start + len(part)
        inside = start and joins(text[start - 1]) and joins(part[0])
        if not (inside or (joins(text[end : end + 1]) and joins(part[-1]))):
            starts.append(start)
        start = text.find(part, end)
    return starts
