"""Teaching a model to copy stand-ins, by putting them in some of each epoch's pairs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from fairseq.data import Dictionary, LanguagePairDataset

from syntax_nmt.data.dataset import Graphs
from syntax_nmt.data.graph_file import PackedGraphs, starts_of
from syntax_nmt.data.sentences import Text, with_text
from syntax_nmt.exchange.splicing import Pairs, Parts
from syntax_nmt.protection.items import TAGS, Kind, find_items
from syntax_nmt.protection.stand_ins import TAUGHT
from syntax_nmt.protection.words import TOKEN, has_letters, occurrences
from syntax_nmt.text.subwords import SENTENCEPIECE, STARTS_WORD, text_of_pieces
from syntax_nmt.trees.pieces import decode_bytes

MAX_TERM_WORDS = 4
_MAX_PHRASES = 1_500_000  # of a larger corpus, a sample
_TERMS_IN_A_PAIR = (0, 1, 1, 1, 2, 2, 3)
_TAG_RATE = 0.25
_GRAMMAR_SHARE = 0.6  # the commonest words, which make up this much of the text, are no terms
_TERMS_AS_NUMBERS = 0.15  # so that a corpus without digits teaches those symbols too

Span = tuple[int, int]  # of tokens, counted through the corpus


@dataclass(frozen=True)
class _Link:
    kind: Kind
    source: Span
    target: Span
    weight: float = 1.0


class _Sentence:
    """The text of some tokens, and the way back from its characters to them."""

    def __init__(self, text: Text, index: int, symbols: Sequence[str]) -> None:
        first = int(text.starts[index])
        tokens = text.tokens[first : first + text.sizes[index] - 1].tolist()
        pieces = decode_bytes([symbols[token] for token in tokens], SENTENCEPIECE)
        self.text = "".join(pieces).replace(STARTS_WORD, " ")
        self._tokens: dict[int, int] = {}
        for token, offset in enumerate(accumulate(map(len, pieces), initial=0), first):
            self._tokens.setdefault(offset, token)

    def span(self, start: int, end: int) -> Span | None:
        """With the space before it."""
        start -= self.text[start - 1 : start] == " "
        first, last = self._tokens.get(start), self._tokens.get(end)
        return None if first is None or last is None else (first, last)

    def only(self, part: str) -> Span | None:
        starts = occurrences(part, self.text)
        return self.span(starts[0], starts[0] + len(part)) if len(starts) == 1 else None


class _Edits:
    """Changes to one side of the corpus, made all at once."""

    def __init__(self, text: Text, dictionary: Dictionary) -> None:
        self.text, self.dictionary = text, dictionary
        self.kept = np.ones(len(text.tokens), bool)
        self.added: list[tuple[int, int, int]] = []  # before which token, what, and in whose stead

    def is_free(self, span: Span) -> bool:
        return bool(self.kept[slice(*span)].all())

    def replace(self, span: Span, symbol: str) -> None:
        start, end = span
        spaced = self.dictionary[self.text.tokens[start]].startswith(STARTS_WORD)
        self.kept[start:end] = False
        for each in [STARTS_WORD] * spaced + [symbol]:
            self.added.append((start, self.dictionary.index(each), end - 1))

    def enclose(self, span: Span, opening: str, closing: str) -> None:
        self.added.append((span[0], self.dictionary.index(opening), span[0]))
        self.added.append((span[1], self.dictionary.index(closing), span[1] - 1))

    def made(self) -> tuple[Text, np.ndarray]:
        """The new text, and for each of its tokens the old one whose leaf it takes."""
        places, tokens, origins = np.array(self.added, np.int64).reshape(-1, 3).T
        kept = np.insert(self.kept, places, True)
        origins = np.insert(np.arange(len(self.kept)), places, origins)[kept]
        sentences = np.arange(len(self.text)).repeat(self.text.sizes)[origins]
        tokens = np.insert(self.text.tokens, places, tokens)[kept]
        return Text(tokens, np.bincount(sentences)), origins


class Teacher:
    """Knows the phrases of a training set that the aligner linked, and their translations.

    They are looked up by their text, so pairs that subtree exchange has changed serve as well.
    """

    def __init__(self, dataset: LanguagePairDataset, pairs: Pairs, linked: Parts) -> None:
        def spelt(text: Text, dictionary: Dictionary, span: Iterable[int]) -> str:
            tokens = text.tokens[slice(*span)].tolist()
            return text_of_pieces([dictionary.symbols[token] for token in tokens]).strip()

        whole = spelt(pairs.source, dataset.src_dict, (0, len(pairs.source.tokens)))
        self._counts = Counter(TOKEN.findall(whole.lower()))
        counts = np.sort(list(self._counts.values()))
        self._max_count = counts[np.searchsorted(counts.cumsum(), _GRAMMAR_SHARE * counts.sum())]
        self._translations: dict[str, dict[str, None]] = defaultdict(dict)
        short = linked[np.diff(linked.source)[:, 0] <= 2 * MAX_TERM_WORDS]
        step = len(short) // _MAX_PHRASES + 1
        for source, target in zip(short.source[::step], short.target[::step], strict=True):
            phrase = spelt(pairs.source, dataset.src_dict, source)
            translation = spelt(pairs.target, dataset.tgt_dict, target)
            if has_letters(translation):
                self._translations[phrase][translation] = None

    def apply(
        self, dataset: LanguagePairDataset, shards: Sequence[Graphs], rate: float, seed: str
    ) -> tuple[LanguagePairDataset, list[Graphs]]:
        """The dataset with stand-ins in about this share of its pairs, and the source's graphs."""
        rng = random.Random(seed)
        source, target = (
            _Edits(text if isinstance(text, Text) else Text.of(text), dictionary)
            for text, dictionary in (
                (dataset.src, dataset.src_dict),
                (dataset.tgt, dataset.tgt_dict),
            )
        )
        for index in range(len(source.text)):
            if rng.random() < rate:
                self._edit(source, target, index, rng)
        text, origins = source.made()
        graphs = PackedGraphs.joined(
            [each.gather(np.arange(len(each.node_counts))) for each in shards]
        )
        return with_text(dataset, text, target.made()[0]), [_over(graphs, origins, text.sizes)]

    def _edit(self, source: _Edits, target: _Edits, index: int, rng: random.Random) -> None:
        one, other = (
            _Sentence(side.text, index, side.dictionary.symbols) for side in (source, target)
        )
        phrases = list(self._phrases(one, other))
        chosen = [*_copied_items(one, other)]
        names = (each for each in phrases if each.kind == Kind.NAME)
        chosen += sorted(names, key=lambda name: name.source[0] - name.source[1])
        if terms := [each for each in phrases if each.weight]:
            weights = [each.weight for each in terms]
            chosen += rng.choices(terms, weights, k=rng.choice(_TERMS_IN_A_PAIR))
        # Any symbol may come first, so that all are learnt alike.
        turns = {symbols: rng.randrange(len(symbols)) for symbols in TAUGHT.symbols.values()}
        for link in chosen:
            if source.is_free(link.source) and target.is_free(link.target):
                as_number = link.kind == Kind.TERM and rng.random() < _TERMS_AS_NUMBERS
                symbols = TAUGHT.symbols[Kind.NUMBER if as_number else link.kind]
                turns[symbols] += 1
                source.replace(link.source, symbols[turns[symbols] % len(symbols)])
                target.replace(link.target, symbols[turns[symbols] % len(symbols)])
        free = [
            each for each in phrases if source.is_free(each.source) and target.is_free(each.target)
        ]
        if free and rng.random() < _TAG_RATE:
            link = rng.choice(free)
            tags = rng.choice(list(zip(*(TAUGHT.symbols[kind] for kind in TAGS), strict=True)))
            source.enclose(link.source, *tags)
            target.enclose(link.target, *tags)

    def _phrases(self, one: _Sentence, other: _Sentence) -> Iterator[_Link]:
        """Copied names and linked phrases. The rarer its words, the likelier one is a term."""
        words = list(TOKEN.finditer(one.text))
        counts = [self._counts[word[0].lower()] or 1 for word in words]
        for first, word in enumerate(words):
            is_name = True
            for last in range(first, min(first + MAX_TERM_WORDS, len(words))):
                is_name &= words[last][0][0].isupper() and len(words[last][0]) > 1
                phrase = one.text[word.start() : words[last].end()]
                options = [
                    each for each in self._translations.get(phrase, ()) if each in other.text
                ]
                for option in [phrase] * is_name + sorted(options, key=len, reverse=True):
                    if (target := other.only(option)) and (source := one.only(phrase)):
                        count = max(counts[first], counts[last])
                        kind = Kind.NAME if is_name and option == phrase else Kind.TERM
                        yield _Link(kind, source, target, (count <= self._max_count) / count**0.5)
                        break


def _copied_items(one: _Sentence, other: _Sentence) -> Iterator[_Link]:
    swapped = str.maketrans(",.", ".,")
    for item in find_items(one.text):
        target = other.only(item.text) or other.only(item.text.translate(swapped))
        if target and (source := one.only(item.text)) and item.kind not in TAGS:
            yield _Link(item.kind, source, target)


def _over(graphs: PackedGraphs, origins: np.ndarray, sizes: np.ndarray) -> PackedGraphs:
    """The graphs over new tokens, without the nodes that have none left."""
    sentences = np.arange(len(sizes))
    # A graph has no token for the end of a sentence.
    leaves = np.delete(origins - sentences.repeat(sizes), sizes.cumsum() - 1)
    roots = starts_of(graphs.node_counts)
    parents = np.maximum(graphs.parents, 0) + roots.repeat(graphs.node_counts)
    token_parents = graphs.token_parents[leaves] + roots.repeat(sizes - 1)
    kept = np.zeros(len(parents), bool)
    kept[roots], nodes = True, token_parents
    while len(nodes := nodes[~kept[nodes]]):
        kept[nodes], nodes = True, parents[nodes]
    node_counts = np.add.reduceat(kept, roots, dtype=np.int64)
    numbers = kept.cumsum() - 1 - starts_of(node_counts).repeat(graphs.node_counts)
    return replace(
        graphs,
        node_counts=node_counts,
        token_counts=sizes - 1,
        labels=graphs.labels[kept],
        parents=np.where(graphs.parents < 0, -1, numbers[parents])[kept],
        token_parents=numbers[token_parents],
        states=graphs.states and graphs.states[leaves],
    )
