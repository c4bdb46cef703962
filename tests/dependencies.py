"""Dependency trees for tests."""

from hypothesis import strategies as st


def conllu(*rows):
    """A sentence from rows of "ID FORM UPOS HEAD DEPREL", each with an optional MISC."""
    lines = []
    for row in rows:
        number, form, tag, head, relation, misc = (*row.split(), "_")[:6]
        lines.append("\t".join([number, form, "_", tag, "_", "_", head, relation, "_", misc]))
    return "\n".join(lines) + "\n"


def with_heads(heads):
    """Word n is wn, with the relation rn."""
    return conllu(*(f"{n} w{n} X {head} r{n}" for n, head in enumerate(heads, start=1)))


@st.composite
def heads(draw):
    """The heads of any tree, or forest, of up to eight words, counted from 1."""
    order = draw(st.permutations(range(1, draw(st.integers(1, 8)) + 1)))
    chosen = {word: draw(st.sampled_from([*order[:at][::-1], 0])) for at, word in enumerate(order)}
    return [chosen[word] for word in sorted(chosen)]


MARKET = conllu(
    "1 Geh VERB 0 root",
    "1.1 du PRON _ _",
    "2-3 zum _ _ _",
    "2 zu ADP 4 case",
    "3 dem DET 4 det",
    "4 Markt NOUN 1 obl SpaceAfter=No",
    "5 . PUNCT 1 punct",
)
