"""Language models in ARPA format."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file, display_name, read_lines
from syntax_nmt.multitext.chart.ngrams import EMPTY, NGRAM
from syntax_nmt.multitext.grammars.tables import UNKNOWN_WORD, Vocabulary
from syntax_nmt.multitext.translation.language_model import BEGIN, END, LanguageModel
from syntax_nmt.text.normalize import normalize

_OURS = {"<unk>": UNKNOWN_WORD, "<UNK>": UNKNOWN_WORD, "<s>": BEGIN, "</s>": END}
_THEIRS = {UNKNOWN_WORD: "<unk>", BEGIN: "<s>", END: "</s>"}
_FIELD = re.compile(r"\S+", re.ASCII)  # a word may hold a no-break space
_LOG_10 = math.log(10)
_ABSENT = -100 * _LOG_10  # a word that the file does not list, as in KenLM

Words = tuple[str, ...]
Scores = tuple[float, float]  # the natural log probability and backoff


def _entries(path: str | Path) -> Iterator[tuple[Words, float, float]]:
    """Each n-gram with its natural log probability and backoff."""
    name, order = display_name(path), 0
    for number, line in enumerate(read_lines(path), start=1):
        fields = _FIELD.findall(line)
        if fields == ["\\end\\"] and order:
            return
        if section := re.fullmatch(r"\\(\d+)-grams:", line.strip()):
            order = int(section[1])
        elif fields and order:
            try:
                (backoff,) = fields[order + 1 :] or ["0"]
                words = tuple(_OURS.get(fields[k], fields[k]) for k in range(1, order + 1))
                score = max(float(fields[0]) * _LOG_10, _ABSENT)
                yield words, score, max(float(backoff) * _LOG_10, _ABSENT)
            except (ValueError, IndexError):
                raise InputError(
                    f"{name}:{number}: expected a log probability, {order} words and perhaps a "
                    "backoff weight."
                ) from None
    raise InputError(f"{name} is no ARPA file, or is cut short: it lacks \\1-grams: or \\end\\.")


def _as_in_texts(listed: dict[Words, Scores]) -> dict[Words, Scores]:
    """Spell words as texts are read, in NFC and without invisible marks, unless two would merge."""
    spellings = {word: word for words in listed for word in words}
    taken = set(spellings)
    for word in spellings:
        if (cleaned := normalize(word)) and " " not in cleaned and cleaned not in taken:
            spellings[word] = cleaned
            taken.add(cleaned)
    return {tuple(map(spellings.__getitem__, words)): scores for words, scores in listed.items()}


def read_arpa(path: str | Path) -> LanguageModel:
    """Read a model of any order. N-grams that pruning took from inside longer ones are restored."""
    listed = {words: (score, backoff) for words, score, backoff in _entries(path)}
    listed = _as_in_texts(listed)
    known = (word for words in listed for word in words if word != UNKNOWN_WORD)
    vocabulary = Vocabulary([BEGIN, END, *dict.fromkeys(known)])
    numbers: dict[Words, int] = {(): EMPTY}
    rows = [(0.0, 0.0, 0, EMPTY, EMPTY, 0)]

    def enter(words: Words) -> int:
        if words not in numbers:
            prefix, suffix = enter(words[:-1]), enter(words[1:])
            is_word = len(words) == 1
            backed_off = _ABSENT if is_word else rows[prefix][1] + rows[suffix][0]
            word = len(rows) - 1 if is_word else rows[suffix][2]
            numbers[words] = len(rows)
            rows.append((*listed.get(words, (backed_off, 0.0)), word, prefix, suffix, len(words)))
        return numbers[words]

    for words in (*zip(vocabulary.words), *listed):
        enter(words)
    return LanguageModel(vocabulary, np.array(rows, NGRAM))


def write_arpa(model: LanguageModel, path: str | Path) -> None:
    words = [_THEIRS.get(word, word) for word in model.vocabulary.words]
    sizes = Counter(model.ngrams["length"][1:].tolist())
    texts, section = {EMPTY: ""}, 0
    with atomic_file(path) as file:
        file.write("\\data\\\n" + "".join(f"ngram {n}={sizes[n]}\n" for n in sorted(sizes)))
        for number in np.argsort(model.ngrams["length"], kind="stable")[1:].tolist():
            score, backoff, word, prefix, _, length = model.ngrams[number].item()
            if length > section:
                section = length
                file.write(f"\n\\{length}-grams:\n")
            texts[number] = f"{texts[prefix]} {words[word]}".lstrip(" ")
            tail = f"\t{backoff / _LOG_10:.7g}" if backoff else ""
            file.write(f"{score / _LOG_10:.7g}\t{texts[number]}{tail}\n")
        file.write("\n\\end\\\n")
