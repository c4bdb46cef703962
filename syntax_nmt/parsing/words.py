"""Cutting text into the words that a parser reads, and into sentences, with spaCy's rules."""

import re
from functools import cache, lru_cache
from typing import Any

from syntax_nmt.errors import InputError
from syntax_nmt.text.moses import base_language, unescape_moses
from syntax_nmt.text.normalize import check_length, fold_punctuation, normalize
from syntax_nmt.trees.brackets import unescape_penn

# Written without spaces, so rules cannot find their words.
_UNSPACED = frozenset({"ja", "km", "lo", "my", "th", "zh"})
# spaCy's tokenizers for these need other packages; its general rules split off their punctuation.
_GENERAL_RULES = _UNSPACED | {"ko", "vi"}
# spaCy takes quadratic time over a run of characters without a space.
_LONGEST_RUN = 200
_SENTENCE_END = re.compile(r"""[.?!…।؟]["'”“’»)\]]*\s+|[。？！]+[”’」』）]*\s*""")
_FIRST_LETTER = re.compile(r"\W{0,5}(\w?)")


@cache
def _pipeline(language: str) -> Any:
    import spacy  # slow to import

    try:
        return spacy.blank("xx" if language in _GENERAL_RULES else language)
    except ImportError:  # spaCy has no rules for this language
        return spacy.blank("xx")


@lru_cache(maxsize=1 << 16)
def _split_run(run: str, language: str) -> tuple[str, ...]:
    if len(run) > _LONGEST_RUN:
        return (run,)
    pipeline = _pipeline(language)
    with pipeline.memory_zone():  # or spaCy keeps every word that it has ever seen
        return tuple(token.text for token in pipeline.tokenizer(run))


def check_raw_text_can_be_split(language: str) -> None:
    """Refuse languages whose words only a trained segmenter can find."""
    if base_language(language) in _UNSPACED:
        raise InputError(
            f'text in "{language}" must be split into words first. Use a word segmenter that '
            "suits the parser's treebank, then pass --tokenized."
        )


def line_words(line: str, language: str, tokenized: bool = False) -> list[str]:
    """The words of raw text as treebanks split them, or a tokenised line's, without escapes."""
    check_length(line)
    line = fold_punctuation(normalize(line))
    if tokenized:
        words = unescape_moses(line).split()
    else:
        check_raw_text_can_be_split(language)
        language = base_language(language)
        words = [word for run in line.split() for word in _split_run(run, language)]
    return [unescape_penn(word) for word in words]


def split_sentences(text: str, language: str) -> list[str]:
    """The sentences of a paragraph, with all of its characters but the spaces between them.

    When in doubt it does not split: half a sentence translates worse than two sentences.
    """
    text = text.strip()
    has_capitals = not text.islower()
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        following = _FIRST_LETTER.match(text, end.end())
        letter = following[1] if following else ""
        if not letter or (has_capitals and letter.islower()):
            continue
        if end[0][0] == ".":
            before = text[max(start, end.start() - _LONGEST_RUN) : end.start() + 1].split()
            if letter.isdigit() or _is_inner_stop(before, base_language(language)):
                continue
        sentences.append(text[start : end.end()].strip())
        start = end.end()
    return [*sentences, text[start:]] if text else []


def _is_inner_stop(runs: list[str], language: str) -> bool:
    """Whether the full stop that ends these runs is an abbreviation's or an item number's."""
    if len(runs) == 1 and runs[0][:-1].isdigit():
        return True
    return _split_run(runs[-1], language)[-1].strip(".") != ""
