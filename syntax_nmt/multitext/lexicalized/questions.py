"""The choices that depend on a sentence's labels, heads and edges, and the facts that each reads.

Stored weights belong to these lists. A change needs a new version of the model file.
"""

from syntax_nmt.multitext.lexicalized.classifier import templates

# Which production rewrites these source symbols here. With its labels and heads, this is the
# labelled, lexicalised production; with none, the plain one to which it backs off.
PRODUCTION = templates(
    "production",
    "whole first second",
    [
        "kind",
        "label parent",
        "label first.label second.label",
        "first.label first.role second.role",
        "first.word first.label second.kind",
        "second.word second.label first.kind",
        "first.last_tag second.first_tag",
        "role governor",
        "before",
        "after",
        "before_tag after_tag",
    ],
)

# Whether the translations of two words a and b change places. They lie in the children `left` and
# `right` of the lowest phrase over both, and `pair` is the span from the one to the other.
ORDER = templates(
    "order",
    "a b pair left right",
    [
        "pair.width",
        "pair.parent left.label right.label",
        "pair.parent left.role right.role",
        "pair.parent left.word right.label",
        "pair.parent left.label right.word",
        "left.word right.word",
        "left.tag right.tag pair.parent left.before_tag right.after_tag",
        "left.label right.label left.last right.first",
        "left.label right.label right.first",
        "left.label right.label right.class right.width",
        "left.role right.role a.role b.role",
        "a.word pair.width",
        "b.word pair.width",
        "a.word b.word",
        "a.word b.tag",
        "a.tag b.word",
        "a.tag b.tag pair.width",
        "a.before a.tag",
        "b.before b.tag",
        "a.tag a.after",
        "b.tag b.after",
        "a.before_tag a.tag b.before_tag b.tag",
        "a.tag a.after_tag b.tag b.after_tag",
        "a.suffix b.suffix",
    ],
)

# Whether a span can be a node of the multitree: no link leaves it.
BRACKET = templates(
    "bracket",
    "whole",
    [
        "kind width",
        "label",
        "label parent",
        "kind parent role",
        "kind first",
        "kind last",
        "kind before",
        "kind after",
        "before first",
        "last after",
        "before_tag first_tag kind",
        "last_tag after_tag kind",
        "first_tag last_tag width",
        "before_tag after_tag",
        "before_tag first_tag last_tag after_tag",
    ],
)

# How a word translates, if at all.
WORD = templates(
    "word",
    "word",
    [
        "word tag",
        "word role",
        "word governor",
        "word complement",
        "word before",
        "word after",
        "word before_tag",
        "word after_tag",
        "word second_before",
        "word second_after",
        "word opening",
        "role tag",
        "before",
        "after",
    ],
)

_NEIGHBOUR = [
    "word",
    "class",
    "tag suffix",
    "role",
    "role tag governor_tag",
    "role governor",
    "word role",
    "complement",
    "before",
    "after",
    "second_before",
    "before_tag tag",
    "tag after_tag",
    "word before",
    "word after",
    "role opening closing",
]
# Which frequent word follows a word's translation, and which precedes it: particles and endings.
NEXT, PREVIOUS = (templates(name, "word", _NEIGHBOUR) for name in ("next", "previous"))
