"""A loaded parser, and untrained models of the shapes that benepar's own have."""

import string

import pytest


@pytest.fixture(scope="session")
def parser(tiny_parser):
    from syntax_nmt.parsing.parser import Parser

    return Parser.load(tiny_parser, precision="fp32")


@pytest.fixture(scope="session")
def t5_parser(tmp_path_factory):
    """Shaped like benepar_en3: T5 under two of benepar's own layers. Its weights are random."""
    import torch
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import T5Config, T5Model, T5TokenizerFast

    from syntax_nmt.parsing import benepar_fixes, folder

    torch.manual_seed(0)
    encoder, output = tmp_path_factory.mktemp("t5"), tmp_path_factory.mktemp("t5-parser")
    pieces = ["<pad>", "</s>", "<unk>", "▁", "▁the", *string.ascii_letters, *string.punctuation]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    backend.normalizer = normalizers.Replace(Regex("[\u200b\ufffd]"), " ")
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    tokenizer = T5TokenizerFast(tokenizer_object=backend, extra_ids=0, model_max_length=512)
    tokenizer.save_pretrained(encoder)
    config = T5Config(vocab_size=len(pieces), d_model=16, d_kv=4, d_ff=16, num_layers=1)
    T5Model(config).save_pretrained(encoder)
    dropouts = ("morpho_emb", "relu", "residual", "attention")
    hparams = {f"{name}_dropout": 0.1 for name in dropouts}
    hparams |= {"use_chars_lstm": False, "use_pretrained": True, "pretrained_model": str(encoder)}
    hparams |= {"use_encoder": True, "num_layers": 2, "num_heads": 2, "encoder_max_len": 512}
    hparams |= {"d_model": 16, "d_kv": 8, "d_ff": 16, "d_label_hidden": 16, "d_tag_hidden": 8}
    hparams |= {"predict_tags": True, "tag_loss_scale": 1.0}
    settings = {
        "label_vocab": {"": 0, "NP": 1, "S::VP": 2, "PP": 3},
        "tag_vocab": {"NN": 0, "VB": 1},
        "char_vocab": None,
        "hparams": hparams,
    }
    folder.save(benepar_fixes.build_model(settings), output, "en")
    return output
