import json
import resource
import shutil
from pathlib import Path

import pytest
import torch

from syntax_nmt import Translator
from syntax_nmt.data.graph_file import GraphFile
from syntax_nmt.errors import InputError
from syntax_nmt.inference import folder
from tests.commands import fairseq, translations


class Foreign:
    def __reduce__(self):
        return Path.touch, (Path("executed"),)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def state(checkpoint):
    return torch.load(checkpoint(), weights_only=True)


def test_weights_are_averaged(sample_data, checkpoint, state, command):
    own = state["model"]
    state["model"] = {
        name: 3 * each if each.is_floating_point() else each for name, each in own.items()
    }
    del state["cfg"]["model"]["graph_context"]  # as 0.1.0 saved it
    torch.save(state, "tripled.pt")
    assert (
        command("export", sample_data, "--path", checkpoint(), "tripled.pt", "-o", "model")[0] == 0
    )
    for name, weight in folder.load(Path("model")).model.state_dict().items():
        torch.testing.assert_close(
            weight, 2 * own[name] if weight.is_floating_point() else own[name]
        )


def test_tied_embeddings(sample_text, train, command):
    prefixes = ["--trainpref", sample_text / "valid", "--validpref", sample_text / "valid"]
    command(
        "preprocess", "-s", "en", "-t", "vi", *prefixes, "--joined-dictionary", "--destdir", "data"
    )
    train(
        Path("run").resolve(),
        "--share-all-embeddings",
        "--max-update",
        1,
        data=Path("data").resolve(),
    )
    assert command("export", "data", "--path", "run/checkpoint_last.pt", "-o", "model")[0] == 0
    model = folder.load(Path("model")).model
    trained = torch.load("run/checkpoint_last.pt", weights_only=True)["model"]
    assert model.decoder.vocabulary.weight is model.encoder.embedding.weight
    assert torch.equal(model.decoder.vocabulary.weight, trained["encoder.embedding.weight"])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("foreign", "could run code"),
        ("cut", "cut short"),
        ("other model", "cannot be averaged"),
        ("diverged", "had diverged"),
        ("other dictionary", "that it was trained on"),
    ],
)
def test_what_cannot_be_exported(sample_data, checkpoint, state, command, fault, message):
    data = shutil.copytree(sample_data, Path("data"))
    if fault == "foreign":
        state["extra_state"] = Foreign()
    if fault == "other model":
        state["cfg"]["model"]["graph_mode"] = "flat"
    if fault == "diverged":
        state["model"]["decoder.vocabulary.bias"][5] = torch.nan
    if fault == "other dictionary":
        first, *rest = (data / "dict.vi.txt").read_text().splitlines(keepends=True)
        (data / "dict.vi.txt").write_text("".join([*rest, first]))
    torch.save(state, "second.pt")
    if fault == "cut":
        Path("second.pt").write_bytes(Path("second.pt").read_bytes()[:-1000])
    status, _, errors = command("export", data, "--path", checkpoint(), "second.pt", "-o", "model")
    assert status == 1 and message in errors
    assert sorted(path.name for path in Path().iterdir()) == ["data", "second.pt"]


@pytest.mark.parametrize("name", ["export", "average"])
def test_a_full_disk_is_named_and_leaves_nothing(sample_data, checkpoint, command, name):
    arguments = [*[sample_data, "--path"] * (name == "export"), checkpoint(), "-o", "result"]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        status, _, errors = command(name, *arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and "File too large" in errors
    assert not list(Path().iterdir())


def test_a_damaged_or_later_folder(exported):
    copy = shutil.copytree(exported(), Path("copy"))
    (copy / folder.WEIGHTS).write_bytes(b"half")
    with pytest.raises(InputError, match="damaged"):
        Translator.load(copy)
    (copy / folder.RECORD).write_text(json.dumps({"version": 99}))
    with pytest.raises(InputError, match="later syntax-nmt"):
        Translator.load(copy)


def test_from_plain_text_to_a_folder_that_needs_nothing_else(
    sample_text, sample_data, checkpoint, tiny_parser, command
):
    own = shutil.copytree(tiny_parser, Path("my-parser"))
    for name in ("valid.en", "valid.vi"):
        Path(name).write_text((sample_text / name).read_text().replace(" .", ".") + "\n")
    preprocess = ["preprocess", "-s", "en", "-t", "vi", "--trainpref", "valid", "--destdir", "data"]
    preprocess += [
        "--bpe-codes",
        sample_data / "bpe.codes",
        "--srcdict",
        sample_data / "dict.en.txt",
    ]
    preprocess += ["--tgtdict", sample_data / "dict.vi.txt", "--testpref", sample_text / "test"]
    status, _, errors = command(*preprocess)
    assert status == 1 and "two parsers would be mixed" in errors
    assert command(*preprocess, "--parser", own)[0] == 0
    parsed = GraphFile("data/train.en-vi.en")
    assert (parsed.origin.kind, GraphFile("data/test.en-vi.en").origin.kind) == ("parser", "file")
    assert len(parsed) == 150 and "VP" in parsed.labels

    export = ["export", "data", "--path", checkpoint(), "-o"]
    assert command(*export, "model")[0] == 0
    with (own / "config.json").open("a") as stream:
        stream.write("\n")
    assert "has changed since" in command(*export, "other")[2]

    for directory in (own, "data"):
        shutil.rmtree(directory)
    translator = Translator.load(shutil.move("model", "elsewhere"))
    first = translator.nbest(Path("valid.en").read_text().splitlines()[0], 1)[0]
    assert first.sentences[0].graph == parsed[0]
    assert translator.translate("The boy slept in the garden.") == "Cậu bé đã ngủ trong vườn."


def test_average_writes_a_checkpoint_for_fairseq(sample_text, sample_data, state, command):
    own = state["model"]
    for factor in (-1, 3):
        scaled = {name: factor * each for name, each in own.items() if each.is_floating_point()}
        torch.save(state | {"model": own | scaled}, f"{factor}x.pt")
    assert command("average", "./-1x.pt", "3x.pt", "-o", "mean.pt")[0] == 0
    torch.testing.assert_close(torch.load("mean.pt", weights_only=True)["model"], own)
    found = translations(fairseq("generate", sample_data, "--path", "mean.pt", "--beam", 1))
    assert found[0] == (sample_text / "test.vi").read_text(encoding="utf-8").splitlines()[0]
    status, _, error = command("average", "mean.pt", "3x.pt", "-o", "3x.pt")
    assert status == 1 and "also an input" in error
