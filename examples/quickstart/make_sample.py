"""Write a small English-Vietnamese corpus with trees, from a seeded grammar.

    python examples/quickstart/make_sample.py OUTDIR

In "The boy watched the sailor with the telescope ." the last phrase belongs to the verb or to the
noun. Vietnamese must say which, both are equally frequent, and only the tree tells them apart.
The grammar and its Vietnamese are model-written. The text is tokenised.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SEED = 1
TABLE_ROWS = 1000

PEOPLE = {
    "boy": "cậu bé",
    "girl": "cô bé",
    "teacher": "thầy giáo",
    "doctor": "vị bác sĩ",
    "farmer": "người nông dân",
    "sailor": "người thủy thủ",
    "driver": "anh tài xế",
    "painter": "người họa sĩ",
    "soldier": "người lính",
    "nurse": "cô y tá",
    "cook": "người đầu bếp",
    "tourist": "du khách",
}
ADJECTIVES = {
    "tall": "cao lớn",
    "tired": "mệt mỏi",
    "friendly": "thân thiện",
    "clever": "thông minh",
    "shy": "nhút nhát",
}
TOOLS = {
    "telescope": "chiếc kính viễn vọng",
    "camera": "chiếc máy ảnh",
    "phone": "chiếc điện thoại",
    "flashlight": "chiếc đèn pin",
    "whistle": "cái còi",
    "bell": "cái chuông",
    "drum": "cái trống",
    "pencil": "cây bút chì",
    "brush": "cây cọ",
    "rope": "sợi dây thừng",
    "ladder": "cái thang",
}
# Each verb comes with the tools that make sense for it, so that both readings are plausible.
TRANSITIVE = {
    "watched": ("quan sát", ("telescope", "camera")),
    "photographed": ("chụp ảnh", ("camera", "phone")),
    "found": ("tìm ra", ("flashlight", "telescope")),
    "called": ("gọi", ("phone", "whistle")),
    "woke": ("đánh thức", ("bell", "drum", "whistle")),
    "drew": ("vẽ", ("pencil", "brush")),
    "rescued": ("cứu", ("rope", "ladder")),
}
INTRANSITIVE = {"slept": "ngủ", "sang": "hát", "waited": "đợi", "worked": "làm việc"}
PLACES = {"garden": "vườn", "kitchen": "bếp", "park": "công viên", "library": "thư viện"}


@dataclass(frozen=True)
class Phrase:
    english: str
    vietnamese: str
    tree: str


def word(tag: str, english: str, vietnamese: str = "") -> Phrase:
    return Phrase(english, vietnamese, f"({tag} {english})")


def phrase(label: str, template: str, *children: Phrase) -> Phrase:
    """The children in English order. The template puts their Vietnamese in its own."""
    return Phrase(
        " ".join(child.english for child in children),
        " ".join(template.format(*(child.vietnamese for child in children)).split()),
        f"({label} {' '.join(child.tree for child in children)})",
    )


def pick(rng: random.Random, tag: str, lexicon: dict[str, str]) -> Phrase:
    return word(tag, *rng.choice(list(lexicon.items())))


def determiner(rng: random.Random, starts_sentence: bool = False) -> Phrase:
    english, vietnamese = rng.choice([("the", ""), ("the", ""), ("a", "một")])
    return word("DT", english.capitalize() if starts_sentence else english, vietnamese)


def person(rng: random.Random, starts_sentence: bool = False) -> Phrase:
    article, noun = determiner(rng, starts_sentence), pick(rng, "NN", PEOPLE)
    if rng.random() < 0.25:
        return phrase("NP", "{0} {2} {1}", article, pick(rng, "JJ", ADJECTIVES), noun)
    return phrase("NP", "{0} {1}", article, noun)


def sentence(subject: Phrase, predicate: Phrase) -> Phrase:
    clause = phrase("S", "{0} đã {1} .", subject, predicate, word(".", "."))
    return Phrase(clause.english, clause.vietnamese.capitalize(), f"(TOP {clause.tree})")


def plain(rng: random.Random) -> list[Phrase]:
    """A sentence with one reading."""
    if rng.random() < 0.6:
        verb, (vietnamese, _) = rng.choice(list(TRANSITIVE.items()))
        predicate = phrase("VP", "{0} {1}", word("VBD", verb, vietnamese), person(rng))
    else:
        place = phrase("NP", "{1}", word("DT", "the"), pick(rng, "NN", PLACES))
        where = phrase("PP", "trong {1}", word("IN", "in"), place)
        predicate = phrase("VP", "{0} {1}", pick(rng, "VBD", INTRANSITIVE), where)
    return [sentence(person(rng, starts_sentence=True), predicate)]


def ambiguous(rng: random.Random) -> list[Phrase]:
    """One string read twice: the subject uses the tool, then the object carries it."""
    english, (vietnamese, tools) = rng.choice(list(TRANSITIVE.items()))
    verb, name = word("VBD", english, vietnamese), rng.choice(tools)
    tool = phrase("NP", "{0} {1}", determiner(rng), word("NN", name, TOOLS[name]))
    with_tool = phrase("PP", "{1}", word("IN", "with"), tool)
    subject, other = person(rng, starts_sentence=True), person(rng)
    on_verb = phrase("VP", "dùng {2} để {0} {1}", verb, other, with_tool)
    on_noun = phrase("VP", "{0} {1}", verb, phrase("NP", "{0} đang cầm {1}", other, with_tool))
    return [sentence(subject, on_verb), sentence(subject, on_noun)]


def write_sample(directory: str | Path) -> None:
    """Write train, valid, test and ambiguous, each as .en, .vi and .en.trees.

    No English string is in two of them. `ambiguous` has each string on two lines in a row, first
    with the phrase attached to the verb, then to the noun. corpus.tsv has the first
    training pairs as plain text.
    """
    rng = random.Random(SEED)
    seen: set[str] = set()

    def draw(rule: Callable[[random.Random], list[Phrase]], strings: int) -> list[Phrase]:
        drawn: list[Phrase] = []
        wanted = len(seen) + strings
        while len(seen) < wanted:
            readings = rule(rng)
            if readings[0].english not in seen:
                seen.add(readings[0].english)
                drawn += readings
        return drawn

    splits = {"ambiguous": draw(ambiguous, 100)}
    for name, strings in (("test", 50), ("valid", 50), ("train", 1200)):
        splits[name] = draw(ambiguous, strings) + draw(plain, strings)
        rng.shuffle(splits[name])

    directory = Path(directory)
    directory.mkdir(parents=True, exist_ok=True)
    for name, sentences in splits.items():
        for suffix, field in (("en", "english"), ("vi", "vietnamese"), ("en.trees", "tree")):
            lines = "".join(f"{getattr(each, field)}\n" for each in sentences)
            (directory / f"{name}.{suffix}").write_text(lines, encoding="utf-8")
    rows = [f"{each.english}\t{each.vietnamese}\n" for each in splits["train"][:TABLE_ROWS]]
    table = "".join(["English\tVietnamese\n", *rows]).replace(" .", ".")
    (directory / "corpus.tsv").write_text(table, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the demo's English-Vietnamese sample.")
    parser.add_argument("directory", metavar="OUTDIR")
    write_sample(parser.parse_args().directory)
