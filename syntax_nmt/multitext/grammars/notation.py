"""The text form of grammars, described in docs/multitext-grammars.md."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.multitext.grammars.grammar import GAP, Grammar, Label, Production, Row, active

INACTIVE, GAP_MARK = "()", "(...)"
QUOTED = r'"(?:[^"\\]|\\.)*"'
_SPECIAL = r"""\s"'/|\[\]()#:\\"""
NAME = rf"(?:\\.|(?!->)[^{_SPECIAL}])+"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<comment>\#.*)
      | (?P<words>{QUOTED}|'(?:[^'\\]|\\.)*')
      | (?P<mark>->|→|/|\||\((?:\.\.\.)?\))
      | \[(?P<weight>[^\]]*)\]
      | (?P<name>{NAME}(?::\d+)?)
      | (?P<stray>\S)
    )""",
    re.VERBOSE,
)


def escape_name(name: str) -> str:
    return re.sub(rf"[{_SPECIAL}]|^[%→]|(?<=-)>", r"\\\g<0>", name)


def quote(words: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", words) + '"'


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str


_ARROW, _SLASH, _BAR, _NOTHING = (_Token("mark", text) for text in ("->", "/", "|", INACTIVE))


def _tokenize(line: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(unicodedata.normalize("NFC", line)):
        kind = str(match.lastgroup)
        if kind == "stray":
            raise InputError(
                f"the {match[kind]} in column {match.end()} is out of place. Close the quote or "
                "bracket, or put a backslash before it to use it in a name."
            )
        if kind != "comment":
            yield _ARROW if match[kind] == "→" else _Token(kind, match[kind])


def _split(tokens: list[_Token], separator: _Token) -> list[list[_Token]]:
    parts: list[list[_Token]] = [[]]
    for token in tokens:
        if token == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _name_and_link(token: _Token) -> tuple[str, str | None]:
    match = re.fullmatch(rf"({NAME})(?::(\d+))?", token.text)
    assert match is not None
    return unescape(match[1]), match[2]


def _label(tokens: list[_Token]) -> Label:
    names: list[str | None] = []
    for part in _split(tokens, _SLASH):
        if part == [_NOTHING]:
            names.append(None)
        elif len(part) == 1 and part[0].kind == "name":
            names.append(_name_and_link(part[0])[0])
        else:
            raise InputError("a label is one nonterminal, or (), for each component: S / S.")
    return tuple(names)


def _weight(text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise InputError(f"[{text}] is not a weight. Write a number from 0 up, as in [0.25].")
    return weight


def _production(label: Label, tokens: list[_Token], line: int) -> Production:
    weight = 1.0
    if tokens and tokens[-1].kind == "weight":
        weight, tokens = _weight(tokens[-1].text), tokens[:-1]
    parts = _split(tokens, _SLASH)
    if len(label) == 1:
        label = tuple(None if part == [_NOTHING] else label[0] for part in parts)
    if len(label) != len(parts):
        raise InputError(
            f"the left side has {len(label)} components and the right side {len(parts)}."
        )
    if not active(label):
        raise InputError("every component is inactive. Remove the production.")
    children: dict[object, list[str | None]] = {}
    rows = []
    for component, (name, part) in enumerate(zip(label, parts, strict=True)):
        if not part:
            raise InputError(
                f'component {component + 1} has no right side. Write "" for no words, '
                "or () if it is inactive."
            )
        if (name is None) != (part == [_NOTHING]):
            raise InputError(f"component {component + 1} must be () on both sides or on neither.")
        rows.append(() if name is None else _row(part, component, len(label), children))
    return Production(label, tuple(map(tuple, children.values())), tuple(rows), weight, line)


def _row(
    tokens: list[_Token], component: int, dimension: int, children: dict[object, list[str | None]]
) -> Row:
    """Read one component's right side, and enter its nonterminals among the children."""
    row: list[str | int] = []
    seen: Counter[str] = Counter()
    for token in tokens:
        if token.kind == "words":
            row += unescape(token.text[1:-1]).split()
            continue
        if token.text == GAP_MARK and token.kind == "mark":
            if GAP in row:
                raise InputError(f"component {component + 1} has two gaps, and the limit is one.")
            row.append(GAP)
            continue
        if token.kind != "name":
            raise InputError(f"{token.text} is out of place among the words and nonterminals.")
        name, link = _name_and_link(token)
        seen[name] += link is None
        key = (name, seen[name]) if link is None else int(link)
        child = children.setdefault(key, [None] * dimension)
        number = list(children).index(key)
        if row.count(number) == 2 or child[component] not in (None, name):
            raise InputError(
                f"the link :{link} stands too often in component {component + 1}. Only a "
                "constituent with a gap stands twice, under one name."
            )
        child[component] = name
        row.append(number)
    return tuple(row)


def _productions(tokens: list[_Token], line: int) -> list[Production]:
    sides = _split(tokens, _ARROW)
    if len(sides) != 2:
        raise InputError("a production has one arrow, as in S -> V NP / NP V.")
    return [_production(_label(sides[0]), right, line) for right in _split(sides[1], _BAR)]


def parse_grammar(lines: str | Iterable[str], name: str = "<grammar>") -> Grammar:
    """Read a grammar from its text. Any mistake is an InputError with its line."""
    productions: list[Production] = []
    start: Label | None = None
    start_line = 0
    for number, line in enumerate(lines.split("\n") if isinstance(lines, str) else lines, 1):
        try:
            tokens = list(_tokenize(line))
            if tokens[:1] == [_Token("name", "%start")]:
                start, start_line = _label(tokens[1:]), number
            elif tokens:
                productions += _productions(tokens, number)
        except InputError as error:
            raise InputError(f"{name}:{number}: {error}") from None
    if not productions:
        raise InputError(f"{name} has no productions.")
    first = productions[0].label
    if start is not None and len(start) == 1:
        start *= len(first)
    grammar = Grammar(start or first, tuple(productions), name)
    _check_dimensions(grammar)
    _check_gaps(grammar)
    if all(production.label != grammar.start for production in productions):
        raise InputError(f"{name}:{start_line}: no production rewrites the start label.")
    return grammar


def _check_dimensions(grammar: Grammar) -> None:
    first = grammar.productions[0]
    for production in grammar.productions:
        if len(production.label) != len(first.label):
            raise InputError(
                f"{grammar.name}:{production.line}: this production has {len(production.label)} "
                f"components, but the one on line {first.line} has {len(first.label)}. "
                "Write () for an inactive component."
            )


def _check_gaps(grammar: Grammar) -> None:
    """A label has its gaps in the same components everywhere, and the start label has none."""
    first_uses = {grammar.start: ([False] * grammar.dimension, "as the start label")}
    for production in grammar.productions:
        uses = [(production.label, [GAP in row for row in production.rows])]
        for number, child in enumerate(production.children):
            uses.append((child, [row.count(number) == 2 for row in production.rows]))
        for label, gaps in uses:
            expected, place = first_uses.setdefault(label, (gaps, f"on line {production.line}"))
            if gaps != expected:
                raise InputError(
                    f"{grammar.name}:{production.line}: {format_label(label)} has other gaps here "
                    f"than {place}. A label with {GAP_MARK} in its productions stands twice in "
                    "its parent, as in VP:1 NP VP:1."
                )


def check_defined(grammar: Grammar) -> None:
    """Refuse a child that no production rewrites: a typing slip, or a link left out."""
    defined = {production.label for production in grammar.productions}
    for production in grammar.productions:
        for child in production.children:
            if child not in defined:
                raise InputError(
                    f"{grammar.name}:{production.line}: no production rewrites "
                    f"{format_label(child)}. Put words in quotes, and link nonterminals of "
                    "different names by a number, as in NP:1 / GN:1."
                )


def read_grammar(path: str | Path) -> Grammar:
    """Read a complete grammar from a file."""
    grammar = parse_grammar(read_lines(path), display_name(path))
    check_defined(grammar)
    return grammar


def format_label(label: Label) -> str:
    return " / ".join(INACTIVE if name is None else escape_name(name) for name in label)


def format_production(production: Production) -> str:
    def symbol(entry: str | int, component: int) -> str:
        if isinstance(entry, str):
            return quote(entry)
        if entry == GAP:
            return GAP_MARK
        name = escape_name(str(production.children[entry][component]))
        needs_link = len(production.label) > 1 or production.rows[0].count(entry) > 1
        return f"{name}:{entry + 1}" if needs_link else name

    rows = (
        INACTIVE if name is None else " ".join(symbol(entry, component) for entry in row) or '""'
        for component, (name, row) in enumerate(zip(production.label, production.rows, strict=True))
    )
    weight = "" if production.weight == 1 else f" [{production.weight!r}]"
    return f"{format_label(production.label)} -> {' / '.join(rows)}{weight}"


def format_grammar(grammar: Grammar) -> str:
    """The text that `parse_grammar` reads back."""
    lines = [f"%start {format_label(grammar.start)}", *map(format_production, grammar.productions)]
    return "\n".join(lines) + "\n"
