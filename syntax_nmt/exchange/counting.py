"""Filling a model's word table from the links of its training set."""

import numpy as np
import torch

from syntax_nmt.data.graph_file import ranges
from syntax_nmt.exchange.words import Words
from syntax_nmt.modules.word_table import WordTable


def count_links(table: WordTable, source: Words, target: Words, links: np.ndarray) -> None:
    """A link counts once for a word and each subword of its partner. The word's own share it."""
    table.set_edges(torch.from_numpy(source.edges))
    tokens = torch.from_numpy(source.tokens).long()
    keys = table.keys_of(tokens[None].to(table.keys.device))[0].cpu().numpy()
    spellings = [np.array(side.spellings, object) for side in (source, target)]
    is_copied = spellings[0][links[:, 0]] == spellings[1][links[:, 1]]

    widths = np.diff(target.bounds)[links[:, 1]]
    said = target.tokens[ranges(target.bounds[links[:, 1]], widths)]
    words, is_copied = links[:, 0].repeat(widths), is_copied.repeat(widths)
    starts, widths = source.bounds[words], np.diff(source.bounds)[words]
    pieces, said_for_pieces = source.tokens[ranges(starts, widths)], said.repeat(widths)
    is_same = table.copies.cpu().numpy()[pieces] == said_for_pieces
    shares = np.where(is_copied.repeat(widths), is_same, 1 / widths.repeat(widths))

    own_entry = keys[starts] < 0
    columns = (
        (keys[starts][own_entry], pieces),
        (said[own_entry], said_for_pieces),
        (np.ones(own_entry.sum()), shares),
    )
    table.learn(*(torch.from_numpy(np.concatenate(parts)) for parts in columns))
