"""Recovering a sentence from its tree, for input that consists of trees alone."""

import re

from syntax_nmt.text.moses import SPLIT_HYPHEN, Moses, unescape_moses
from syntax_nmt.text.normalize import fold_punctuation, normalize
from syntax_nmt.text.pipeline import Pipeline
from syntax_nmt.trees.parse import Parse

_PENN_QUOTES = {"``": '"', "''": '"', "`": "'"}
_HALVES = {("gon", "na"), ("wan", "na"), ("got", "ta"), ("lem", "me"), ("gim", "me")}
# Moses makes such tokens in a sentence, but would split them if they stood alone.
_CLITIC_OR_ABBREVIATION = re.compile(r"'\w[\w.-]*|\w+'|.*\w\.")


def source_words(parse: Parse, pipeline: Pipeline) -> list[str]:
    """The words of a tree as the pipeline would have tokenised their sentence.

    Leaves that are Moses' tokens already stay as they are.
    """
    words, language = _undo_treebank_splits(parse), pipeline.source_lang
    if pipeline.moses is None:
        return pipeline.source_words(Moses().detokenize(words, language))
    tokens = []
    for word in words:
        if word.isalnum() or _CLITIC_OR_ABBREVIATION.fullmatch(word):
            tokens.append(pipeline.moses.escaped(word))
        else:
            tokens += pipeline.moses.tokenize(word, language)
    return pipeline.source_words(" ".join(tokens), tokenized=True)


def _undo_treebank_splits(parse: Parse) -> list[str]:
    words: list[str] = []
    after_hyphen = False
    for tag, leaf in parse.tagged():
        for word in fold_punctuation(normalize(unescape_moses(leaf))).split():
            previous = words[-1] if words else ""
            is_hyphen = word == "-" and (tag == "HYPH" or leaf == SPLIT_HYPHEN)
            joins = is_hyphen and previous[-1:].isalnum()
            if previous and word.lower() == "n't":
                words[-1:] = [previous + word[0], word[1:]]
            elif joins or after_hyphen or (previous.lower(), word.lower()) in _HALVES:
                words[-1] += word
            else:
                words.append(_PENN_QUOTES.get(word, word))
            after_hyphen = joins
    return words
