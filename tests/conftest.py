"""Settings for every test, and the sample corpus with models trained on it."""

import os
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

from examples.quickstart.make_sample import write_sample
from syntax_nmt.cli import main
from tests.commands import fairseq, flags

os.environ["OMP_NUM_THREADS"] = "1"  # the tests share out the cores as processes
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")  # fairseq would train on every card
os.environ["SYNTAX_NMT_PARSER_INDEX"] = "file:///no-downloads-in-tests"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded():
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(0)


@pytest.fixture(scope="session")
def sample_text(tmp_path_factory):
    """The demo's corpus: train, valid, test and ambiguous, each as .en, .vi and .en.trees."""
    directory = tmp_path_factory.mktemp("sample")
    write_sample(directory)
    return directory


@pytest.fixture(scope="session")
def sample_data(sample_text):
    """Its data directory, with some words in pieces. The split test1 is the ambiguous one."""
    data = sample_text / "data"
    tests = f"{sample_text / 'test'},{sample_text / 'ambiguous'}"
    options = ["--trainpref", sample_text / "train", "--validpref", sample_text / "valid"]
    options += ["--testpref", tests, "--destdir", data, "--tokenized", "--bpe-merges", 290]
    assert main(["preprocess", "-s", "en", "-t", "vi", *map(str, options)]) == 0
    return data


@pytest.fixture(scope="session")
def train(sample_data):
    """Runs fairseq-train on the sample with a small model, and returns its log."""
    from tests.forests import GUIDED, sizes

    def run(directory, *more, arch="syntax_lstm", data=sample_data):
        if arch == GUIDED:
            arch, more = "syntax_stacked_lstm", (*more, "--word-table")
        options = {"arch": arch, "optimizer": "adam", "lr": 0.005, "batch_size": 32, "dropout": 0}
        options |= {"clip_norm": 1, "num_workers": 0, "log_format": "json", "save_dir": directory}
        options |= {"batch_size_valid": 200, **sizes(arch)}
        return fairseq("train", data, *flags(options), "--no-epoch-checkpoints", *more)

    return run


@pytest.fixture(scope="session")
def checkpoint(train, tmp_path_factory):
    """checkpoint(arch, mode) is a model that has learnt the sample. Each is trained once."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def trained(arch="syntax_lstm", mode="syntax"):
        path = shared / f"{arch}-{mode}" / "checkpoint_last.pt"
        options = {"graph_mode": mode, "precision": "fp32", "adam_betas": "(0.9,0.98)"}
        options |= {"lr_scheduler": "polynomial_decay", "warmup_updates": 30}
        options |= {"max_update": 450, "total_num_update": 450, "save_interval": 1000}
        with FileLock(f"{path.parent}.lock"):
            if not path.exists():
                train(path.parent, "--disable-validation", *flags(options), arch=arch)
        return path

    return trained


@pytest.fixture(scope="session")
def tiny_parser(sample_text, tmp_path_factory):
    """The folder of a real parser that has learnt the sample's trees."""
    from tests.tiny_parser import train_tiny_parser

    return train_tiny_parser(sample_text, tmp_path_factory.mktemp("parser"))
