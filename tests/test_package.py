"""What importing the package does, and does not do, to a program."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import CommandFailed, fairseq

CHECKOUT = Path(__file__).parents[1]
PROGRAM = """
import logging, sys
import syntax_nmt, syntax_nmt.cli
assert "torch" not in sys.modules
import os, torch
allowed = set(torch.serialization.get_safe_globals())
assert syntax_nmt.Translator.load
added = set(torch.serialization.get_safe_globals()) - allowed
assert all(each.__module__.startswith("torch") for each in added), added
assert "syntax_nmt.tasks.syntax_translation" not in sys.modules
syntax_nmt.register()
assert not any("CACHE_CAPACITY" in name for name in os.environ)
assert not logging.root.handlers and logging.root.level == logging.WARNING
from fairseq.models import ARCH_MODEL_REGISTRY
print(*sorted(name for name in ARCH_MODEL_REGISTRY if name.startswith("syntax")))
"""


def test_the_import_is_light_and_leaves_the_process_alone():
    clean = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True, env=clean)
    assert output.split() == [
        "syntax_lightconv",
        "syntax_lstm",
        "syntax_stacked_lstm",
        "syntax_transformer",
    ]


@pytest.mark.parametrize("beside_a_checkout", [False, True])
def test_the_bare_name_serves_as_user_dir_anywhere(tmp_path, monkeypatch, beside_a_checkout):
    if beside_a_checkout:
        (tmp_path / "syntax_nmt").symlink_to(CHECKOUT)
    elif Path(sys.prefix) != CHECKOUT / ".venv":
        pytest.skip("needs the environment that `make setup` makes")
    monkeypatch.chdir(tmp_path)
    plugin = ["--user-dir", "syntax_nmt", "--task", "syntax_translation"]
    with pytest.raises(CommandFailed, match="--precision bf16"):  # which only the task says
        fairseq("train", "data", "--arch", "syntax_lstm", "--bf16", plugin=plugin)
