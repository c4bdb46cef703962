"""The pairs of a translation memory in TMX."""

import gzip
import lzma
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from syntax_nmt.errors import InputError
from syntax_nmt.files import open_bytes
from syntax_nmt.text.parallel.languages import is_code_of, is_same_code
from syntax_nmt.text.parallel.pair import UNNAMED, Pair

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the formatting codes of the original document, not its text.
_CODES = frozenset({"bpt", "ept", "it", "ph", "ut"})


def read_tmx(path: Path, languages: tuple[str, str]) -> Iterator[Pair]:
    """A pair for each translation unit. A side is blank if the unit lacks its language."""
    seen: set[str] = set()
    for number, segments in enumerate(_units(path), start=1):
        seen.update(segments)
        if languages == UNNAMED and len(segments) > 1:
            first, second, *_ = segments
            languages = first, second
        source, target = (segments.get(_tag_of(side, segments, languages), "") for side in (0, 1))
        yield Pair(source, target, number)
    for side in (0, 1):
        if seen and not _tag_of(side, dict.fromkeys(seen, ""), languages):
            raise InputError(
                f'{path} has no text in "{languages[side]}", only in {", ".join(sorted(seen))}. '
                "Correct -s and -t."
            )


def _tag_of(side: int, segments: dict[str, str], languages: tuple[str, str]) -> str:
    """The very code of this side, or else another of its language: en-GB for en."""
    own, other = languages[side], languages[1 - side]
    tags = [tag for tag in segments if is_same_code(tag, own)]
    tags += [tag for tag in segments if is_code_of(tag, own) and not is_same_code(tag, other)]
    return tags[0] if tags else ""


def _units(path: Path) -> Iterator[dict[str, str]]:
    """The text of each unit, by language."""
    try:
        with open_bytes(path) as stream:
            for _, element in ElementTree.iterparse(stream):
                if _name(element) == "tu":
                    yield {
                        variant.get(_XML_LANG) or variant.get("lang", "?"): _text(segment)
                        for variant in element.iterfind("{*}tuv")
                        for segment in variant.iterfind("{*}seg")
                    }
                    element.clear()
    except (
        ElementTree.ParseError,
        ValueError,
        EOFError,
        gzip.BadGzipFile,
        lzma.LZMAError,
    ) as error:
        raise InputError(f"{path} cannot be read as TMX ({error}). Export it again.") from None


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: ElementTree.Element) -> str:
    parts = [element.text or ""]
    for child in element:
        parts += ["" if _name(child) in _CODES else _text(child), child.tail or ""]
    return "".join(parts).replace("\n", " ")
