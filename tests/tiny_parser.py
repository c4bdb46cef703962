"""Real parsers that are small enough to train in seconds, with nothing downloaded."""

import string
from pathlib import Path

from syntax_nmt.trees.brackets import read_trees


def write_bert(folder, words):
    """An untrained BERT that knows these words and can spell others in ASCII."""
    from transformers import BertConfig, BertModel, BertTokenizerFast

    letters = string.ascii_letters + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    pieces += [f"##{letter}" for letter in letters] + sorted(set(words) - set(letters))
    folder.mkdir(parents=True)
    (folder / "vocab.txt").write_text("\n".join(pieces), encoding="utf-8")
    tokenizer = BertTokenizerFast.from_pretrained(folder, do_lower_case=False, model_max_length=512)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 48, "intermediate_size": 64, "num_attention_heads": 4}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


def train_tiny_parser(sample_text: Path, directory: Path) -> Path:
    """The folder of an English parser that has learnt the demo's sample."""
    import torch

    from syntax_nmt.parsing.recipe import Recipe
    from syntax_nmt.parsing.training import train_parser

    torch.manual_seed(0)
    train, dev = (sample_text / f"{split}.en.trees" for split in ("train", "valid"))
    words = {word for tree in read_trees(train) for word in tree.leaves()}
    encoder = write_bert(directory / "encoder", words)
    recipe = Recipe(epochs=1, learning_rate=0.1, batch_subwords=200)
    output = directory / "parser"
    train_parser(train, dev, str(encoder), output, language="en", recipe=recipe, precision="fp32")
    return output
