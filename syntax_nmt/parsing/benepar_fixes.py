"""Every workaround for a fault in benepar 0.2.0, each with its reason.

The rest of the package builds benepar's model and encodes its input only through this module.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import transformers
from benepar.integrations.spacy_plugin import SentenceWrapper
from benepar.nkutil import HParams
from benepar.parse_chart import ChartParser
from benepar.ptb_unescape import guess_space_after
from torch import Tensor

from syntax_nmt.errors import InputError

try:
    from transformers.initialization import no_init_weights
except ImportError:  # transformers 4
    from transformers.modeling_utils import no_init_weights  # type: ignore[attr-defined,no-redef]

Encoded = dict[str, list[int]]  # one sentence as benepar's retokenizer returns it

# Stands in for a word that the encoder cannot read.
PLACEHOLDER = "*"
# benepar's models learn from plain quotes, but its parser leaves these in the words it is given.
_PENN_QUOTES = {"``": '"', "''": '"', "`": "'"}
# For an encoder that states no limit of its own. Attention's memory grows with the square of this.
_MOST_SUBWORDS = 2048


def _build_inputs_with_special_tokens(tokenizer: Any, ids: list[int]) -> list[int]:
    """Put the tokenizer's own start and stop symbols around the ids."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    text = [index for index, special in enumerate(probe["special_tokens_mask"]) if not special]
    return probe["input_ids"][: text[0]] + ids + probe["input_ids"][text[-1] + 1 :]


def restore_tokenizer_method() -> None:
    """benepar finds a sentence's start and stop with a method that transformers 5 has removed."""
    tokenizer_class: Any = transformers.PreTrainedTokenizerFast
    if not hasattr(tokenizer_class, "build_inputs_with_special_tokens"):
        tokenizer_class.build_inputs_with_special_tokens = _build_inputs_with_special_tokens


def build_model(settings: dict[str, Any], folder: str | None = None) -> ChartParser:
    """The model that a `benepar` entry of config.json describes.

    With a folder, its weights are still to be loaded; without, the encoder is the pretrained one.
    """
    restore_tokenizer_method()
    hparams = HParams(**{"force_root_constituent": True, **settings["hparams"]})
    vocabularies = (settings[f"{kind}_vocab"] for kind in ("tag", "label", "char"))
    # benepar would spend a second on drawing random weights that are about to be replaced.
    with no_init_weights() if folder else nullcontext():
        model = ChartParser(*vocabularies, hparams, folder)
    tokenizer = model.retokenizer.tokenizer
    tokenizer.model_max_length = min(tokenizer.model_max_length, _positions(model.pretrained_model))
    return model


def new_model(
    encoder: str,
    labels: Sequence[str] = ("", "X"),
    tags: Sequence[str] = ("X",),
    rooted: bool = True,
) -> ChartParser:
    """A pretrained encoder under classifiers that are still to be trained."""
    settings = {
        "label_vocab": {label: index for index, label in enumerate(labels)},
        "tag_vocab": {tag: index for index, tag in enumerate(tags)},
        "char_vocab": None,
        "hparams": {
            "use_pretrained": True,
            "pretrained_model": encoder,
            "use_chars_lstm": False,
            # benepar's own attention layers above the encoder make a short training slower.
            "use_encoder": False,
            "d_model": 512,
            "d_label_hidden": 256,
            "predict_tags": True,
            "d_tag_hidden": 256,
            "tag_loss_scale": 1.0,
            "force_root_constituent": rooted,
        },
    }
    try:
        return build_model(settings)
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"cannot use {encoder} as the encoder: {error}\nGive the name or the folder of a "
            "Hugging Face model such as google-t5/t5-small or FacebookAI/xlm-roberta-base."
        ) from None


def _positions(encoder: Any) -> int:
    """How many subwords fit. benepar asks only the tokenizer, and many do not know."""
    count = getattr(encoder.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)  # RoBERTa's positions start after it
    return count - (0 if padding is None else padding + 1) if count > 0 else _MOST_SUBWORDS


def load_weights(model: ChartParser, weights: dict[str, Tensor]) -> None:
    """Older BERT-type models were saved with `position_ids`, which is no longer a weight."""
    expected = model.state_dict()
    model.load_state_dict(
        {
            name: weight
            for name, weight in weights.items()
            if name in expected or not name.endswith(".position_ids")
        },
        assign=True,
    )
    model.float()


def as_benepar_reads(words: Sequence[str]) -> list[str]:
    """The quotes and dashes that its own models learnt. Only its spaCy component maps them."""
    return [SentenceWrapper.TEXT_NORMALIZATION_MAPPING.get(word, word) for word in words]


def _guess_spaces(words: Sequence[str], language: str | None) -> list[bool]:
    """By benepar's own rule for each language."""
    if language in ("zh", "ar", "he"):
        return [language != "zh"] * len(words)
    return guess_space_after(words)


def encode(
    model: ChartParser,
    words: Sequence[str],
    language: str | None,
    space_after: Sequence[bool] = (),
) -> Encoded | None:
    """The subwords of a sentence, or None if there are more than the model takes.

    benepar raises an error at that point, which costs it the whole batch.
    """
    if len(words) + 2 > model.config["hparams"].get("encoder_max_len", 512):
        return None
    readable = [
        _PENN_QUOTES.get(word, word) if _is_readable(model, word) else PLACEHOLDER for word in words
    ]
    spaces = space_after or _guess_spaces(readable, language)
    try:
        # Without split_special_tokens, the text "</s>" would end the sentence for the encoder.
        return model.retokenizer(readable, spaces, split_special_tokens=True, verbose=False)
    except ValueError:
        return None


def _is_readable(model: ChartParser, word: str) -> bool:
    """Tokenizers delete some characters, such as U+200B. A word of nothing else crashes benepar."""
    if word.isascii() and word.isprintable():
        return bool(word.strip())
    normalizer = model.retokenizer.tokenizer.backend_tokenizer.normalizer
    return bool((normalizer.normalize_str(word) if normalizer else word).strip())
