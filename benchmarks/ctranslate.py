"""CTranslate2 as a peer for `benchmarks.speed`: prints its sentences a second, at its best batch.

python -m benchmarks.ctranslate DATA SPLIT STOCK_CHECKPOINT TYPE [LENGTH]
"""

import sys
import tempfile
import time
from pathlib import Path

import ctranslate2
import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import load_indexed_dataset

import syntax_nmt
from syntax_nmt.text.dictionary import dictionary_path
from syntax_nmt.text.pipeline import Pipeline

BATCHES = (16, 64)  # sentences


def main(data: str, split: str, checkpoint: str, compute_type: str, length: str = "0") -> None:
    syntax_nmt.register()  # lets torch load a stock checkpoint
    pipeline = Pipeline.load(Path(data))
    source, target = pipeline.source_lang, pipeline.target_lang
    dictionary = Dictionary.load(str(dictionary_path(Path(data), source)))
    rows = load_indexed_dataset(f"{data}/{split}.{source}-{target}.{source}")
    sentences = [[dictionary[token] for token in rows[at][:-1]] for at in range(len(rows))]
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.FairseqConverter(checkpoint, data).convert(folder, force=True)
        translator = ctranslate2.Translator(
            folder, "auto", compute_type=compute_type, intra_threads=torch.get_num_threads()
        )
    # Its longest output counts the end of the sentence, as fairseq's does not.
    forced = {"min_decoding_length": int(length), "max_decoding_length": int(length) + 1}
    rates = []
    for batch in BATCHES:
        start = time.perf_counter()
        translator.translate_batch(
            sentences, max_batch_size=batch, beam_size=5, **forced if int(length) else {}
        )
        rates.append(len(sentences) / (time.perf_counter() - start))
    print(max(rates))


if __name__ == "__main__":
    main(*sys.argv[1:])
