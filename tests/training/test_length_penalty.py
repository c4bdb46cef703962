import pytest
import torch

from syntax_nmt.reports.statistics.metrics import build_metrics
from syntax_nmt.search.generator import FastGenerator
from syntax_nmt.training.length_penalty import Candidate, best_texts, choose_length_penalty
from tests.forests import EOS, dictionary, net_input, random_model, random_sentences


@torch.no_grad()
def test_ranking_one_search_again_equals_searching_with_the_penalty():
    model, batch = random_model("syntax_stacked_lstm"), net_input(random_sentences([3, 9, 5, 7]))
    model.decoder.vocabulary.bias[EOS] = 4
    del batch["prev_output_tokens"]

    def search(penalty):
        generator = FastGenerator([model], dictionary(), 5, max_len_b=20, len_penalty=penalty)
        return [
            [
                Candidate(str(h["tokens"]), h["positional_scores"].sum().item(), len(h["tokens"]))
                for h in ranked
            ]
            for ranked in generator.generate([model], {"net_input": batch})
        ]

    expected = {penalty: [ranked[0].text for ranked in search(penalty)] for penalty in (0.6, 3.0)}
    assert expected[0.6] != expected[3.0]
    assert {penalty: best_texts(search(1.0), penalty) for penalty in expected} == expected


@pytest.mark.parametrize(("reference", "penalty"), [("a b c d", 1.0), ("a b c d e f g h", 1.5)])
def test_the_mildest_penalty_with_the_best_score_is_chosen(reference, penalty):
    candidates = [Candidate("a b c d", -1.0, 4), Candidate("a b c d e f g h", -2.5, 8)]
    metric = build_metrics([[reference]], "none", False)[0]
    assert choose_length_penalty([candidates], metric) == penalty
