"""The command, with a real model and parser."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from libretranslatepy import LibreTranslateAPI

from syntax_nmt import Translator
from syntax_nmt.cli import main
from syntax_nmt.server.models import load_models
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


def test_a_glossary_serves_the_first_direction_and_its_opposite(exported, tmp_path):
    forth = exported("syntax_lstm", "flat")
    back = shutil.copytree(forth, tmp_path / "back")
    (back / "dict.en.txt").write_bytes((forth / "dict.vi.txt").read_bytes())
    (back / "dict.vi.txt").write_bytes((forth / "dict.en.txt").read_bytes())
    record = json.loads((back / "pipeline.json").read_bytes())
    swapped = record | {"source_lang": "vi", "target_lang": "en"}
    (back / "pipeline.json").write_text(json.dumps(swapped))
    (tmp_path / "terms.tsv").write_text("boy\tknabe\n")
    translators = load_models([forth, back], tmp_path / "terms.tsv").translators
    assert translators["en", "vi"].translate("boy") == "knabe"
    assert translators["vi", "en"].translate("knabe") == "boy"
