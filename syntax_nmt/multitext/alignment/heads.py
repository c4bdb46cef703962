"""Head rules for Penn Treebank labels, and head-outward binarisation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from syntax_nmt.multitext.grammars.grammar import HELPER
from syntax_nmt.multitext.multitree import Multitree
from syntax_nmt.trees.tree import Tree

_VERBS, _NOUNS = "TO MD VBD VBZ VBP VB VBN VBG", "POS NN NNS NNP NNPS NX NML PRP"
# For each phrase, the groups of labels that can head it, from the most to the least preferred.
_HEADS = {
    "ADJP": ("JJ JJR JJS VBN VBG", "ADJP", _NOUNS),
    "ADVP": ("RB RBR RBS", "ADVP"),
    "NP": (_NOUNS, "NP", "CD QP", "JJ JJR JJS ADJP"),
    "PP": ("IN TO", "VBG VBN RP", "PP"),
    "QP": ("CD", "QP"),
    "S": ("VP", "S SBAR", "ADJP NP"),
    "SBAR": ("IN WHNP WHADVP WHPP WHADJP", "S SQ SINV SBAR"),
    "SBARQ": ("SQ", "S SINV SBARQ"),
    "SINV": (_VERBS, "VP", "S"),
    "SQ": (_VERBS, "VP", "SQ"),
    "VP": (_VERBS, "VP", "ADJP NP"),
    "WHNP": ("WDT WP WP$", "WHNP WHADJP"),
}
_LAST_MATCH = {_NOUNS, "CD", "RB RBR RBS"}


@lru_cache(1 << 14)
def head_among(parent: str, labels: tuple[str, ...], are_words: tuple[bool, ...] = ()) -> int:
    """The index of the head child. Without a rule, it is the first that is no punctuation.

    A phrase that was made of a dependency tree has its head as a bare word, so words go first.
    """
    for group in _HEADS.get(parent, ()):
        matches = [index for index, label in enumerate(labels) if label in group.split()]
        if matches:
            return matches[-1 if group in _LAST_MATCH else 0]
    named = [index for index, label in enumerate(labels) if label[:1].isalpha()] or [0]
    return next((index for index in named if are_words and are_words[index]), named[0])


def find_head(tree: Tree) -> int:
    return head_among(
        tree.label, tuple(x.label if isinstance(x, Tree) else "" for x in tree.children)
    )


@dataclass(frozen=True)
class Attachment:
    head: str
    dependent: str
    is_rightward: bool


def binarize_outward(
    tree: Tree | str, word_class: Callable[[str], str], attachments: list[Attachment]
) -> tuple[Multitree, str]:
    """A binary tree whose first children are heads, and its head word. Collects the attachments.

    The head takes its dependents one by one, first those on its right. A helper label remembers
    only the phrase, its head and its last dependent, so the grammar can build phrases it never saw.
    """
    if isinstance(tree, str) or tree.is_tag and len(tree.children) == 1:
        label, word = ("X", tree) if isinstance(tree, str) else (tree.label, str(tree.children[0]))
        return Multitree((label,), (), ((word_class(word),),)), word_class(word)
    children = [binarize_outward(child, word_class, attachments) for child in tree.children]
    head = find_head(tree)
    node, word = children[head]
    if len(children) == 1:
        return Multitree((tree.label,), (node,), ((0,),)), word
    helper = f"{HELPER}{tree.label} {node.label[0]}"
    order = [*range(head + 1, len(children)), *reversed(range(head))]
    for index in order:
        dependent, dependent_word = children[index]
        attachments.append(Attachment(word, dependent_word, index > head))
        label = (
            tree.label if index == order[-1] else f"{helper} {index > head} {dependent.label[0]}"
        )
        node = Multitree((label,), (node, dependent), ((0, 1) if index > head else (1, 0),))
    return node, word
