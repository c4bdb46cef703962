"""One sentence with its translation, as read from a corpus."""

from typing import NamedTuple

from syntax_nmt.text.normalize import normalize

BLANK = "blank on one side or both"
UNNAMED = ("source", "target")  # in place of languages, to take the first two that a file has
_EXCERPT = 100


class Pair(NamedTuple):
    source: str
    target: str
    line: int  # where it starts in its file; in TMX, the number of its unit
    fault: str | None = None  # why its sides cannot be trusted, if they cannot

    @property
    def sides(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def unfit(self) -> str | None:
        """Why nothing should be learnt from this pair, if nothing should."""
        return self.fault or (None if normalize(self.source) and normalize(self.target) else BLANK)

    def show(self, languages: tuple[str, str]) -> str:
        """Each side under its language's code, so that swapped columns are seen at once."""
        sides = zip(languages, map(normalize, self.sides), strict=True)
        return "\n".join(
            f"  {language}: {text[:_EXCERPT]}{'...' * (len(text) > _EXCERPT)}"
            for language, text in sides
        )
