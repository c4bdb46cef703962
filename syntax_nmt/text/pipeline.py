"""The treatment that a corpus had, recorded so that new text gets the same."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_file
from syntax_nmt.text.dictionary import Dictionary, dictionary_path
from syntax_nmt.text.lossless import Lossless, words_of
from syntax_nmt.text.moses import Moses
from syntax_nmt.text.normalize import fold_apostrophes, fold_punctuation, normalize
from syntax_nmt.text.subwords import SENTENCEPIECE, Bpe, SentencePiece, Subwords, marks_in

FILE_NAME = "pipeline.json"
FORMAT_VERSION = 2
# Spelt out in the text, these would be read as padding or as the end of the sentence.
_CONTROL_SYMBOL = re.compile("<(/?s|pad)>")


@dataclass(frozen=True)
class Pipeline:
    """Raw source text to subwords, and target subwords to plain text."""

    source_lang: str
    target_lang: str
    moses: Moses | None = Moses()  # None leaves all splitting to white space and the subwords
    lowercase: bool = False  # of the source
    subwords: Subwords = field(default_factory=Subwords)
    # Whether the corpus was plain text, so that scores are on plain text too. None if not recorded.
    raw: bool | None = None

    @property
    def lossless(self) -> bool:
        """Whether any target text comes back as it was written."""
        return isinstance(self.subwords, Lossless)

    @property
    def post_process(self) -> str | None:
        """fairseq's name for the way to join subwords."""
        return self.subwords.marks

    @property
    def takes_raw_text(self) -> bool:
        """False if the corpus came split into subwords without its model: input must do so too."""
        return self.subwords.marks is None or self.subwords.file_name is not None

    def source_words(self, line: str, tokenized: bool = False) -> list[str]:
        if tokenized or not self.takes_raw_text:
            line = normalize(line)
            return self._words(line.lower() if self.lowercase else line, None)
        # Moses tells abbreviations from sentence ends by case, so lower-casing comes second.
        words = self._words(fold_punctuation(normalize(line)), self.source_lang)
        return [word.lower() for word in words] if self.lowercase else words

    def target_words(self, line: str, tokenized: bool = False) -> list[str]:
        """As for the source, but the language's own quotation marks stay, to be learnt."""
        if self.lossless:
            return words_of(line)
        if tokenized or not self.takes_raw_text:
            return self._words(normalize(line), None)
        return self._words(fold_apostrophes(normalize(line)), self.target_lang)

    def _words(self, line: str, tokenize_as: str | None) -> list[str]:
        if self.moses and tokenize_as:
            return self.moses.tokenize(line, tokenize_as)
        return (line if self.lossless else _CONTROL_SYMBOL.sub(r"&lt;\1&gt;", line)).split()

    def encode_source(self, line: str, tokenized: bool = False) -> list[str]:
        """The subwords of a source line."""
        return self.subwords.split(self.source_words(line, tokenized))

    def encode_target(self, line: str, tokenized: bool = False) -> list[str]:
        """The subwords of a target line."""
        return self.subwords.split(self.target_words(line, tokenized))

    def decode_target(self, subwords: Sequence[str], tokenized: bool = False) -> str:
        """Target subwords as plain text or, if `tokenized`, as the corpus's tokens."""
        return self._decode(subwords, None if tokenized else self.target_lang)

    def decode_source(self, subwords: Sequence[str], tokenized: bool = False) -> str:
        """The same for source subwords: the text as the model reads it."""
        return self._decode(subwords, None if tokenized else self.source_lang)

    def _decode(self, subwords: Sequence[str], detokenize_as: str | None) -> str:
        words = self.subwords.join(subwords)
        if self.moses and detokenize_as:
            return self.moses.detokenize(words, detokenize_as)
        return " ".join(words)

    def save(self, directory: Path) -> None:
        """Write the record, with the subword model beside it."""
        if name := self.subwords.file_name:
            model = self.subwords.to_bytes()
            if not (directory / name).exists():
                with atomic_file(directory / name, "wb") as stream:
                    stream.write(model)
            elif _load_subwords(directory, name, None).to_bytes() != model:
                raise InputError(f"{directory / name} is another subword model. Move it away.")
        record = {
            "version": FORMAT_VERSION,
            "source_lang": self.source_lang,
            "target_lang": self.target_lang,
            "moses": asdict(self.moses) if self.moses else None,
            "lowercase": self.lowercase,
            "subword_marks": self.subwords.marks,
            "subword_model": self.subwords.file_name,
            "lossless": self.lossless,
            "raw": self.raw,
        }
        with atomic_file(directory / FILE_NAME) as stream:
            print(json.dumps(record, indent=2), file=stream)

    @classmethod
    def load(
        cls, directory: str | Path, source_lang: str | None = None, target_lang: str | None = None
    ) -> "Pipeline":
        """The recorded pipeline, or else what a bare fairseq data directory shows of its own.

        The languages are needed only if such a directory holds several pairs.
        """
        directory = Path(directory)
        path = directory / FILE_NAME
        if not path.exists():
            return cls.inferred(directory, *find_languages(directory, source_lang, target_lang))
        try:
            record = json.loads(path.read_bytes())
            later = record["version"] > FORMAT_VERSION
            if not later:
                subwords = _load_subwords(
                    directory, record["subword_model"], record["subword_marks"]
                )
                return cls(
                    source_lang or record["source_lang"],
                    target_lang or record["target_lang"],
                    Moses(**record["moses"]) if record["moses"] else None,
                    record["lowercase"],
                    Lossless(subwords.to_bytes()) if record.get("lossless") else subwords,
                    record.get("raw"),
                )
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error!r}). Copy or make it again.") from None
        raise InputError(f"{path} was written by a later syntax-nmt. Upgrade to read it.")

    @classmethod
    def inferred(cls, directory: Path, source_lang: str, target_lang: str) -> "Pipeline":
        """Judge by the dictionaries. Text not split by SentencePiece counts as Moses'."""
        counts, of_target = (
            dict(Dictionary.load(dictionary_path(directory, language)).entries)
            for language in (source_lang, target_lang)
        )
        marks = marks_in(counts) or marks_in(of_target)
        moses = None if marks == SENTENCEPIECE else Moses.used_for(counts)
        return cls(source_lang, target_lang, moses, is_lowercased(counts), Subwords(marks))


def is_lowercased(counts: Mapping[str, int]) -> bool:
    """Whether a vocabulary has letters with case, and none of them capital."""
    words = (token for token in counts if not token.startswith(("<0x", "madeupword")))
    return "".join(words).islower()


def find_languages(directory: Path, source: str | None, target: str | None) -> tuple[str, str]:
    """The language pair of a data directory, from the names of its files."""
    if source and target:
        return source, target
    pairs = set()
    for path in directory.glob("*.idx"):
        match = re.fullmatch(r"[^.]+\.(([^.]+)-([^.]+))\.([^.]+)\.idx", path.name)
        if match and match[1].startswith(f"{match[4]}-"):
            pairs.add((match[4], match[1].removeprefix(f"{match[4]}-")))
    pairs = {pair for pair in pairs if source in (None, pair[0]) and target in (None, pair[1])}
    if not pairs:
        raise InputError(
            f"{directory} is not a data directory: it has no file like train.en-vi.en.idx. "
            "Give the --destdir of syntax-nmt preprocess or fairseq-preprocess."
        )
    if len(pairs) > 1:
        raise InputError(f"{directory} holds several language pairs. Choose one with -s and -t.")
    return pairs.pop()


def _load_subwords(directory: Path, file_name: str | None, marks: str | None) -> Subwords:
    if file_name == Bpe.file_name:
        return Bpe.load(directory / file_name)
    if file_name == SentencePiece.file_name:
        return SentencePiece.load(directory / file_name)
    return Subwords(marks)
