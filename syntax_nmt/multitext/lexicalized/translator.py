"""Translating with a lexicalised grammar: analyse, scan, score each site, compose, linearise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from syntax_nmt.multitext.chart.compiling import kernel
from syntax_nmt.multitext.chart.records import Beam, Records
from syntax_nmt.multitext.chart.search import Forest, search_frames
from syntax_nmt.multitext.chart.states import States
from syntax_nmt.multitext.grammars.derived_tree import Multitree
from syntax_nmt.multitext.grammars.grammar import Row, Sentence
from syntax_nmt.multitext.grammars.tables import FIRST_CHILD, NONE, Ints, Vocabulary
from syntax_nmt.multitext.lexicalized import questions
from syntax_nmt.multitext.lexicalized.analysis import Fact, analyse
from syntax_nmt.multitext.lexicalized.classifier import conjoin, predict
from syntax_nmt.multitext.lexicalized.context import read_context
from syntax_nmt.multitext.lexicalized.features import Feature, Scanned, Table
from syntax_nmt.multitext.lexicalized.frames import make_frames
from syntax_nmt.multitext.lexicalized.grammar import LexicalizedGrammar
from syntax_nmt.multitext.lexicalized.matching import find_sites, open_spans
from syntax_nmt.multitext.lexicalized.productions import JOIN_OPTIONS
from syntax_nmt.multitext.semirings import Derivation
from syntax_nmt.multitext.texts import UNTAGGED, Constituents
from syntax_nmt.multitext.translation.language_model import LanguageModel
from syntax_nmt.multitext.translation.lines import Translation, Translator, different
from syntax_nmt.multitext.translation.translator import DEFAULT_BEAM

# A span is not composed if the context gives it a lower probability of being a node.
LEAST_BRACKET = 0.05
# How far below the best of its span an item may score, with a beam of 1 and for each doubling.
MARGIN, MARGIN_GROWTH = 3.0, 1.0


@dataclass(frozen=True)
class Search:
    """One sentence's forest, and what its productions' numbers refer to."""

    forest: Forest
    frames: Records
    scanned: Scanned


@kernel
def linearize(frames: Records, targets: Ints, used: Ints, first_copy: int) -> tuple[Ints, Ints]:
    """The words of derivations that lie end to end, and where each one's start.

    The source word at position p passes through as the word `first_copy` + p.
    """
    words, bounds = (
        np.empty(len(used) * targets.shape[1], np.int32),
        np.zeros(len(used) + 1, np.int32),
    )
    pending, taken, count, done = [(0, 0)][:0], 0, 0, 0
    while taken < len(used):
        pending.append((taken, 0))
        taken += 1
        while pending:
            step, place = pending.pop()
            frame = frames[used[step]]
            if frame.production == NONE:
                words[count], count = first_copy + frame.start, count + 1
                continue
            for column in range(place, targets.shape[1]):
                symbol = targets[frame.production, column]
                if symbol >= 0:
                    words[count], count = symbol, count + 1
                elif symbol != NONE:
                    pending.append((step, column + 1))
                    pending.append((taken, 0))
                    taken += 1
                    break
        done += 1
        bounds[done] = count
    return words[:count], bounds[: done + 1]


class LexicalizedTranslator(Translator):
    """`vocabularies` are in the model's order, and it reads the one numbered `source`."""

    def __init__(
        self,
        grammar: LexicalizedGrammar,
        vocabularies: Sequence[Vocabulary],
        source: int,
        language_model: LanguageModel | None,
        beam: int = DEFAULT_BEAM,
    ) -> None:
        super().__init__(language_model)
        self.grammar, self.readings, self._source = grammar, grammar.readings, source
        self._reads, self.writes = vocabularies[source], vocabularies[1 - source]
        self._beam = Beam(beam, MARGIN + MARGIN_GROWTH * math.log2(beam))
        self._ngram_words = language_model.vocabulary if language_model else Vocabulary(())
        productions = grammar.productions
        self.table = Table(
            productions.sources,
            productions.targets,
            productions.links,
            productions.scores,
            grammar.outcomes.productions.bounds,
            grammar.translations,
            self._states.ngrams,
            self._ngram_words.encode(self.writes.words),
        )

    def search(
        self, words: Sentence, tree: Constituents | None, states: States | None = None
    ) -> Search:
        """A grammar that was trained without trees only avoids crossing a tree's brackets."""
        grammar, tree = self.grammar, None if tree is None or tree.is_flat else tree
        has_tree, ids = tree is not None and len(self.readings) > 1, self._reads.encode(words)
        reading, facts = self.readings[has_tree], analyse(words, ids, grammar.classes, tree)
        kinds = facts[..., Fact.KIND].copy()
        if tree and not has_tree:
            facts = analyse(words, ids, grammar.classes, None)
        context = read_context(reading.context, grammar.outcomes, facts, ids, has_tree)

        spans = open_spans(facts, context.brackets, math.log(LEAST_BRACKET), has_tree)
        sites = find_sites(*grammar.trie, ids, spans)
        sites = sites[sites[:, 0].argsort(kind="stable")]
        features = conjoin(facts, sites[:, 1:].copy(), questions.PRODUCTION)
        rivals = grammar.outcomes.productions
        gains = predict(reading.context, rivals, sites[:, 0].copy(), features, JOIN_OPTIONS)
        scanned = Scanned(ids, self._ngram_words.encode(words), facts, kinds, context, sites, gains)

        frames = make_frames(self.table, scanned, reading.features, self._beam.margin)
        weight = float(reading.features[Feature.LANGUAGE_MODEL])
        states = (states or self._states)._replace(ngram_weight=weight)
        return Search(search_frames(frames, len(words), self._beam, states), frames, scanned)

    def translate_stretch(
        self, words: Sentence, count: int, tree: Constituents | None, states: States
    ) -> list[Translation]:
        if not words:
            return []
        found, known = self.search(words, tree, states), self.writes.words

        def spell(derivation: Derivation) -> Translation:
            used = derivation.productions.astype(np.int32)
            ids = linearize(found.frames, self.table.targets, used, len(known))[0].tolist()
            said = [known[n] if n < len(known) else words[n - len(known)] for n in ids]
            multitree = partial(self._multitree, found.frames[used], words, tree)
            return Translation(said, derivation.score, multitree)

        best = different(found.forest, count, spell)
        if best[0].words:
            return best
        # Every word may go untranslated, but not all of them at once.
        return different(found.forest, count + 1, spell)[1:] or best

    def _multitree(self, frames: Records, words: Sentence, tree: Constituents | None) -> Multitree:
        def row(symbols: Ints, vocabulary: Vocabulary, order: list[int]) -> Row:
            used = (x for x in symbols.tolist() if x != NONE)
            return tuple(vocabulary.words[x] if x >= 0 else order.index(x) for x in used)

        built: list[Multitree] = []
        for start, end, production in reversed(frames[["start", "end", "production"]].tolist()):
            rows: list[Row] = [(words[start],)] * 2
            order = []
            if production != NONE:
                source, target = self.table.sources[production], self.table.targets[production]
                order = target[target <= FIRST_CHILD].tolist()
                rows = [row(source, self._reads, order), row(target, self.writes, order)]
            label = tree.label(start, end) if tree else UNTAGGED
            children = [built.pop() for _ in order]
            built.append(Multitree.build((label, label), children, rows[:: 1 - 2 * self._source]))
        return built[0]
