"""The translators that a server offers, and their languages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from babel import Locale, UnknownLocaleError
from py3langid.langid import MODEL_FILE, LanguageIdentifier

import syntax_nmt
from syntax_nmt.errors import InputError
from syntax_nmt.protection.glossary import Glossary
from syntax_nmt.text.pipeline import FILE_NAME, Pipeline

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import Translator

AUTO = "auto"
_SURE = 90  # of a detected language, in per cent
_DETECTED_CHARACTERS = 2000
_ALIASES = {"zh-hans": "zh"}  # LibreTranslate's two codes for one language


def load_models(
    folders: Sequence[str | Path], glossary: str | Path | None = None, **options: Any
) -> "Models":
    """`options` are those of `Translator.load`.

    The glossary is for the first model's direction, and turned round for the opposite one.
    """
    glossaries = {}
    if glossary:
        terms, first = Glossary.load(glossary), _direction(folders[0])
        glossaries = {first[::-1]: terms.turned_round(), first: terms}
    models = Models(
        syntax_nmt.Translator.load(folder, glossary=glossaries.get(_direction(folder)), **options)
        for folder in folders
    )
    for translator in models.translators.values():
        translator.translate("Good morning.")  # loads its parser now, or says what is wrong
    return models


def _direction(folder: str | Path) -> tuple[str, ...]:
    """Empty for a folder that holds no model, which loading it will report."""
    if not Path(folder, FILE_NAME).exists():
        return ()
    pipeline = Pipeline.load(folder)
    return pipeline.source_lang, pipeline.target_lang


@dataclass(frozen=True)
class Detection:
    language: str
    confidence: float  # in per cent, as LibreTranslate has it


class Models:
    """One translator for each direction."""

    def __init__(self, translators: Iterable["Translator"]) -> None:
        self.translators: dict[tuple[str, str], Translator] = {}
        for translator in translators:
            source, target = translator.pipeline.source_lang, translator.pipeline.target_lang
            if (source, target) in self.translators:
                raise InputError(f"two models translate {source} to {target}. Give one of them.")
            self.translators[source, target] = translator
        self.codes = list(dict.fromkeys(code for pair in self.translators for code in pair))

    def targets(self, source: str) -> list[str]:
        return sorted(target for each, target in self.translators if each == source)

    def code(self, given: str) -> str:
        """The models' own spelling of a language's code."""
        for code in self.codes:
            if _folded(code) == _folded(given):
                return code
        raise InputError(f"{given!r:.40} is not supported. Choose from {', '.join(self.codes)}.")

    def translator(self, source: str, target: str) -> "Translator | None":
        """None for a language into itself, which leaves text as it is."""
        if (source, target) not in self.translators and source != target:
            raise InputError(f"{target} is not available as a target language from {source}.")
        return self.translators.get((source, target))

    def detect(self, text: str) -> list[Detection]:
        """The served languages, the likeliest first. One that py3langid lacks gets 0."""
        chances = dict(self._identifier.rank(text[:_DETECTED_CHARACTERS]))
        found = [Detection(code, 100 * chances.get(_base(code), 0.0)) for code in self.codes]
        return sorted(found, key=lambda each: -each.confidence)

    def detect_source(self, text: str, target: str) -> Detection:
        """The likeliest language with a model into `target`, unless the text is surely in that."""
        sources = [source for source in self.codes if target in self.targets(source)]
        unknown = [code for code in sources if _base(code) not in self._identifier.labels]
        if not sources:
            raise InputError(f"{target} is not available as a target language.")
        if unknown and len(sources) > 1:
            raise InputError(f"{unknown[0]} cannot be detected. Name the source language.")
        found = self.detect(text)
        if found[0].language == target and found[0].confidence >= _SURE and not unknown:
            return found[0]
        return next(each for each in found if each.language in sources)

    @cached_property
    def _identifier(self) -> LanguageIdentifier:
        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_name(code: str) -> str:
    """In English, or else the code itself."""
    name = Locale("en").languages.get(_base(code))
    return code if name is None else name if _base(code) == code else f"{name} ({code})"


def writing_direction(code: str) -> str:
    """For HTML's `dir`. Its `auto` goes by the first letter, which may be a Latin name's."""
    try:
        return Locale.parse(code.replace("-", "_")).text_direction
    except (UnknownLocaleError, ValueError):
        return "auto"


def _folded(code: str) -> str:
    code = code.lower().replace("_", "-")
    return _ALIASES.get(code, code)


def _base(code: str) -> str:
    return _folded(code).partition("-")[0]
