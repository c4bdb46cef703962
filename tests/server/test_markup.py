"""HTML keeps its tags, whatever the model does with them."""

import asyncio
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_nmt.server.markup import translate_html
from tests.protection.conftest import scripted


def keeping(line):
    return re.sub(
        r"<[^>]*>|\{x\d+\}|[^<{]+", lambda m: m[0] if m[0][0] in "<{" else m[0].upper(), line
    )


def losing(line):
    return re.sub(r"</?[gx]\d+/?>", "", line).upper()


def translated(source, write, seen=None):
    async def translate(lines):
        if seen is not None:
            seen.extend(lines)
        return [[write(line)] for line in lines]

    return asyncio.run(translate_html([source], translate))[0]


@pytest.mark.parametrize("write", [keeping, losing])
@pytest.mark.parametrize(
    "template",
    [
        "<!DOCTYPE html><P class=x>{one}</P>\n<ul>\n <li>{two}<li>{three}<br>{one}</ul>",
        "{one} <a href='?a=1&amp;b=>' title=\"it's\">{two} <b>{three}</b></a>.",
        "<!-- a <b>note</b> --><script>if (a<b) go('</p>')</script>{one}<style>p {{}}</style>",
        "{one} <code>ls <b>-l</b></code> {two} <img src=a.png alt=kept> {three}",
        '<span translate="no">a <span>b</span> c</span> {one} <i class="x notranslate">d</i>',
        "<pre>  kept\n</pre><p>{one} &amp; {two} &lt; 3</p><p>&nbsp;12&#33;</p>",
        "{one} <b>{two} <i>{three}</b> {one}</i></u> {two} <a href=",
    ],
)
def test_only_the_text_changes(template, write):
    words = {word: word for word in ("one", "two", "three")}
    expected = template.format(**{word: word.upper() for word in words})
    assert translated(template.format(**words), write) == expected


def test_a_sentence_is_read_whole_and_its_tags_may_move():
    seen = []
    source = '<p>the <a href="x">red\n  boat</a> left</p>'
    assert translated(source, lambda _: "<g1>thuyền đỏ</g1> đi", seen) == (
        '<p><a href="x">thuyền đỏ</a> đi</p>'
    )
    assert seen == ["the <g1>red boat</g1> left"]


@pytest.mark.parametrize("wrong", ["</g1>b<g1>", "<g1>b</g1><g1>", "<g1>b</g2>", "b"])
def test_tags_that_come_back_wrong_are_not_trusted(wrong):
    found = translated("a <b>b</b>", lambda line: wrong if "<" in line else line.upper())
    assert found == "A <b>B</b>"


def test_a_translator_keeps_the_tags_of_a_sentence_read_whole():
    translator = scripted(terms={"boat": "Kahn & Co"})
    source = "<p><code>a b</code> saw the <a href=x>red <b>boat</b></a> in <img src=a> 48213.</p>"
    assert translated(source, translator.translate) == source.replace("boat", "Kahn &amp; Co")
    assert len(translator.read()) == 1


def test_text_never_becomes_a_tag():
    source = "&lt;g1&gt;a&lt;/g1&gt; <b>&lt;script&gt;</b>"
    assert translated(source, str) == source
    assert translated("a", lambda _: "<img src=x>") == "&lt;img src=x&gt;"


@given(
    st.lists(st.sampled_from(["<b>", "</b>", "<p>", "<br/>", "<code>", "</code>", "a", "b c", "."]))
)
def test_a_model_that_copies_changes_nothing(parts):
    assert translated("".join(parts), str) == "".join(parts)
