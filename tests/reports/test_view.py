"""`syntax-nmt view` from end to end, and its page in a browser."""

import html
import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from syntax_nmt.cli import main
from syntax_nmt.reports.drawing.attention import Reading, attention_figure
from syntax_nmt.reports.view import multitree_figures, read_attention, write_figures
from syntax_nmt.text.subwords import SENTENCEPIECE, Subwords
from syntax_nmt.trees.graph import Graph
from tests.dependencies import MARKET, with_heads

MULTITREE = (
    '(S/S 1 2 / 2 1 (V/V "Wash" / "moy") (NP/NP 1 2 / 2 (D/_ "the" /) (N/N "dishes" / "Pasudu")))'
)
MARKUP = ["</svg><script>window.ran=1</script>", '"><img src=x onerror=window.ran=1>', "&amp;\x01"]


def find(root, tag, kind=None):
    found = root.iter(f"{{http://www.w3.org/2000/svg}}{tag}")
    return [each for each in found if kind in (None, each.get("class"))]


def texts(root, kind):
    return [find(group, "text")[0].text for group in find(root, "g", kind)]


@pytest.fixture
def view(tmp_path):
    def run(content, *options, output="out.svg", status=0):
        (tmp_path / "in").write_bytes(content.encode())
        arguments = ["view", tmp_path / "in", "-o", tmp_path / output, "--overwrite", *options]
        assert main(list(map(str, arguments))) == status
        if status:
            return (tmp_path / output).exists()
        written = (tmp_path / output).read_text(encoding="utf-8")
        return ElementTree.fromstring(written) if output.endswith(".svg") else written

    return run


@pytest.fixture(scope="session")
def export(sample_data, checkpoint, tiny_parser, tmp_path_factory):
    def run(mode):
        folder = tmp_path_factory.mktemp("viewed") / "model"
        arguments = [sample_data, "--path", checkpoint(mode=mode), "-o", folder]
        arguments += ["--parser", tiny_parser] if mode == "syntax" else []
        assert main(["export", *map(str, arguments)]) == 0
        return folder

    return run


def test_trees_alone(view):
    drawn = view("( (S (NP-SBJ (PRP We))\n (-LRB- -LRB-)))\n\n(())\n(X y)", "--input-format=trees")
    assert texts(drawn, "node") == ["TOP", "S", "NP", "PRP", "-LRB-", "We", "(", "TOP", "X", "y"]


def test_dependency_trees_with_a_crossing_arc(view):
    drawn = view(f"{with_heads([3, 0, 2])}\n{MARKET}", "--input-format=conllu")
    assert texts(drawn, "node")[:10] == ["TOP", "r2", "X", "r3", "r1", "X", "X", "w1", "w2", "w3"]
    assert len(find(drawn, "path", "crossing")) == 1


def test_bytes_and_accents_are_shown_with_their_letters():
    zhong, accent = ["<0xE4>", "<0xB8>", "<0xAD>"], ["<0xCC>", "<0xA9>"]
    pieces = ("▁b", "ó", *accent, "▁", *zhong, *zhong, "▁&", "amp", ";")
    size = len(pieces)
    graph = Graph(("TOP", "A", "B"), (-1, 0, 0), (1,) * 4 + (2,) * (size - 4))
    attention = SimpleNamespace(
        source=np.eye(size + 1), graph=graph, nodes=np.ones((size + 1, size + 3))
    )
    pipeline = SimpleNamespace(
        post_process=SENTENCEPIECE, subwords=Subwords(SENTENCEPIECE), lossless=True
    )
    translator = SimpleNamespace(pipeline=pipeline, attention=lambda sentence: attention)
    sentence = SimpleNamespace(source=pieces, target=pieces, text="", swaps=())
    reading = read_attention(translator, sentence)
    assert reading.source == ["b·", "ó\u0329", "中·", "中", "&·", "amp·", ";"]
    assert reading.words == ["bó\u0329", "中", "中", "&amp;"]
    assert reading.graph.token_parents == (1, 1, 2, 2, 2, 2, 2)
    assert reading.over_source[0].tolist() == [0.25, 0.75, 0, 0, 0, 0, 0, 0]
    assert reading.over_nodes[0].tolist() == [1, 1, 1, 1, 3, 4, 3, 1, 1, 1]


def test_a_multitree_links_its_words(view):
    drawn = view(f"\n{MULTITREE}\n", "--input-format=multitrees")
    names = {}
    for text, node in zip(texts(drawn, "node"), find(drawn, "g", "node"), strict=True):
        names.setdefault(node.get("data-name"), []).append(text)
    linked = [names[link.get("data-name")] for link in find(drawn, "path", "link")]
    assert ["V", "Wash", "V", "moy"] in linked
    assert ["N", "dishes", "N", "Pasudu"] in linked
    assert ["D", "the"] in names.values()


def test_a_node_is_drawn_only_where_it_has_words(view):
    drawn = view('(S/S 1 2 / 1 2 (D/D "the" /) (N/N "&amp;" / "i"))', "--input-format=multitrees")
    assert texts(drawn, "node") == ["S", "D", "N", "the", "&", "S", "N", "i"]


@pytest.mark.parametrize(("row", "links"), [('(A "a")', 0), ('(A/A/A "a" / "b" / "c")', 2)])
def test_multitrees_of_other_dimensions(view, row, links):
    assert len(find(view(row, "--input-format=multitrees"), "path", "link")) == links


def test_mistakes_leave_no_file(view, capsys):
    assert not view("We left.", status=1)
    assert not view("\n", "--input-format=trees", status=1)
    assert not view("(X y)\n(X y", "--input-format=trees", output="out.html", status=1)
    assert not view("(X y)", "--input-format=trees", output="out.png", status=1)
    errors = capsys.readouterr().err
    for cause in ("needs a --model", "nothing to draw", "in:2: a bracket", "must end in .html"):
        assert cause in errors


def test_a_model_shows_the_attention_behind_its_translation(view, export, sample_text):
    from syntax_nmt import Translator

    model = export("syntax")
    translator = Translator.load(model, precision="fp32")
    trees = (sample_text / "test.en.trees").read_text(encoding="utf-8").splitlines()
    sentences = [each.sentences[0] for each in translator.translate_lines(trees, "trees")]
    tree, sentence = next(
        pair for pair in zip(trees, sentences, strict=True) if "@@" in "".join(pair[1].target)
    )
    options = ("--model", model, "--precision=fp32", "--input-format=trees", "--word=1")
    drawn = view(tree, *options)
    assert texts(drawn, "row") == " ".join(sentence.target).replace("@@ ", "").split()
    assert texts(drawn, "node")[: len(sentence.graph.labels)] == list(sentence.graph.labels)

    attention, reading = translator.attention(sentence), read_attention(translator, sentence)
    split = next(at for at, piece in enumerate(sentence.target) if piece.endswith("@@"))
    end = next(at for at in range(split, 99) if not sentence.target[at].endswith("@@")) + 1
    assert reading.over_source[split] == pytest.approx(attention.source[split:end].mean(0))
    shades = [float(find(node, "rect")[0].get("fill-opacity")) for node in find(drawn, "g", "node")]
    assert shades == pytest.approx(reading.over_nodes[0] / reading.over_nodes[0].max(), abs=0.01)

    page = view("We saw it. They left.\n\nThe end.\n", "--model", model, output="out.html")
    assert page.count("<section>") == 3


def test_a_baseline_has_only_its_attention_over_words(view, export):
    page = view("We saw the boat.", "--model", export("none"), output="out.html")
    assert "This model reads no tree." in page
    assert "most attended node" not in page


@pytest.fixture
def figure():
    """Output word n looks at source word n + 1 and at node n. All its text is markup."""
    graph = Graph(("TOP", MARKUP[0], "WHADVP"), (-1, 0, 0), (1, 1, 2, 2))
    source = [*MARKUP, "Người"]
    reading = Reading(source, graph, MARKUP[0], MARKUP, np.eye(3, 5, 1), np.eye(3, 7))
    return attention_figure(reading)


def test_text_stays_text_in_svg(figure, tmp_path):
    write_figures([figure], tmp_path / "out.svg")
    root = ElementTree.parse(tmp_path / "out.svg").getroot()
    assert texts(root, "row") == [*MARKUP[:2], "&amp;\ufffd"]
    assert not find(root, "script") and not find(root, "img")


# Opens the page in a frame, acts as a reader would, and reports what the page then shows.
READER = """<iframe src="page.html" width="1200" height="2000"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (what) => [...page.querySelectorAll(what)];
  const point = (at) => at.dispatchEvent(new MouseEvent("mouseover", {bubbles: true}));
  const lit = () => ({
    words: all(".source span").map((word) => /0\\.8\\)/.test(word.style.background)).indexOf(true),
    nodes: all(".node rect").map((box) => box.getAttribute("fill-opacity")).indexOf("1"),
  });
  const seen = {};
  point(all("button")[1]);
  seen.pointed = lit();
  all("button")[1].dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
  seen.moved = lit();
  point(all(".row")[0]);
  seen.row = lit();
  point(all(".node").find((node) => node.textContent === "moy"));
  seen.partners = all(".node.partner").map((node) => node.textContent);
  seen.overflowing = all(".node").filter(
    (node) => node.lastChild.getBBox().width > node.firstChild.getBBox().width).length;
  seen.ran = Boolean(frames[0].ran) || all("img, section script").length > 0;
  seen.title = all("h2")[0].textContent;
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_in_a_browser(figure, tmp_path):
    (tmp_path / "multitrees").write_text(MULTITREE)
    write_figures([figure, *multitree_figures(tmp_path / "multitrees")], tmp_path / "page.html")
    (tmp_path / "reader.html").write_text(READER)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run(
        [*command, (tmp_path / "reader.html").as_uri()], capture_output=True, text=True, check=True
    )
    assert json.loads(html.unescape(re.search("<pre>(.*)</pre>", shown.stdout)[1])) == {
        "pointed": {"words": 2, "nodes": 1},
        "moved": {"words": 3, "nodes": 2},
        "row": {"words": 1, "nodes": 0},
        "partners": ["V", "Wash", "V", "moy"],
        "overflowing": 0,
        "ran": False,
        "title": MARKUP[0],
    }
