import functools
import io
import shutil

import pytest

from syntax_nmt.cli import main


@pytest.fixture(scope="session")
def exported(sample_data, checkpoint, tmp_path_factory):
    """exported(arch, mode, *options) is a model folder, made once and moved since."""

    @functools.cache
    def export(arch, mode, *options):
        folder = tmp_path_factory.mktemp("export")
        arguments = [sample_data, "--path", checkpoint(arch, mode), "-o", folder / "made", *options]
        assert main(["export", *map(str, arguments)]) == 0
        return shutil.move(folder / "made", folder / "moved")

    return lambda arch="syntax_lstm", mode="syntax", *options: export(arch, mode, *options)


@pytest.fixture(scope="session")
def model(exported, tiny_parser):
    """A syntax model with a parser in it."""
    return exported("syntax_lstm", "syntax", "--parser", tiny_parser)


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs syntax-nmt on this standard input. Returns the status, output lines and errors."""

    def run(*arguments, stdin=""):
        content = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        output = capsys.readouterr()
        return status, output.out.split("\n")[:-1], output.err

    return run
