"""The text of a data directory's training set."""

from collections.abc import Iterator
from pathlib import Path

from fairseq.data.data_utils import load_indexed_dataset

from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.moses import unescape_moses
from syntax_nmt.text.pipeline import Pipeline


def training_pairs(data: Path, pipeline: Pipeline) -> Iterator[tuple[str, str]]:
    """Each pair in words, as tokenised as the corpus is. Nothing, if there is no such set."""
    languages = pipeline.source_lang, pipeline.target_lang

    def lines(language: str) -> Iterator[str]:
        symbols = Dictionary.load(dictionary_path(data, language)).symbols
        prefixes = (
            data / f"train.{'-'.join(pair)}.{language}" for pair in (languages, languages[::-1])
        )
        for prefix in [each for each in prefixes if Path(f"{each}.idx").exists()][:1]:
            sentences = load_indexed_dataset(str(prefix), combine=False)
            for index in range(len(sentences)):
                subwords = [symbols[token] for token in sentences[index][:-1].tolist()]
                text = " ".join(pipeline.subwords.join(subwords))
                yield unescape_moses(text) if pipeline.moses else text

    return zip(*map(lines, languages), strict=False)
