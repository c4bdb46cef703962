"""What protection, a glossary, recasing and confidence do on a raw corpus.

    python -m benchmarks.protection MODEL --train CORPUS --valid CORPUS --test CORPUS [--sample N]

"items" translates the whole test set, and the other parts a fixed sample of its lines. Times are
CPU seconds of the API, from text to text.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics import CHRF
from scipy.stats import pearsonr, spearmanr

from syntax_nmt import Translator
from syntax_nmt.inference.confidence import Calibration
from syntax_nmt.inference.results import Translation
from syntax_nmt.multitext.alignment.aligner import Aligner
from syntax_nmt.protection.items import find_items
from syntax_nmt.protection.loops import without_loops
from syntax_nmt.protection.words import TOKEN, WORD, occurrences
from syntax_nmt.reports.compare import compare
from syntax_nmt.text.normalize import normalize
from syntax_nmt.text.parallel.corpus import find_corpus
from syntax_nmt.text.pipeline import Pipeline

Pairs = list[tuple[str, str]]

RARE = 5  # times in the training set, at most
LARGE_GLOSSARY = 10_000
CALIBRATION_LINES = 500


def texts(translations: Sequence[Translation]) -> list[str]:
    return [each.text for each in translations]


def share(kept: Sequence[bool]) -> str:
    return f"{sum(kept)} of {len(kept)} ({sum(kept) / max(len(kept), 1):.1%})"


def report(pairs: Pairs, systems: dict[str, list[str]], metrics: Sequence[str]) -> None:
    """Each system against the first, by a two-sided test over sentences."""
    references = [reference for _, reference in pairs]
    compared = compare([references], {name: [lines] for name, lines in systems.items()})
    for name, results in compared.systems.items():
        cells = (
            f"{metric} {results[metric].score:.2f}"
            + (f" (p {results[metric].p_value:.3f})" if results[metric].p_value else "")
            for metric in metrics
        )
        print(f"  {name}: {', '.join(cells)}", flush=True)


class Benchmark:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.test = self.read(args.test)
        self.sample = self.some(self.test, args.sample)

    def read(self, corpus: str) -> Pairs:
        pipeline = Pipeline.load(self.args.model)
        pairs = find_corpus(corpus, (pipeline.source_lang, pipeline.target_lang)).pairs()
        return [
            (normalize(each.source), normalize(each.target)) for each in pairs if not each.unfit
        ]

    @staticmethod
    def some(pairs: Pairs, count: int) -> Pairs:
        return random.Random(0).sample(pairs, count) if count < len(pairs) else pairs

    def translate(
        self, pairs: Pairs, change: Callable[[str], str] = str, **options: Any
    ) -> list[Translation]:
        translator = Translator.load(self.args.model, **options)
        start = time.process_time()
        translations = translator.translate_lines([change(source) for source, _ in pairs])
        self.seconds = time.process_time() - start
        return translations

    @cached_property
    def protected(self) -> list[Translation]:
        """Of the sample."""
        return self.translate(self.sample)

    def items(self) -> None:
        systems = {}
        for name, protect in (("--no-protect", False), ("default", True)):
            found = self.translate(self.test, protect=protect)
            systems[name] = texts(found)
            rows = [(*pair, text) for pair, text in zip(self.test, systems[name], strict=True)]
            print(f"  {name}: {len(rows)} lines in {self.seconds:.1f} s")
            finders: dict[str, Callable[[str], list[str]]] = {
                "items": lambda line: [item.text for item in find_items(line)],
                "runs of digits": re.compile(r"\b\d+\b").findall,
                "unseen capitalised words": self.unseen_names,
            }
            for kind, find in finders.items():
                kept = [
                    bool(occurrences(item, output))
                    for source, reference, output in rows
                    for item in find(source)
                    if occurrences(item, reference)
                ]
                print(f"    {kind} that the reference keeps: {share(kept)}")
            loops = sum(without_loops(output, source) != output for source, _, output in rows)
            print(f"    lines that loop: {loops}")
        written = [
            swap.symbol.lstrip("▁") in "".join(sentence.target)
            for each in found
            for sentence in each.sentences
            for swap in sentence.swaps
            if swap.symbol
        ]
        print(f"    stand-ins that the search wrote: {share(written)}")
        report(self.test, systems, ["BLEU", "chrF"])
        by_pair = dict(zip(self.test, found, strict=True))
        self.protected = [by_pair[pair] for pair in self.sample]

    def unseen_names(self, line: str) -> list[str]:
        words = WORD.findall(line)
        return [word for word in words if word[0].isupper() and not self.counts[0][word.lower()]]

    @cached_property
    def train(self) -> Pairs:
        return self.read(self.args.train)

    @cached_property
    def counts(self) -> list[Counter[str]]:
        """Of the training set's words, on each side."""
        return [
            Counter(WORD.findall(" ".join(side).lower())) for side in zip(*self.train, strict=True)
        ]

    def rare_terms(self) -> tuple[dict[str, str], dict[str, str]]:
        """Rare words that the aligner links to a rare word: of the sample, and then of the rest."""
        pairs = [*self.sample, *self.train]
        sides = ([TOKEN.findall(line) for line in side] for side in zip(*pairs, strict=True))
        terms: tuple[dict[str, str], dict[str, str]] = {}, {}
        for alignment in Aligner(*sides).unparsed():
            for one, other in alignment.links:
                words = alignment.source[one], alignment.target[other]
                if all(
                    WORD.fullmatch(word) and len(word) > 3 and counts[word.lower()] <= RARE
                    for word, counts in zip(words, self.counts, strict=True)
                ):
                    terms[alignment.number >= len(self.sample)].setdefault(
                        words[0].lower(), words[1]
                    )
        return terms

    def glossary(self) -> None:
        terms, others = self.rare_terms()
        systems = {
            "no glossary": texts(self.protected),
            f"{len(terms)} terms": texts(self.translate(self.sample, glossary=terms)),
        }
        for name, outputs in systems.items():
            kept = [
                terms[word].casefold() in output.casefold()
                for (source, _), output in zip(self.sample, outputs, strict=True)
                for word in re.findall(r"\w+", source.lower())
                if word in terms
            ]
            print(f"  {name}: terms in the output: {share(kept)}")
        report(self.sample, systems, ["BLEU", "chrF"])
        large = others | terms
        # Phrases that start as the text's do, so that they cost a look each.
        phrases = (
            f"{word} {term}" for term in large.copy() for word, _ in self.counts[0].most_common(99)
        )
        while len(large) < LARGE_GLOSSARY:
            large[next(phrases)] = "x"
        for glossary in ({}, large):
            self.translate(self.sample, glossary=glossary)
            print(f"  {len(glossary)} entries: {self.seconds:.1f} s")

    def case(self) -> None:
        def title(line: str) -> str:
            return " ".join(word[:1].upper() + word[1:] for word in line.split())

        systems = {
            "plain": texts(self.protected),
            "capitals": texts(self.translate(self.sample, str.upper)),
            "Title Case": texts(self.translate(self.sample, title)),
        }
        report(self.sample, systems, ["BLEU-lc"])

    def confidence(self) -> None:
        valid = self.some(self.read(self.args.valid), CALIBRATION_LINES)
        fitted = Calibration.fit(self.translate(valid), [reference for _, reference in valid])
        metric, rows = CHRF(), zip(self.protected, self.sample, strict=True)
        wanted = np.array([metric.sentence_score(one.text, [ref]).score for one, (_, ref) in rows])
        for name, calibration in (("uncalibrated", Calibration()), ("calibrated", fitted)):
            given = 100 * np.array(
                [calibration.confidence(one.sentences) for one in self.protected]
            )
            order = np.array_split(wanted[given.argsort()], 4)
            print(
                f"  {name}: Pearson {pearsonr(given, wanted)[0]:.2f}, "
                f"Spearman {spearmanr(given, wanted)[0]:.2f}, "
                f"mean error {np.abs(given - wanted).mean():.1f}, "
                f"chrF by quarter {' '.join(f'{each.mean():.1f}' for each in order)}"
            )
        print(f"  mean error of the mean: {np.abs(wanted - wanted.mean()).mean():.1f}")


def main() -> None:
    parts = ["items", "glossary", "case", "confidence"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    for split in ("train", "valid", "test"):
        parser.add_argument(f"--{split}", metavar="CORPUS", required=True)
    parser.add_argument("--sample", type=int, default=1000, help="lines (default: %(default)s)")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    benchmark = Benchmark(args)
    for part in args.only:
        print(part, flush=True)
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
