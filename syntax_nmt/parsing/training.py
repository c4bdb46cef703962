"""Training a parser of benepar's architecture on a treebank."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from benepar.integrations.nltk_plugin import guess_language
from benepar.parse_chart import ChartParser
from torch import Tensor
from tqdm import tqdm

from syntax_nmt.errors import InputError
from syntax_nmt.files import atomic_directory, display_name
from syntax_nmt.kernels.precision import compute_dtype
from syntax_nmt.parsing import benepar_fixes, folder, network
from syntax_nmt.parsing.benepar_fixes import Encoded
from syntax_nmt.parsing.chart import analyse, batches_by_length
from syntax_nmt.parsing.device import choose_device
from syntax_nmt.parsing.evalb import BracketScore, bracket_score
from syntax_nmt.parsing.optimizer import Optimizer
from syntax_nmt.parsing.recipe import Recipe
from syntax_nmt.parsing.spans import Bracketing, read_treebank
from syntax_nmt.text.moses import base_language

logger = logging.getLogger(__name__)

# Between epochs a sample of the development set is enough to show progress.
PROGRESS_SAMPLE = 300


@dataclass(frozen=True)
class _Example:
    encoded: Encoded
    spans: Tensor  # [spans], each span's label in the order of `triu_indices`
    tags: Tensor  # [words]


def train_parser(
    train: str | Path,
    dev: str | Path,
    encoder: str,
    output: str | Path,
    *,
    language: str | None = None,
    recipe: Recipe | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> BracketScore:
    """Write a parser's folder and return its score on `dev`, which takes no part in training."""
    recipe = recipe or Recipe()
    place = choose_device(device)
    dtype = compute_dtype(precision, place)
    with atomic_directory(output) as staging:
        treebank, held_out = read_treebank(train), read_treebank(dev)
        torch.manual_seed(recipe.seed)
        model = _new_model(treebank, encoder)
        language = base_language(language) if language else guess_language(model.label_vocab)
        examples = _examples(model, treebank, language)
        if not examples:
            raise InputError(f"every tree of {display_name(train)} is too long for {encoder}.")
        network.move(model, place)
        _prepare(model, examples)

        def evaluate(gold: Sequence[Bracketing]) -> BracketScore:
            return bracket_score(gold, analyse(model, [t.words for t in gold], language, dtype))

        epochs = _epochs(examples, recipe)
        steps = sum(map(len, epochs))
        optimizer = Optimizer(model, recipe.learning_rate, steps, dtype)
        sample = held_out[:: max(1, len(held_out) // PROGRESS_SAMPLE)]
        for number, batches in enumerate(epochs, start=1):
            for batch in tqdm(batches, f"epoch {number}", unit="batch", leave=False, disable=None):
                optimizer.step(_loss(model, batch, dtype) / recipe.batch_subwords)
            if number < recipe.epochs:
                logger.info("Epoch %d: %s on %d trees", number, evaluate(sample), len(sample))
        score = evaluate(held_out)
        model.float().load_state_dict(optimizer.masters, strict=False)
        folder.save(model.cpu(), staging, language)
    return score


def _new_model(treebank: Sequence[Bracketing], encoder: str) -> ChartParser:
    chains = [tree.chains() for tree in treebank]
    labels = ["", *sorted({label for chain in chains for label in chain.values()})]
    tags = sorted({tag for tree in treebank for tag in tree.tags})
    rooted = all(
        (0, len(tree.words)) in chain for tree, chain in zip(treebank, chains, strict=True)
    )
    return benepar_fixes.new_model(encoder, labels, tags, rooted)


def _examples(
    model: ChartParser, treebank: Sequence[Bracketing], language: str | None
) -> list[_Example]:
    examples = []
    for tree in treebank:
        encoded = benepar_fixes.encode(model, tree.words, language)
        if encoded is None:
            continue
        length = len(tree.words)
        spans = torch.zeros(length * (length + 1) // 2, dtype=torch.int16)
        for (start, end), label in tree.chains().items():
            spans[start * length - start * (start + 1) // 2 + end - 1] = model.label_vocab[label]
        tags = torch.tensor([model.tag_vocab[tag] for tag in tree.tags])
        examples.append(_Example(encoded, spans, tags))
    if len(examples) < len(treebank):
        logger.warning("Left out %d trees too long for the encoder", len(treebank) - len(examples))
    return examples


def _prepare(model: ChartParser, examples: Sequence[_Example]) -> None:
    """Set the model up for a short training."""
    # Drawing dropout's random numbers would take 40% of a step on a CPU.
    model.eval()
    model.pretrained_model.get_input_embeddings().requires_grad_(False)
    # Nearly all spans are no phrase. Knowing so from the start saves hundreds of steps.
    labels = torch.cat([example.spans for example in examples]).long()
    counts = labels.bincount(minlength=len(model.label_vocab)) + 1
    with torch.no_grad():
        model.f_label[-1].bias.copy_((counts[1:] / counts[0]).log())


def _epochs(examples: Sequence[_Example], recipe: Recipe) -> list[list[list[_Example]]]:
    """Each epoch's batches: sentences of similar length, grouped and ordered anew."""
    chance = random.Random(recipe.seed)
    epochs = []
    for _ in range(recipe.epochs):
        shuffled = chance.sample(examples, len(examples))
        sizes = [len(example.encoded["input_ids"]) for example in shuffled]
        batches = batches_by_length(sizes, recipe.batch_subwords)
        chance.shuffle(batches)
        epochs.append([[shuffled[index] for index in batch] for batch in batches])
    return epochs


def _loss(model: ChartParser, batch: Sequence[_Example], dtype: torch.dtype) -> Tensor:
    """Summed cross-entropy of every span's label and every word's tag."""
    scores = network.score(model, [example.encoded for example in batch], dtype)
    assert scores.tags is not None
    spans = torch.cat([example.spans for example in batch]).to(model.device, torch.long)
    tags = torch.cat([example.tags for example in batch]).to(model.device)
    return F.cross_entropy(scores.spans, spans, reduction="sum") + F.cross_entropy(
        scores.tags, tags, reduction="sum"
    )
