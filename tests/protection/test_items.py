"""Each item is in the output once, whatever the engine writes."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.protection.items import find_items
from syntax_nmt.protection.lexicon import Lexicon
from syntax_nmt.protection.stand_ins import TAUGHT
from tests.protection.conftest import CORPUS, SETUPS, scripted

NUMBERS = ["48213", "-5", "$1,200.50", "75%", "10:30", "2020-01-02", "1 200 000", "3½", "٣٤"]
NUMBERS += ["+1 (555) 123-4567", "0803 123 4567"]
CODE = ["https://a.org/x_(y)?q=1&r=2", "www.b.com/x", "a.b+c@d.co.uk", "example.com/a?b=1"]
CODE += ["notes.txt", "/usr/bin/env", "{name}", "{{ a }}", "${x}", "%s", "%(n)d", "%1$s", "$HOME"]
CODE += ["`ls -l. Now`", "--dry-run", "max_len", "os.getcwd()", "iPhone", "COVID-19", "H1N1", "C++"]
CODE += ["@bob", "#tag", "v1.2.3", "&nbsp;", "<kbd>Alt Gr</kbd>"]
SIGNS = ["👨\u200d👩\u200d👧", "🇳🇬", "1\ufe0f\u20e3", "👍🏽", "♫", "<br/>", "\ue000"]
ITEMS = NUMBERS + CODE + SIGNS


@pytest.mark.parametrize("frame", ["We saw {} here.", "We saw ({}), too", "We saw {}."])
def test_items_are_found_whole(frame):
    for item in ITEMS:
        assert [each.text for each in find_items(frame.format(item))] == [item]


def test_prose_has_none():
    assert not find_items(
        "Mr. O'Neil, e.g. the U.S. envoy, said a < b > c and/or well-known (sic)."
    )


@pytest.mark.parametrize("setup", ["taught", "numerals"])
def test_an_engine_that_copies_changes_nothing(setup):
    lines = [f"We saw {item} here, ({item}) and {item}." for item in ITEMS]
    lines += ["We paid " + ", ".join(map(str, range(7295, 7320))) + "."]
    assert scripted(setup=setup).translate(lines) == lines


def careless(seed):
    """Drops, repeats and shuffles subwords, and writes stand-ins that it was not given."""
    rng = random.Random(seed)

    def write(subwords):
        spare = [each for each in TAUGHT.spellings if subwords[0].startswith("▁")]
        written = [*rng.choices(subwords, k=rng.randrange(2 * len(subwords))), *spare[:2]]
        return rng.sample(written, len(written))

    return write


@given(
    st.lists(st.sampled_from(ITEMS), max_size=12, unique=True),
    st.sampled_from(list(SETUPS)),
    st.integers(0, 999),
)
def test_a_careless_engine_loses_and_doubles_nothing(items, setup, seed):
    line = f"We saw <b>the <a href='x'>boy</a></b> in <i>it</i> {' or '.join(items)} here."
    output = scripted(careless(seed), setup).translate(line)
    assert re.findall("</?[abi][ >]", re.sub("<i>|</i>", "", output)) in (
        ["<b>", "<a ", "</a>", "</b>"],
        ["<a ", "<b>", "</b>", "</a>"],
        ["<b>", "</b>", "<a ", "</a>"],
        ["<a ", "</a>", "<b>", "</b>"],
    )
    assert output.index("<i>") < output.index("</i>")
    for item in items:
        assert output.count(item) == line.count(item) == 1
    assert not re.search("[\U000f0000-\U0010ffff]", output)


def test_items_follow_their_stand_ins():
    def backwards(subwords):
        first, second = (at for at, each in enumerate(subwords) if each in TAUGHT.spellings)
        written = list(subwords)
        written[first], written[second] = subwords[second], subwords[first]
        return written

    assert scripted(backwards).translate("We saw 12 in 48213.") == "We saw 48213 in 12."


def test_a_lost_item_goes_as_far_in_as_it_stood(setup):
    translator = scripted("a b c d.", setup)
    assert translator.translate("We saw the boat in {place}.") == "a b c d {place}."
    assert translator.translate("%s saw the boat.") == "%s a b c d."


def test_a_changed_number_is_put_right(setup):
    assert scripted("a 4823 b.", setup).translate("We saw the boat in 48213.") == "a 48213 b."


def test_an_item_never_runs_into_a_number():
    glued = scripted(lambda subwords: ["▁", "1", TAUGHT.symbols[find_items("5")[0].kind][0], "0"])
    assert glued.translate("We saw 5km.") == "1 5 0"


@pytest.mark.parametrize(
    "line",
    [
        "We <b>saw</b> the <a href='x. Y'>red <i>boat</i></a>, too.",
        '<b>We</b> saw ("<i>it</i>"). <b>The boy saw it.</b> We <b>paid. We</b> saw it.',
        "We **saw** the [red boat](https://a.org/b).",
    ],
)
def test_tags_hug_their_words(line):
    assert scripted().translate(line) == line


def test_tags_change_no_subword():
    translator = scripted()
    plain, tagged = translator.translate_lines(
        ["We saw the boat.", "<i>We</i> saw <b>the boat</b>."]
    )
    kept = [each for each in tagged.sentences[0].source if each not in TAUGHT.spellings]
    assert tuple(kept) == plain.sentences[0].source


def test_stand_ins_hang_in_the_tree_of_the_real_words():
    tree = (
        "(S (NP (PRP We)) (VP (VBD saw) (NP (CD 48213) (NNS boats)) (PP (IN in) (NP (NNP Zog)))))"
    )
    (best,) = scripted().nbest(trees=tree, n=1)
    source, graph = best.sentences[0].source, best.sentences[0].graph
    tags = [graph.labels[node] for node in graph.token_parents]
    assert [tag for each, tag in zip(source, tags, strict=True) if "<0x" in each] == ["CD", "NNP"]
    assert list(dict.fromkeys(tags)) == ["PRP", "VBD", "CD", "NNS", "IN", "NNP"]
    assert best.text == "We saw 48213 boats in Zog"


def test_a_sentence_that_is_cut_keeps_its_items(setup):
    line = "we saw " + " and the boy saw ".join(map(str, range(100, 200)))
    (result,) = scripted("a b", setup).translate_lines([line])
    assert len(result.sentences) > 1
    assert re.findall(r"\d+", result.text) == re.findall(r"\d+", line)


def test_moses_tokens_stay_tokens():
    line = "We paid &#91; 1,200 &#93; for the &quot; boat &quot; ."
    translator = scripted(setup="moses", terms={"boat": "A&B"}, tokenized=True)
    assert translator.translate(line) == line.replace("boat", "A &amp; B")


def test_unseen_names_are_copied_unless_the_corpus_respells_names():
    line = "Zog saw the boy in Port-Moresby with Ann Lee and 東京. Boats saw it."
    (result,) = scripted().translate_lines([line])
    names = [swap.item.text for each in result.sentences for swap in each.swaps]
    assert names == ["Zog", "Port-Moresby", "Ann Lee", "東京"]

    respelling = Lexicon.learn((line, "ロンドン") for line in CORPUS)
    (result,) = scripted(lexicon=respelling).translate_lines([line])
    assert [swap.item.text for each in result.sentences for swap in each.swaps] == ["東京"]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("1,200", "1,500.25 or 3.141"),
        ("1.200", "1.500,25 or 3,141"),
        ("1 200", "1 500,25 or 3,141"),
    ],
)
def test_numbers_take_the_form_that_the_corpus_gives_them(shown, expected):
    pairs = [(f"{line} 1,200", f"{line} {shown}") for line in CORPUS]
    rest = " on 1.2.2020 for version 3.11."
    translator = scripted(lexicon=Lexicon.learn(pairs))
    assert translator.translate(f"We paid 1,500.25 or 3.141{rest}") == f"We paid {expected}{rest}"
