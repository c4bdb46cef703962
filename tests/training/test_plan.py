import numpy as np
import pytest

from syntax_nmt.inference.combined import FEATURES
from syntax_nmt.text.parallel.pair import Pair
from syntax_nmt.training.grammar import GrammarPlan, within
from syntax_nmt.training.material import Material, count_words
from syntax_nmt.training.plan import MAX_SUBWORDS, Plan, changed_recipe
from syntax_nmt.training.speed import Speed
from syntax_nmt.training.weighing import choices_unseen, fit_weights
from syntax_nmt.training.workspace import Point


def _setting(plan, name):
    flags = plan.training_flags()
    return float(flags[flags.index(name) + 1])


def test_more_passes_bring_more_noise():
    plans = [Plan(300_000, 300_000 * epochs) for epochs in (0.1, 10, 40, 5000)]
    dropouts = [_setting(plan, "--dropout") for plan in plans]
    assert dropouts == sorted(set(dropouts)) and dropouts[0] > 0 and dropouts[-1] <= 0.3
    assert _setting(plans[0], "--subtree-exchange") == 0
    assert all(plan.batch > MAX_SUBWORDS for plan in plans)


def test_a_wider_network_needs_both_the_text_and_the_time():
    assert Plan(3e5, 1e10).shape == Plan(4e6, 4e7).shape == (256, 2)
    assert Plan(4e6, 1e10).shape == (512, 3)


def test_a_short_budget_takes_a_narrower_network_for_more_epochs():
    plans = [Plan(3e5, affordable) for affordable in (1e6, 5e6, 1e7)]
    assert [plan.shape[0] for plan in plans] == [128, 192, 256]
    assert plans[0].epochs > 2 * 1e6 / 3e5
    assert plans[0].shape_flags()[2:4] == ["--encoder-embed-dim", "128"]


def test_a_changed_recipe_has_each_flag_once():
    flags = changed_recipe(["--dropout", "0.1", "--word-states"], {"--total-num-update"})
    assert flags.count("--dropout") == 1 and flags[flags.index("--dropout") + 1] == "0.1"
    assert "--word-states" in flags and "--total-num-update" not in flags


def test_a_sample_of_pairs_spans_the_corpus():
    pairs = [Pair("a b", "c d", line) for line in range(1000)]
    assert [pair.line for pair in within(pairs, 400)] == pytest.approx(range(9, 1000, 10), abs=1)
    assert within(pairs, 1e6) == pairs


def test_a_short_budget_gives_the_grammar_a_sample_and_time_to_tune():
    pairs = [Pair("a " * 19 + "b", "c " * 19 + "d", line) for line in range(20_000)]
    material = Material(None, pairs, 0, [], [], [], [])
    short, long = (GrammarPlan.fitting(pairs, material, seconds, Speed()) for seconds in (30, 600))
    assert len(long.pairs) == 20_000 > len(short.pairs) > 2500
    assert long.tuning_words > short.tuning_words == 16_000
    assert 0 < short.tuning_seconds < 30 - 40 * len(short.pairs) / Speed().grammar_learns


def test_text_without_spaces_has_words_too():
    assert count_words(["私は毎朝七時に起きます。"] * 10) >= 30
    assert count_words(["I get up at seven."] * 10) == 50


def test_a_gain_must_clear_the_margin_and_any_loss_of_chrf():
    grammar = Point(1, "grammar", 10.0, 30.0)
    assert Point(2, "network", 10.4, 30.0).beats(grammar, margin=0.2)
    assert not Point(2, "network", 10.4, 35.0).beats(grammar, margin=0.5)
    assert not Point(2, "network", 11.0, 28.0).beats(grammar)


def _pools(informative):
    rng = np.random.default_rng(0)
    matches = rng.integers(1, 10, (200, 6))
    counts = np.full((200, 6, 10), 10.0)
    counts[..., 2:6] = matches[..., None]
    features = rng.normal(size=(200, 6, len(FEATURES)))
    if informative:
        features[..., 1] = matches
    return list(features), counts, matches


def test_weights_find_the_feature_that_tells():
    features, counts, matches = _pools(informative=True)
    weights = fit_weights(features, counts)
    assert max(weights, key=weights.get) == FEATURES[1]
    assert (matches[range(200), choices_unseen(features, counts)] == matches.max(1)).all()


def test_noise_gains_nothing_on_unseen_lines():
    features, counts, matches = _pools(informative=False)
    assert matches[range(200), choices_unseen(features, counts)].mean() < matches.mean() + 0.35
