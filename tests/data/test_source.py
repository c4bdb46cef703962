import pytest

from syntax_nmt.data.source import SourceEncoder
from syntax_nmt.text.moses import Moses
from syntax_nmt.text.pipeline import Pipeline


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


@pytest.mark.parametrize("line", ["I don &apos;t , &quot; Sir &quot;", "&#91; Un@@ true &#93; !"])
def test_escaped_tokens_are_not_tokenised_again(line):
    encoder = SourceEncoder(Pipeline("en", "vi"), None, reads_trees=False)
    assert encoder.from_text([line])[0].subwords == tuple(line.split())


def test_each_faulty_tree_is_refused_by_itself():
    encoder = SourceEncoder(Pipeline("en", "vi"), None)
    sources = encoder.from_trees(["(S (NN a)", "(S (NN b))", "(S (NN c))", ""], ["a", "a", "c", ""])
    assert "never closed" in sources[0].refusal and "do not match" in sources[1].refusal
    assert "no words" in encoder.from_trees(["(())"])[0].refusal
    assert [(each.subwords, each.refusal) for each in sources[2:]] == [(("c",), None), ((), None)]
