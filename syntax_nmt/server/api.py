"""LibreTranslate's endpoints, in the shapes that its clients read."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from syntax_nmt.errors import InputError
from syntax_nmt.server.batching import Batcher
from syntax_nmt.server.fields import MAX_ALTERNATIVES, MAX_CHARACTERS, Fields
from syntax_nmt.server.markup import translate_html, visible_text
from syntax_nmt.server.models import AUTO, Models, language_name, writing_direction
from syntax_nmt.server.plain import translate_texts

_TYPING_PAUSE_MILLISECONDS = 500


@dataclass(frozen=True)
class Api:
    models: Models
    batcher: Batcher

    def languages(self) -> list[dict[str, Any]]:
        """Those that are only targets too: Weblate looks for both of its languages here."""
        return [
            _language(code)
            | {"targets": self.models.targets(code), "direction": writing_direction(code)}
            for code in self.models.codes
        ]

    def settings(self, needs_key: bool) -> dict[str, Any]:
        source, target = next(iter(self.models.translators))
        return {
            "charLimit": MAX_CHARACTERS,
            "frontendTimeout": _TYPING_PAUSE_MILLISECONDS,
            "apiKeys": needs_key,
            "keyRequired": needs_key,
            "suggestions": False,
            "filesTranslation": False,
            "supportedFilesFormat": [],
            "language": {"source": _language(source), "target": _language(target)},
        }

    async def detect(self, fields: Fields) -> list[dict[str, Any]]:
        return [asdict(each) for each in self.models.detect(" ".join(fields.texts()))]

    async def translate(self, fields: Fields) -> dict[str, Any]:
        texts, source = fields.texts(), fields.text("source")
        target = self.models.code(fields.text("target"))
        alternatives = fields.count("alternatives", MAX_ALTERNATIVES)
        text_format = fields.text("format", "text")
        if text_format not in ("text", "html"):
            raise InputError(f"The format {text_format!r:.40} is not supported. Give text or html.")

        answer: dict[str, list[Any]] = {}
        if source.lower() == AUTO:
            plain = map(visible_text, texts) if text_format == "html" else texts
            detected = self.models.detect_source(" ".join(plain), target)
            source, answer["detectedLanguage"] = detected.language, [asdict(detected)] * len(texts)
        translator = self.models.translator(self.models.code(source), target)

        async def translate(lines: Sequence[str]) -> list[list[str]]:
            assert translator
            n = 1 if text_format == "html" else 1 + alternatives
            found = await self.batcher.translate(translator, lines, n)
            return [[each.text for each in ranked] for ranked in found]

        if translator is None:
            versions = [[text] for text in texts]
        elif text_format == "html":
            versions = [[page] for page in await translate_html(texts, translate)]
        else:
            versions = await translate_texts(texts, translate)
        answer["translatedText"] = [each[0] for each in versions]
        if alternatives:
            answer["alternatives"] = [list(filter(None, each[1:])) for each in versions]
        return answer if fields.is_list else {key: each[0] for key, each in answer.items()}


def _language(code: str) -> dict[str, Any]:
    return {"code": code, "name": language_name(code)}
