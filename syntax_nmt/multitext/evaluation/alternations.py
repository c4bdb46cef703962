"""The ideal world: an output is right if and only if it parses together with its reference.

A catalogue is a grammar whose first component reads the reference's tree, brackets and all, and
whose second reads the output. The productions that change nothing are added for each tree.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import zip_longest

from syntax_nmt.errors import InputError
from syntax_nmt.files import display_name, read_lines
from syntax_nmt.multitext.chart.records import EXACT
from syntax_nmt.multitext.evaluation.metric import Metric, tokenize
from syntax_nmt.multitext.grammars.estimation import as_multitree
from syntax_nmt.multitext.grammars.grammar import Grammar, Production, Row, Sentence
from syntax_nmt.multitext.grammars.notation import check_defined, format_grammar, parse_grammar
from syntax_nmt.multitext.parser import Parser
from syntax_nmt.text.normalize import fold_punctuation, normalize
from syntax_nmt.trees.brackets import escape_penn
from syntax_nmt.trees.cleaning import clean
from syntax_nmt.trees.formats import read_trees
from syntax_nmt.trees.graph import ROOT
from syntax_nmt.trees.matching import match_leaves
from syntax_nmt.trees.tree import Tree

ENGLISH = "english"
_ANY, _RUN, _WORD = "ANY", "RUN", "WORD"
_ALWAYS_CAPITAL = re.compile(r"I(?:['’].*)?|.+[A-Z].*")


def read_alternations(path: str) -> Grammar:
    """A catalogue or a plain grammar of two components, from a file; or the one for ENGLISH."""
    if path == ENGLISH:
        return parse_grammar(files(__package__).joinpath("english.gmtg").read_text("utf-8"), path)
    grammar = parse_grammar(read_lines(path), display_name(path))
    if grammar.dimension != 2:
        raise InputError(f"{path} must have two components: the reference, then the output.")
    if not reads_trees(grammar):
        check_defined(grammar)
    return grammar


def reads_trees(grammar: Grammar) -> bool:
    """Whether it is a catalogue: its first component has an opening bracket with a label."""
    return any(re.match(r"\(\w", str(x)) for rule in grammar.productions for x in rule.rows[0])


def describe(grammar: Grammar) -> str:
    """Its part of a signature."""
    return f"grammar:{hashlib.sha256(format_grammar(grammar).encode()).hexdigest()[:8]}"


class GrammarMetric(Metric):
    """1 if the words of the reference and of the output parse under a plain grammar, else 0."""

    name = "parsable"

    def __init__(self, grammar: Grammar) -> None:
        self._parser, self.settings = Parser(grammar), f"case:mixed|tok:13a|{describe(grammar)}"

    def compare(self, reference: str, output: str) -> float:
        texts = [tokenize(reference), tokenize(output)]
        return float(self._parser.parse(texts, EXACT).forest.has_parse)


def _characters(text: str, starts_sentence: bool = False) -> Sentence:
    """The output is read by its characters, so that it need not be split as the tree is."""
    characters = list(re.sub("``|''", '"', fold_punctuation(text)).replace(" ", ""))
    first = next((place for place, letter in enumerate(characters) if letter.isalnum()), None)
    if starts_sentence and first is not None:
        characters[first] = f"^{characters[first]}"
    return characters


def _production(label: str, children: tuple[str, ...], first: Row, second: Row) -> Production:
    return Production((label, label), tuple((name, name) for name in children), (first, second))


def linearize(node: Tree | str) -> Sentence:
    """The tree as `(TOP (NP (NNP Pat ) ) )`."""
    if isinstance(node, str):
        return [escape_penn(node)]
    return [f"({node.label}", *(x for child in node.children for x in linearize(child)), ")"]


def _tagged(node: Tree) -> list[tuple[str, str]]:
    parts = ([(node.label, x)] if isinstance(x, str) else _tagged(x) for x in node.children)
    return [pair for part in parts for pair in part]


def capitalized(word: str) -> str:
    return re.sub(r"\w", lambda letter: letter[0].upper(), word, count=1)


def spellings(tree: Tree) -> Iterator[tuple[str, str]]:
    """Each word inside a sentence, and at the start of one. Only the capital differs."""
    tagged = _tagged(tree)
    first = next((n for n, (_, word) in enumerate(tagged) if any(map(str.isalnum, word))), None)
    has_capitals = first is not None and not tagged[first][1].islower()
    for position, (tag, leaf) in enumerate(tagged):
        word = normalize(leaf)
        keeps_case = position != first or tag.startswith("NNP") or _ALWAYS_CAPITAL.fullmatch(word)
        yield word if keeps_case else word.lower(), capitalized(word) if has_capitals else word


def unchanged(tree: Tree, said: Sequence[Sequence[Row]]) -> list[Production]:
    """The productions that say the same in both components, given the ways to say each word."""
    found = [
        _production(_RUN, (_ANY,), (0,), (0,)),
        _production(_RUN, (_RUN, _ANY), (0, 1), (0, 1)),
        _production(_ANY, (_WORD,), (0,), (0,)),
    ]
    for label in (str(node.label[0]) for node in as_multitree(tree).nodes()):
        found.append(_production(_ANY, (label,), (0,), (0,)))
        found.append(_production(label, (_RUN,), (f"({label}", 0, ")"), (0,)))
    for leaf, rows in zip(tree.leaves(), said, strict=True):
        label = f"={normalize(leaf).lower()}"
        found.append(_production(_WORD, (label,), (0,), (0,)))
        found += [_production(label, (), (escape_penn(leaf),), row) for row in rows]
    return list(dict.fromkeys(found))


def read_reference_trees(path: str, text_path: str, lines: Sequence[str]) -> dict[str, Tree]:
    """The tree of each reference, by its normalised text. Blank lines need no tree."""
    trees = (tree for tree in map(clean, read_trees(path)) if tree.children)
    numbered = ((number, text) for number, text in enumerate(map(normalize, lines), 1) if text)
    found = {}
    for line, tree in zip_longest(numbered, trees):
        if line is None:
            raise InputError(f"{path} has more trees than {text_path} has sentences.")
        if tree is None or match_leaves(tree.leaves(), line[1].split()) is None:
            raise InputError(
                f"{text_path}:{line[0]}: the next tree in {path} is not this line's. "
                "Give one tree for each line, in the same order."
            )
        found[line[1]] = tree
    return found


class CatalogueMetric(Metric):
    """1 if the catalogue's alternations can turn the reference into the output, else 0."""

    name = "alternations"

    def __init__(self, catalogue: Grammar, trees: Mapping[str, Tree]) -> None:
        """`trees` has the tree of each reference, by its normalised text."""
        self._trees, self.settings = trees, f"case:mixed|tok:chars|{describe(catalogue)}"
        spelt = (
            replace(production, rows=(production.rows[0], _spelt(production.rows[1])))
            for production in catalogue.productions
        )
        self._catalogue = replace(catalogue, start=(ROOT, ROOT), productions=tuple(spelt))

    def compare(self, reference: str, output: str) -> float:
        if output == reference:
            return 1.0
        tree = clean(self._trees[reference])
        said = [
            [tuple(_characters(inside)), tuple(_characters(opening, starts_sentence=True))]
            for inside, opening in spellings(tree)
        ]
        productions = (*self._catalogue.productions, *unchanged(tree, said))
        parser = Parser(replace(self._catalogue, productions=productions))
        texts = [linearize(tree), _characters(output, starts_sentence=True)]
        return float(parser.parse(texts, EXACT).forest.has_parse)


def _spelt(row: Row) -> Row:
    return tuple(
        x for entry in row for x in (_characters(entry) if isinstance(entry, str) else [entry])
    )
