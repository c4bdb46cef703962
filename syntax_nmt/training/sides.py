"""Noticing that a text is not in the language that it was given as."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from syntax_nmt.errors import InputError
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.parallel.corpus import Corpus
from syntax_nmt.text.parallel.languages import canonical
from syntax_nmt.text.parallel.pair import Pair

_LINES_JUDGED = 100
_NEARLY_ALL, _MOST, _FEW = 0.9, 0.6, 0.15


def check_sides(corpus: Corpus, pairs: Sequence[Pair]) -> None:
    source, target = corpus.languages
    sample = pairs[:: max(len(pairs) // _LINES_JUDGED, 1)]
    first = f"Its first pair is:\n{pairs[0].show(corpus.languages)}\n"
    same = sum(normalize(pair.source) == normalize(pair.target) for pair in sample)
    if same >= _NEARLY_ALL * len(sample):
        raise InputError(
            f"The two sides of {corpus} are the same text. {first}"
            f"Put the {source} text on one side and its {target} translation on the other."
        )
    sources, targets = (_languages([pair.sides[side] for pair in sample]) for side in (0, 1))
    # A language that the identifier lacks passes for a relative, so both sides must be wrong.
    crossed = max(_share(target, sources), _share(source, targets))
    if crossed > _MOST and max(_share(source, sources), _share(target, targets)) < _FEW:
        raise InputError(
            f"The sides of {corpus} look swapped. {first}Exchange -s and -t. To translate from "
            f"{source} all the same, exchange the two sides or head each column with its code."
        )


def check_monolingual(path: Path, lines: Sequence[str], languages: tuple[str, str]) -> None:
    source, target = languages
    found = _languages(lines[:: max(len(lines) // _LINES_JUDGED, 1)])
    knows_target = canonical(target) in _identifier().labels
    if knows_target and _share(source, found) > _NEARLY_ALL > _share(target, found):
        raise InputError(
            f"{path} looks like {source}. --monolingual takes text in the target, {target}."
        )


def _share(language: str, found: Sequence[str]) -> float:
    return found.count(canonical(language)) / len(found)


def _languages(lines: Sequence[str]) -> list[str]:
    return [canonical(_identifier().classify(normalize(line)[:300])[0]) for line in lines]


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
