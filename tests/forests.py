"""Random trees and batches for the tests of the neural parts."""

import random
from types import SimpleNamespace

import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import collate_tokens
from fairseq.models import MODEL_DATACLASS_REGISTRY, MODEL_REGISTRY

import syntax_nmt
from syntax_nmt.data.batching import collate_graphs
from syntax_nmt.data.graph_file import PackedGraphs
from syntax_nmt.modules.forest import Forest
from syntax_nmt.trees.graph import ROOT, Graph

syntax_nmt.register()

LABELS = (ROOT, "S", "NP", "VP", "NN")
PAD, EOS, UNK = 1, 2, 3
ARCHITECTURES = ["syntax_lstm", "syntax_lightconv", "syntax_transformer", "syntax_stacked_lstm"]
GUIDED = "guided"  # the stacked LSTM with a word table, for `random_model` and the `train` fixture
MODELS = [*ARCHITECTURES, GUIDED]


def sizes(arch, width=80):
    """Options for a small model of this architecture."""
    options = {"encoder_embed_dim": width, "decoder_embed_dim": width, "graph_dim": width // 2}
    for side in ("encoder", "decoder"):
        if arch == "syntax_lstm":
            options[f"{side}_hidden_size"] = width
        else:
            options[f"{side}_layers"] = 2
            options[f"{side}_ffn_embed_dim"] = 2 * width
            options[f"{side}_attention_heads"] = 2
    if arch == "syntax_lstm":
        options |= {"attention_dim": width // 2, "graph_attention_dim": width // 2}
    return options


def random_graph(rng, tokens):
    nodes = rng.randint(1, 2 * tokens + 1)
    return Graph(
        (ROOT, *rng.choices(LABELS[1:], k=nodes - 1)),
        (-1, *(rng.randrange(node) for node in range(1, nodes))),
        tuple(rng.randrange(nodes) for _ in range(tokens)),
    )


def graph_tensors(graphs):
    return collate_graphs([PackedGraphs.from_graphs(graphs)])


def forest_of(graphs):
    return Forest(**graph_tensors(graphs))


def dictionary(size=41):
    symbols = Dictionary()
    while len(symbols) < size:
        symbols.add_symbol(f"w{len(symbols)}")
    return symbols


def random_model(arch, seed=0, **options):
    torch.manual_seed(seed)
    if arch == GUIDED:
        arch, options = "syntax_stacked_lstm", options | {"word_table": True}
    cfg = MODEL_DATACLASS_REGISTRY[arch](**sizes(arch, 16) | options)
    task = SimpleNamespace(source_dictionary=dictionary(), target_dictionary=dictionary())
    model = MODEL_REGISTRY[arch].build_model(cfg, task)
    model.set_labels(LABELS)
    model.set_precision("fp32")
    if (table := model.encoder.word_table) is not None:
        table.set_edges(torch.rand(41, 2) < 0.4)
        table.learn(*torch.randint(4, 41, (2, 600)), 3 * torch.rand(600))
        for weight in (model.decoder.guide.summary, model.decoder.guide.gates):
            torch.nn.init.normal_(weight, std=0.2)
    return model.eval()


def random_sentences(lengths, seed=0):
    """(source, graph, target) for each length."""
    rng = random.Random(seed)

    def tokens(length):
        return torch.tensor([*rng.choices(range(4, 41), k=length), EOS])

    return [(tokens(n), random_graph(rng, n), tokens(rng.randint(1, 18))) for n in lengths]


def net_input(sentences, left_pad=True):
    sources, graphs, targets = zip(*sentences, strict=True)
    return {
        "src_tokens": collate_tokens(sources, PAD, left_pad=left_pad),
        "src_lengths": torch.tensor([len(source) for source in sources]),
        "prev_output_tokens": collate_tokens(targets, PAD, EOS, move_eos_to_beginning=True),
        "graph": graph_tensors(graphs),
    }
