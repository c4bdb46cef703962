import json
import random
import unicodedata

import numpy as np
import pytest
import sacrebleu
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from syntax_nmt.cli import main
from syntax_nmt.cli.compare import named_systems
from syntax_nmt.errors import InputError
from syntax_nmt.reports.compare import compare

WORDS = ["Tôi", "tôi", "thấy", "chiếc", "thuyền", "và", "&quot;", "người", "đó", ","]
_chance = random.Random(0)
REFERENCE = [" ".join(_chance.choices(WORDS, k=_chance.randint(4, 14))) + " ." for _ in range(61)]


def noisy(seed, share=0.3):
    chance = random.Random(seed)
    return [
        " ".join(chance.choice(WORDS) if chance.random() < share else w for w in line.split())
        for line in REFERENCE
    ]


def bleu(lines, reference=REFERENCE):
    options = {"lowercase": True, "tokenize": "none", "force": True}
    return sacrebleu.corpus_bleu(lines, [reference], **options).score


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name, lines):
        (tmp_path / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        return name

    run("ref", REFERENCE)
    return run


def headline(path, reference="ref", **options):
    comparison = compare([reference], {"only": [path]}, resamples=1, **options)
    return comparison.systems["only"]["BLEU-lc"].score


def test_single_runs_get_the_figures_of_sacrebleu(write, monkeypatch):
    monkeypatch.setattr("syntax_nmt.reports.statistics.metrics._LINES_AT_ONCE", 25)
    outputs = {"a": noisy(1), "b": noisy(2), "c": noisy(3, 0.25)}
    references = {"ref": REFERENCE, "second": noisy(4, 0.1)}
    files = {name: [write(name, lines)] for name, lines in outputs.items()}
    ours = compare([write(*each) for each in references.items()], files, resamples=1000)
    metrics = {
        "BLEU-lc": BLEU(lowercase=True, tokenize="none", force=True),
        "BLEU": BLEU(tokenize="none", force=True),
        "chrF": CHRF(),
    }
    for name, metric in metrics.items():
        intervals, tests = (
            list(
                PairedTest(
                    [*outputs.items()], {name: metric}, [*references.values()], kind, 1000
                )()[1].values()
            )[1]
            for kind in ("bs", "ar")
        )
        assert ours.signatures[name] == str(metric.get_signature())
        for system, theirs, test in zip(outputs, intervals, tests, strict=True):
            result = ours.systems[system][name]
            assert (result.score, result.interval) == pytest.approx(
                (theirs.score, theirs.ci), abs=1e-3
            )
            assert result.p_value == pytest.approx(test.p_value, abs=0.05)


def test_lists_of_lines_serve_as_files(write):
    runs = {"a": [noisy(1), noisy(2)], "b": [noisy(3)]}
    files = {"a": [write("1", noisy(1)), write("2", noisy(2))], "b": [write("3", noisy(3))]}
    assert compare([REFERENCE], runs, resamples=20) == compare(["ref"], files, resamples=20)
    with pytest.raises(InputError, match="a, run 2 has 60 lines but reference 1 has 61"):
        compare([REFERENCE], {"a": [noisy(1), noisy(2)[1:]]})


def test_a_system_does_not_differ_from_itself(write):
    path = write("a", noisy(1))
    result = compare(["ref"], {"a": [path], "b": [path]}, resamples=50).systems["b"]["BLEU"]
    assert (result.gain, result.p_value) == (0, 1)


def test_one_lucky_seed_is_not_significant(write):
    base = [write(f"base{seed}", noisy(seed)) for seed in (1, 2, 3)]
    lucky = [REFERENCE, noisy(5, 0.36), noisy(6, 0.36)]
    systems = {
        "base": base,
        "lucky": [write(f"lucky{at}", lines) for at, lines in enumerate(lucky)],
        "steady": [write(f"steady{seed}", noisy(seed, 0.2)) for seed in (7, 8, 9)],
    }
    found = compare(["ref"], systems, resamples=200).systems
    unsure, steady = found["lucky"]["BLEU-lc"], found["steady"]["BLEU-lc"]
    assert unsure.runs == pytest.approx([bleu(lines) for lines in lucky])
    assert unsure.score == pytest.approx(np.mean(unsure.runs))
    assert unsure.gain > steady.gain
    assert steady.p_value < 0.05 < unsure.p_value


def test_breakdowns_score_their_own_sentences(write):
    lengths = [10 if index % 3 else 11 for index in range(61)]
    depths = [4 if index < 20 else 14 for index in range(61)]
    trees = [
        "(S " * depth + "(NN a) " * length + ")" * depth
        for length, depth in zip(lengths, depths, strict=True)
    ]
    files = {"source": write("src", ["a " * n for n in lengths]), "trees": write("trees", trees)}
    lines = noisy(1)
    found = compare(["ref"], {"a": [write("a", lines)]}, resamples=1, **files).breakdowns
    table = {
        group.name: (group.sentences, group.scores["a"]) for by in found for group in found[by]
    }
    assert list(table) == ["0-10", "11-20", "0-4", "14+"]
    assert table["11-20"] == pytest.approx((21, bleu(lines[::3], REFERENCE[::3])))
    assert table["14+"] == pytest.approx((41, bleu(lines[20:], REFERENCE[20:])))


@pytest.mark.parametrize(
    "saved",
    [
        lambda line: f"\ufeff{line}\r",
        lambda line: unicodedata.normalize("NFD", line),
        lambda line: line.replace("&quot;", '"'),
    ],
    ids=["Windows", "NFD", "no escapes"],
)
def test_the_way_a_file_was_saved_changes_nothing(write, saved):
    assert headline(write("a", map(saved, noisy(1)))) == pytest.approx(bleu(noisy(1)))


def test_the_output_of_fairseq_generate(write):
    lines = ["", *noisy(1)[1:]]
    log = ["2024 | INFO | loading"]
    for index in reversed(range(61)):
        log += [f"S-{index}\tx", f"H-{index}\t-1.0\tt@@ o", f"D-{index}\t-1.0\t{lines[index]}"]
        log += [f"H-{index}\t-2.0\tsecond best", f"D-{index}\t-2.0\tsecond best"]
    assert headline(write("log", log)) == pytest.approx(bleu(lines))
    with pytest.raises(InputError, match="no translation of sentence 7.*last batch"):
        headline(write("log", [line for line in log if "-7\t" not in line]))


def generated(lines, order=None, logging=True):
    """What one call of fairseq-generate writes."""
    log = ["2027-01-02 10:00:00 | INFO | fairseq_cli.generate | loading"] * logging
    for index in order or reversed(range(len(lines))):
        log += [f"S-{index}\tx", f"H-{index}\t-1\t{lines[index]}", f"D-{index}\t-1\t{lines[index]}"]
    return log


@pytest.mark.parametrize(
    "log",
    [
        generated(noisy(2)) + generated(noisy(1)),
        generated(noisy(2), logging=False) + generated(noisy(1), range(61), logging=False),
        generated(noisy(2) * 2) + generated(noisy(1)),
        generated(noisy(2)[:9]) + generated(noisy(1)),
        [
            line
            for seed, shard in ((2, 0), (2, 1), (1, 1), (1, 0))
            for line in generated(noisy(seed), range(shard, 61, 2))
        ],
    ],
    ids=["again", "no log lines", "after a larger set", "after a smaller set", "in shards"],
)
def test_the_last_of_appended_logs_counts(write, log):
    assert headline(write("log", log)) == pytest.approx(bleu(noisy(1)))


def test_an_unfinished_run_is_not_filled_from_the_one_before(write):
    with pytest.raises(InputError, match="last run"):
        headline(write("log", generated(noisy(2)) + generated(noisy(1))[:31]))


@pytest.mark.parametrize(
    ("plain", "tokens"),
    [
        (["Where is it?", "Stop!"], ["Where is it ?", "Stop !"]),
        (["Mr. Li's boat", "I don't know"], ["Mr. Li &apos;s boat", "I do n't know"]),
        (["Ó jẹ́ ọ̀rẹ́.", "Ẹ ṣeun púpọ̀."], ["Ó jẹ́ ọ̀rẹ́ .", "Ẹ ṣeun púpọ̀ ."]),
        (["वह घर गया।"], ["वह घर गया ।"]),
        (["هل أنت بخير؟"], ["هل أنت بخير ؟"]),
        (["Où es-tu ?", "Qui ?", "Il est là."], ["Où es-tu ?", "Qui ?", "Il est là ."]),
        (['The "best" boat (so far)'], ["The &quot; best &quot; boat ( so far )"]),
    ],
)
def test_tokens_are_noticed_without_commas(plain, tokens):
    for reference, output in ((plain, tokens), (tokens, plain)):
        with pytest.raises(InputError, match="is tokenised and"):
            compare([reference], {"a": [output]})
    for lines, tokenizer in ((plain, "13a"), (tokens, "none")):
        assert (
            f"tok:{tokenizer}" in compare([lines], {"a": [lines]}, resamples=1).signatures["BLEU"]
        )


def test_plain_text_against_tokens(write):
    tokens = write("tokens", ["I don &apos;t know , he said &quot; no &quot; ."])
    plain = write("plain", ['I don\'t know, he said "no".'])
    for pair in ((tokens, plain), (plain, tokens)):
        with pytest.raises(InputError, match="tokens is tokenised and plain is not.*--detokenize"):
            headline(*pair)
        assert headline(*pair, detokenize="en") == pytest.approx(100)
    assert "tok:13a" in compare([plain], {"a": [plain]}, resamples=1).signatures["BLEU"]


def test_files_that_would_get_a_wrong_score(write):
    with pytest.raises(InputError, match="a has 60 lines but ref has 61"):
        headline(write("a", noisy(1)[1:]))
    with pytest.raises(InputError, match="a is still split into subwords"):
        headline(write("a", [line.replace("thuyền", "thu@@ yền") for line in noisy(1)]))
    with pytest.raises(InputError, match="has no text"):
        headline(write("a", []), "a")
    with pytest.raises(InputError, match="--tokenize zh"):
        headline(write("zh", ["我们今天在家。"]), "zh")
    assert headline("zh", "zh", tokenizer="zh") == pytest.approx(100)


def test_names_and_seeds_on_the_command_line(write):
    write("lr=0.1,big", [])
    assert named_systems(["base=a,b", "c,d", "lr=0.1,big", "c"]) == {
        "base": ["a", "b"],
        "c": ["c", "d"],
        "lr=0.1,big": ["lr=0.1,big"],
        "c (4)": ["c"],
    }
    with pytest.raises(InputError, match="twice"):
        named_systems(["a,a"])


def test_the_command(write, capsys):
    files = [write("a", noisy(1)), f"better={write('b', noisy(2, 0.1))}"]
    arguments = ["compare", "--ref", "ref", *files, "--source", "ref", "--resamples", "99"]
    assert main(arguments) == 0
    report = capsys.readouterr().out
    cells = [cell.strip() for cell in report.splitlines()[3].split("|")]
    gain = bleu(noisy(2, 0.1)) - bleu(noisy(1))
    assert cells[1:3] == ["better", f"{bleu(noisy(2, 0.1)):.2f}"]
    assert cells[6:9] == [f"{gain:+.2f}", "0.010", "yes"]
    for note in ("by source length", "reference is tokenised", "escapes were kept", "not the luck"):
        assert note in report

    assert main([*arguments, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["systems"]["better"]["BLEU-lc"]["gain"] == pytest.approx(gain)


def test_the_parsing_metric_is_the_mean_of_its_sentence_scores(write):
    from syntax_nmt.multitext.evaluation.edit_distance import InversionEditMetric

    metric, lines = InversionEditMetric(), noisy(1)
    found = compare(["ref"], {"a": [write("a", lines)]}, parsing_metric=True, resamples=5)
    expected = 100 * metric.sentence_scores(lines, [REFERENCE]).mean()
    assert found.systems["a"][metric.name].score == pytest.approx(expected)
