"""A toy bitext whose links are known, and a way to run the command."""

import random
from dataclasses import dataclass

import pytest

from syntax_nmt.cli import main

NOUNS = {"dog": "con chó", "cat": "mèo", "book": "sách", "house": "nhà", "teacher": "cô giáo"}
ADJECTIVES = {"red": "đỏ", "big": "to", "old": "cũ", "small": "nhỏ"}
VERBS = {"sees": "thấy", "likes": "thích", "finds": "tìm", "wants": "muốn"}


@dataclass
class Pair:
    source: str
    target: str
    tree: str


def _noun_phrase(choose):
    noun, adjective = choose(sorted(NOUNS)), choose([None, *ADJECTIVES])
    if adjective is None:
        return Pair(noun, NOUNS[noun], f"(NP (NN {noun}))")
    tree = f"(NP (JJ {adjective}) (NN {noun}))"
    return Pair(f"{adjective} {noun}", f"{NOUNS[noun]} {ADJECTIVES[adjective]}", tree)


@pytest.fixture(scope="session")
def pairs():
    """Adjectives follow their nouns in the target, and two nouns have two syllables."""
    choose, made = random.Random(0).choice, []
    for _ in range(400):
        one, verb, other = _noun_phrase(choose), choose(sorted(VERBS)), _noun_phrase(choose)
        made.append(
            Pair(
                f"{one.source} {verb} {other.source}",
                f"{one.target} {VERBS[verb]} {other.target}",
                f"(TOP (S {one.tree} (VP (VBZ {verb}) {other.tree})))",
            )
        )
    return made


@pytest.fixture(scope="session")
def bitext(pairs, tmp_path_factory):
    """A folder with the files source, target and tree."""
    folder = tmp_path_factory.mktemp("bitext")
    for name in ("source", "target", "tree"):
        (folder / name).write_text("".join(f"{getattr(p, name)}\n" for p in pairs), "utf-8")
    return folder


@pytest.fixture(scope="session")
def model(bitext):
    texts = [bitext / "source", bitext / "target", "--trees", bitext / "tree"]
    assert main(["multitext", "train", *map(str, texts), "-o", str(bitext / "model")]) == 0
    return bitext / "model"


@pytest.fixture
def write(tmp_path):
    def written(name, *lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return tmp_path / name

    return written


@pytest.fixture
def run(capsys):
    """The lines that `syntax-nmt multitext ...` writes."""

    def lines(*arguments):
        status = main(["multitext", *map(str, arguments)])
        output, errors = capsys.readouterr()
        assert status == 0, errors
        return output.splitlines()

    return lines


@pytest.fixture
def refusal(capsys):
    """The message with which it stops."""

    def message(*arguments):
        assert main(["multitext", *map(str, arguments)]) == 1
        return capsys.readouterr().err

    return message
