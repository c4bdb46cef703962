"""fairseq-generate's features, through the real command."""

import pytest

from syntax_nmt.cli import main
from tests.commands import fairseq, records, translations


@pytest.fixture
def generate(sample_data, checkpoint):
    """So sure a model has few other hypotheses that end, and would search on to the limit."""

    def run(*more, data=sample_data, limit=("--max-len-b", 40)):
        return fairseq("generate", data, "--path", checkpoint(), *limit, *more)

    return run


@pytest.fixture
def references(sample_text):
    return (sample_text / "test.vi").read_text(encoding="utf-8").splitlines()


def accuracy(found, references):
    return sum(a == b for a, b in zip(found, references, strict=True)) / len(references)


def test_by_default_every_line_is_translated_printed_and_scored_in_whole_words(
    generate, references, sample_data
):
    assert "@@" in (sample_data / "dict.vi.txt").read_text(encoding="utf-8")
    assert len(references) % 8
    output = generate("--beam", 5)
    assert translations(output, "T") == references
    assert accuracy(translations(output), references) > 0.9
    assert f"reflen={len(' '.join(references).split())})" in output


def test_a_long_sentence_is_not_cut_and_a_blank_one_stays_blank(generate, sample_data, tmp_path):
    text = {"en": "boy " * 1100, "vi": "bé", "en.trees": f"(NP {'(NN boy) ' * 1100})"}
    for suffix, line in text.items():
        (tmp_path / f"long.{suffix}").write_text(f"{line}\n\n", encoding="utf-8")
    options = {"testpref": tmp_path / "long"}
    options |= {"destdir": tmp_path / "data", "bpe-codes": sample_data / "bpe.codes"}
    options |= {"srcdict": sample_data / "dict.en.txt", "tgtdict": sample_data / "dict.vi.txt"}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    assert main(["preprocess", "-s", "en", "-t", "vi", "--tokenized", *arguments]) == 0
    output = generate("--min-len", 250, "--beam", 1, data=tmp_path / "data", limit=())
    assert len(records(output, "P")[0][0].split()) > 250
    assert translations(output)[1] == ""


def test_nbest_lists_are_distinct_and_ranked(generate):
    found = records(generate("--nbest", 3, "--post-process", "none"), "H")
    assert len(found) == 3 * 150
    for start in range(0, len(found), 3):
        scores, texts = zip(*found[start : start + 3], strict=True)
        assert sorted(scores, key=float, reverse=True) == list(scores)
        assert len(set(texts)) == 3


def test_an_ensemble_of_architectures(generate, checkpoint, references):
    paths = f"{checkpoint('syntax_lstm')}:{checkpoint('syntax_lightconv')}"
    assert accuracy(translations(generate("--path", paths)), references) > 0.9


def test_sampling_uses_the_graph_and_varies(generate, references):
    options = ["--sampling", "--beam", 1]
    assert accuracy(translations(generate(*options, "--sampling-topk", 1)), references) > 0.9
    assert accuracy(translations(generate(*options, "--temperature", 3)), references) < 0.5


def test_scoring_a_reference_gives_the_score_that_search_gives(generate):
    options = ["--precision", "fp32", "--print-alignment"]
    scored, searched = generate("--score-reference", *options), generate(*options)
    pairs = list(zip(records(scored, "H"), records(searched, "H"), strict=True))
    same = [(float(a[0]), float(b[0])) for a, b in pairs if a[1] == b[1]]
    assert len(same) > 135
    assert all(a == pytest.approx(b, abs=1e-4) for a, b in same)
    assert accuracy(records(scored, "A"), records(searched, "A")) > 0.9


def test_alignments_link_every_output_token_whichever_side_is_padded(generate):
    options = ["--print-alignment", "--post-process", "none", "--precision", "fp32"]
    output, alone = generate(*options), generate(*options, "--batch-size", 5)
    assert records(output, "A") == records(alone, "A")
    for source, target, links in zip(*(translations(output, k) for k in "SHA"), strict=True):
        pairs = [tuple(map(int, link.split("-"))) for link in links.split()]
        assert [j for _, j in pairs] == list(range(len(target.split())))
        assert all(0 <= i < len(source.split()) for i, _ in pairs)


def test_shards_share_out_the_sentences(generate, references):
    options = ["--batch-size", 20, "--distributed-world-size", 2, "--distributed-rank"]
    shards = [generate(*options, rank) for rank in (0, 1)]
    assert all(translations(shard) for shard in shards)
    assert accuracy(translations("".join(shards)), references) > 0.9
