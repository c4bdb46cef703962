import pytest

from syntax_nmt.data.source import SourceEncoder
from syntax_nmt.text.moses import Moses
from syntax_nmt.text.pipeline import Pipeline
from tests.dependencies import MARKET


@pytest.mark.parametrize("moses", [Moses(), Moses(escape=False, split_hyphens=True), None])
@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("We can't, I'm gonna stay.", "(S We ca n't , I 'm gon na stay .)"),
        ("A well-known song.", "(NP A (ADJP well (HYPH -) known) song .)"),
        ('Mr. Lee said "go" (AT&T).', "(S Mr. Lee said `` go '' -LRB- AT&T -RRB- .)"),
        ("It’s Huế.", "(S It ’s Hue\u0302\u0301 .)"),
    ],
)
def test_a_tree_alone_gives_what_its_sentence_with_the_tree_gives(moses, text, tree):
    encoder = SourceEncoder(Pipeline("en", "vi", moses), None)
    (alone,) = encoder.from_trees([tree])
    assert alone.subwords and [alone] == encoder.from_trees([tree], [text])


@pytest.mark.parametrize(
    ("line", "tokenized", "words"),
    [
        ("Tom &amp; Jerry didn't win.", False, "Tom &amp; amp ; Jerry didn &apos;t win ."),
        ("they typed a@@ here .", False, "they typed a @ @ here ."),
        ("I don &apos;t , &quot; Sir &quot;", True, "I don &apos;t , &quot; Sir &quot;"),
    ],
)
def test_only_the_option_says_that_a_line_is_tokens(line, tokenized, words):
    encoder = SourceEncoder(Pipeline("en", "vi"), None, reads_trees=False, tokenized=tokenized)
    assert encoder.from_text([line])[0].subwords == tuple(words.split())


@pytest.mark.parametrize(
    ("tokenized", "words"), [(False, "Geh zum Markt ."), (True, "Geh zu dem Markt .")]
)
def test_conllu_gives_its_text_or_its_words(tokenized, words):
    encoder = SourceEncoder(Pipeline("de", "en"), None, tokenized=tokenized)
    good, bad, other, blank = encoder.from_conllu([MARKET, "(S a)", f"# text = Nein\n{MARKET}", ""])
    assert good.subwords == tuple(words.split()) and "obl" in good.graph.labels
    assert "not CoNLL-U" in bad.refusal and not (blank.subwords or blank.refusal)
    assert tokenized or "do not match" in other.refusal


def test_each_faulty_tree_is_refused_by_itself():
    encoder = SourceEncoder(Pipeline("en", "vi"), None)
    sources = encoder.from_trees(["(S (NN a)", "(S (NN b))", "(S (NN c))", ""], ["a", "a", "c", ""])
    assert "never closed" in sources[0].refusal and "do not match" in sources[1].refusal
    assert "no words" in encoder.from_trees(["(())"])[0].refusal
    assert [(each.subwords, each.refusal) for each in sources[2:]] == [(("c",), None), ((), None)]
