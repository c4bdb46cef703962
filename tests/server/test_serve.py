"""The command, with a real model and parser."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from libretranslatepy import LibreTranslateAPI

from syntax_nmt import Translator
from syntax_nmt.cli import main
from tests.server.conftest import Client


def test_it_answers_as_the_translator_does(model, sample_text):
    lines = (sample_text / "test.en").read_text(encoding="utf-8").splitlines()[:16]
    command = [sys.executable, "-m", "syntax_nmt", "serve", "--model", model, "--port", "0"]
    environment = os.environ | {"SYNTAX_NMT_API_KEY": "key"}
    with subprocess.Popen(
        [*command, "--precision", "fp32"], env=environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(line for line in server.stderr if "Serving en to vi" in line).split()[-1]
            assert address.startswith("http://127.0.0.1:")
            library = LibreTranslateAPI(address, "key")
            with ThreadPoolExecutor(16) as pool:
                answers = list(pool.map(lambda line: library.translate(line, "en", "vi"), lines))
            Client(address).post("a", 403, target="vi")
        finally:
            server.terminate()
        assert server.stderr.read() == ""
    assert server.returncode == 128 + signal.SIGTERM
    assert answers == Translator.load(model, precision="fp32").translate(lines)


def test_a_model_that_lacks_its_parser_fails_at_the_start(exported, capsys):
    assert main(["serve", "--model", str(exported()), "--port", "0"]) == 1
    assert "--parser" in capsys.readouterr().err
