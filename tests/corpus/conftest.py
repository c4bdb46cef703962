import io
import shutil

import pytest
import sentencepiece

from examples.quickstart.make_sample import write_sample


@pytest.fixture(scope="session")
def pristine_text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    write_sample(folder)
    for path in folder.glob("train.*"):
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:100]))
    return folder


@pytest.fixture
def text(pristine_text, tmp_path, monkeypatch):
    """The working directory, with the sample cut to 100 training pairs."""
    folder = shutil.copytree(pristine_text, tmp_path / "text")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def spm_model(text):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input="train.en,train.vi", model_writer=model, vocab_size=120, num_threads=1, minloglevel=2
    )
    (text / "spm.model").write_bytes(model.getvalue())
    return "spm.model"


@pytest.fixture
def fairseq_preprocess(text):
    """Runs fairseq's own command on PREFIX{train,valid}.{en,vi}."""
    from fairseq import options
    from fairseq_cli import preprocess

    def run(prefix, destdir, *extra):
        arguments = f"-s en -t vi --trainpref {prefix}train --validpref {prefix}valid".split()
        parser = options.get_preprocessing_parser()
        args = parser.parse_args([*arguments, "--destdir", destdir, *extra])
        handlers = list(preprocess.logger.handlers)
        preprocess.main(args)
        preprocess.logger.handlers = handlers
        (text / destdir / "preprocess.log").unlink()

    return run


@pytest.fixture
def split_text(text):
    """Writes split.{train,valid}.{en,vi}, split by a subword model."""

    def write(model):
        for name in ("train.en", "train.vi", "valid.en", "valid.vi"):
            lines = (text / name).read_text().splitlines()
            pieces = (" ".join(model.split(line.split())) + "\n" for line in lines)
            (text / f"split.{name}").write_text("".join(pieces))

    return write
