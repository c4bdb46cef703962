from functools import cache

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from rapidfuzz.distance import Levenshtein

from syntax_nmt.multitext.evaluation.edit_distance import inversion_distance, substitution_costs

R = "Pat asked Sandy on Friday about the man from Oslo."
T1 = "On Friday, Pat asked Sandy about the man from Oslo."
T2 = "Pat from Oslo asked Sandy on Friday about the man."
TREE = """(S (NP (NNP Pat)) (VP (VBD asked) (NP (NNP Sandy)) (PP (IN on) (NP (NNP Friday)))
(PP (IN about) (NP (NP (DT the) (NN man)) (PP (IN from) (NP (NNP Oslo)))))) (. .))"""
sentences = st.lists(st.sampled_from(["a", "b", "c", "ab", "abc", "d"]), max_size=6)


def slow_distance(costs):
    @cache
    def distance(a, b, c, d):
        if a == b or c == d:
            return b - a + d - c
        best = costs[a, c] if b - a == d - c == 1 else np.inf
        for i in range(a, b + 1):
            for j in range(c, d + 1):
                if (i, j) not in ((a, c), (b, d)):
                    best = min(best, distance(a, i, c, j) + distance(i, b, j, d))
                if a < i < b and c < j < d:
                    best = min(best, 1 + distance(a, i, j, d) + distance(i, b, c, j))
        return best

    return distance(0, costs.shape[0], 0, costs.shape[1])


@given(sentences, sentences)
def test_the_distance_equals_brute_force_and_never_exceeds_levenshtein(one, other):
    costs = substitution_costs(one, other)
    exact = inversion_distance(costs, beam=None)
    assert exact == approx(slow_distance(costs))
    assert exact - 1e-9 <= inversion_distance(costs, beam=1) <= Levenshtein.distance(one, other)


@given(st.permutations(list("abcdefgh")))
def test_the_exact_distance_of_permutations(words):
    costs = substitution_costs(sorted(words), words)
    assert inversion_distance(costs, beam=None) == approx(slow_distance(costs))


def test_sentence_and_corpus_scores(run, write):
    first = write("a", "a b c d", "the cats", "x", "", "", "x")
    second = write("b", "q", "q", "y z", "y", "", "")
    output = write("out", "c d a b", "the cat", "y  z", "", "", "")
    command = ["score", "--ref", first, "--ref", second, output]
    assert list(map(float, run(*command, "--sentence-level"))) == [0.75, 0.875, 1, 0, 1, 0]
    (line,) = run(*command)
    assert line.startswith("invEdit|nrefs:2|case:mixed|tok:13a|") and line.endswith(" = 0.6042")


def test_like_bleu_the_distance_prefers_t2(run, write):
    assert sacrebleu.sentence_bleu(T2, [R]).score > sacrebleu.sentence_bleu(T1, [R]).score
    first, second = run("score", "--ref", write("r", R, R), write("t", T1, T2), "--sentence-level")
    assert float(second) == approx(1 - 1 / 11) and float(second) > float(first)


def test_unequal_and_overlong_files_are_refused(refusal, write):
    message = refusal("score", "--ref", write("ref", "a", "b", "c"), write("out", "a", "b"))
    assert "out has 2 lines" in message and "ref has 3" in message
    message = refusal("score", "--ref", write("ref", "a", "b"), write("out", "a", "b " * 1001))
    assert "line 2: it has 1,001 words" in message


CASES = [
    (
        R,
        TREE,
        [R, T1, "Pat asked Sandy about the man from Oslo on Friday."],
        [
            T2,
            "From Oslo, Pat asked Sandy on Friday about the man.",
            "on Friday, Pat asked Sandy about the man from Oslo.",
            "Sandy asked Pat on Friday about the man from Oslo.",
            "On Friday, Pat asked Sandy about the man.",
            "",
        ],
    ),
    (
        R,
        TREE.replace("(PP (IN on) (NP (NNP Friday)))", "(IN on) (NP (NNP Friday))"),
        [R, T1],
        [T2, "From Oslo, Pat asked Sandy on Friday about the man."],
    ),
    (
        "The dogs won't sleep because it rains.",
        """(S (NP (DT The) (NNS dogs)) (VP (MD wo) (RB n't) (VP (VB sleep)
        (SBAR (IN because) (S (NP (PRP it)) (VP (VBZ rains)))))) (. .))""",
        ["Because it rains, the dogs won't sleep."],
        ["Because it rains, The dogs won't sleep.", "Because the dogs won't sleep, it rains."],
    ),
    (
        "In May, I saw Kim and Lee.",
        """(S (PP (IN In) (NP (NNP May))) (, ,) (NP (PRP I))
        (VP (VBD saw) (NP (NNP Kim) (CC and) (NNP Lee))) (. .))""",
        ["I saw Kim and Lee in May.", "I saw Lee and Kim in May."],
        ["I saw Kim and Lee In May.", "I saw in May Kim and Lee.", "I saw Kim in May and Lee."],
    ),
    (
        "She said that he left on Monday.",
        """(S (NP (PRP She)) (VP (VBD said) (SBAR (IN that) (S (NP (PRP he))
        (VP (VBD left) (PP (IN on) (NP (NNP Monday))))))) (. .))""",
        ["She said that he left on Monday ."],
        ["On Monday, she said that he left."],
    ),
]


@pytest.mark.parametrize(("reference", "tree", "accepted", "rejected"), CASES)
def test_the_english_catalogue(run, write, reference, tree, accepted, rejected):
    outputs = accepted + rejected
    references, trees = write("r", *[reference] * len(outputs)), write("p", *[tree] * len(outputs))
    options = ["--grammar", "english", "--ref-trees", trees, "--sentence-level"]
    scores = run("score", "--ref", references, write("t", *outputs), *options)
    assert list(map(float, scores)) == [1] * len(accepted) + [0] * len(rejected)


@pytest.mark.parametrize(("reference", "tree", "accepted", "rejected"), CASES)
def test_the_graded_score_is_full_for_alternations_only(
    run, write, reference, tree, accepted, rejected
):
    outputs = accepted + rejected
    references, trees = write("r", *[reference] * len(outputs)), write("p", *[tree] * len(outputs))
    command = ["score", "--ref", references, write("t", *outputs), "--sentence-level"]
    graded, plain = (np.array(run(*command, *more), float) for more in (["--ref-trees", trees], []))
    assert (graded == 1).tolist() == [True] * len(accepted) + [False] * len(rejected)
    assert (graded >= plain).all()


def test_the_graded_score_charges_other_edits_beside_an_alternation(run, write):
    outputs = write("t", T1, T2, T1.replace("the man", "man"))
    options = ["--ref-trees", write("p", *[TREE] * 3), "--grammar", "english", "--graded"]
    scores = run("score", "--ref", write("r", R, R, R), outputs, *options, "--sentence-level")
    assert list(map(float, scores)) == approx([1, 1 - 1 / 11, 1 - 1 / 12], abs=1e-6)


def test_trees_of_other_sentences_are_refused(refusal, write):
    options = ["--grammar", "english", "--ref-trees", write("trees", TREE)]
    assert "r:1: the next tree" in refusal(
        "score", "--ref", write("r", T1), write("t", T1), *options
    )


def test_a_plain_grammar_needs_no_trees(run, write):
    grammar = write("g", 'S -> A B / B A\nA -> "a" / "a"\nB -> "b" / "b"')
    texts = ["--ref", write("r", "a b", "a b"), write("t", "b a", "a a")]
    assert run("score", *texts, "--grammar", grammar, "--sentence-level") == [
        "1.000000",
        "0.000000",
    ]


@pytest.mark.parametrize("options", [["--paraphrases"], []])
def test_a_model_of_paraphrases_knows_synonyms(run, write, pairs, tmp_path, options):
    first = [pair.source for pair in pairs[:150]]
    second = [line.replace("big", "large") for line in first]
    run("train", write("a", *first), write("b", *second), *options, "-o", tmp_path / "model")
    outputs = ["big cat sees Kim", "large cat sees Kim", "old cat sees Kim", "big cat sees Lee", ""]
    texts = ["--ref", write("r", *outputs[:1] * 5), write("t", *outputs)]
    same, synonym, wrong, unknown, empty = map(
        float, run("score", *texts, "--model", tmp_path / "model", "--sentence-level")
    )
    assert same == 1 and synonym > max(wrong, unknown) and min(wrong, unknown) > empty == 0
