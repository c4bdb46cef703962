"""The page's own endpoints: translations sentence by sentence, and the figure of one."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from syntax_nmt.errors import InputError
from syntax_nmt.protection.layout import Passage, lay_out
from syntax_nmt.reports.drawing.attention import attention_figure
from syntax_nmt.reports.drawing.page import ATTENTION_GUIDE, as_page
from syntax_nmt.reports.view import read_attention
from syntax_nmt.server.batching import Batcher
from syntax_nmt.server.fields import Fields
from syntax_nmt.server.models import Models
from syntax_nmt.server.plain import has_words, lines_to_translate, split_lines

if TYPE_CHECKING:
    from syntax_nmt.inference.translator import Translation, Translator

OPTIONS = 4  # translations of each sentence
MAX_FIGURE_CHARACTERS = 1000


def content_policy() -> str:
    """Nothing from elsewhere. A frame inherits the policy, so it allows the script of `view`."""
    scripts = " ".join(re.findall("'sha256-[^']+'", "".join(as_page([], ""))))
    return (
        f"default-src 'none'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )


@dataclass(frozen=True)
class Frontend:
    models: Models
    batcher: Batcher

    async def sentences(self, fields: Fields) -> list[dict[str, Any]]:
        """The text in parts: sentences with their translations, and what lies between them."""
        translator = self._translator(fields)
        lines = split_lines("\n".join(fields.texts()))
        lines_to_translate(lines)  # for its limits
        parts = _parts(lines, translator.pipeline.source_lang)
        sentences = lines_to_translate([part for part, is_sentence in parts if is_sentence])
        ranked = await self.batcher.translate(translator, sentences, OPTIONS)
        found = dict(zip(sentences, map(_options, ranked), strict=True))
        return [{"source": part, "options": found.get(part, [])} for part, _ in parts if part]

    async def figure(self, fields: Fields) -> dict[str, str]:
        """The page of `view` for one translation of a sentence."""
        translator, sentence = self._translator(fields), fields.text("q")
        if len(sentence) > MAX_FIGURE_CHARACTERS:
            raise InputError(f"A sentence over {MAX_FIGURE_CHARACTERS:,} characters is not drawn.")
        [ranked] = await self.batcher.translate(translator, [sentence], OPTIONS)
        shown = fields.text("translation", "")
        chosen = next((each for each in ranked if each.text == shown), ranked[0])

        def draw() -> str:
            readings = (read_attention(translator, each) for each in chosen.sentences)
            return "".join(
                as_page((attention_figure(each, None) for each in readings), ATTENTION_GUIDE)
            )

        return {"page": await self.batcher.call(draw)}

    def _translator(self, fields: Fields) -> "Translator":
        source, target = (self.models.code(fields.text(name)) for name in ("source", "target"))
        if translator := self.models.translator(source, target):
            return translator
        raise InputError("The source and the target are the same language.")


def _parts(lines: list[str], language: str) -> list[tuple[str, bool]]:
    """Sentences and the layout between them, each with whether it is a sentence."""
    parts = []
    for line in lines:
        if not has_words(line):
            parts.append((line, False))
            continue
        text = line.rstrip()
        for each in lay_out(text, language, escaped=False):
            parts.append((each.text, True) if isinstance(each, Passage) else (each, False))
        parts.append((line[len(text) :], False))
    return parts


def _options(ranked: list["Translation"]) -> list[dict[str, Any]]:
    """Two ways to split a text into subwords are one option."""
    best: dict[str, Translation] = {}
    for each in ranked:
        best.setdefault(each.text, each)
    return [
        {"text": text, "confidence": each.confidence, "doubtful": each.doubtful}
        for text, each in best.items()
    ]
