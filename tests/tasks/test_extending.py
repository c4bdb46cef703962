"""The example in docs/extending.md, as a user would run it."""

import re
from pathlib import Path

import pytest

from tests.commands import CommandFailed, fairseq, flags, translations
from tests.forests import sizes

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_the_documented_package_trains_and_translates(sample_data, tmp_path):
    package = tmp_path / "my_parts"
    package.mkdir()
    code = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[0]
    (package / "__init__.py").write_text(code, encoding="utf-8")
    plugin = ["--user-dir", package, "--task", "syntax_translation"]
    options = {"arch": "syntax_lstm", "optimizer": "adam", "lr": 0.01, "batch_size": 50}
    options |= {"graph_aggregator": "residual_sum", "graph_transforms": "without:PP,max_depth:6"}
    options |= {"max_update": 2, "save_dir": tmp_path, **sizes("syntax_lstm", 16)}
    assert "ResidualSum" in fairseq("train", sample_data, *flags(options), plugin=plugin)

    search = [sample_data, "--path", tmp_path / "checkpoint_last.pt", "--max-len-b", 3]
    assert len(translations(fairseq("generate", *search, plugin=plugin))) == 150
    with pytest.raises(CommandFailed, match="load the module that registers it"):
        fairseq("generate", *search)
