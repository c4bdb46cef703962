"""What users stored with the last release opens, and gives what it gave there."""

import json
import shutil

import pytest

from tests.released.outlines import STORED, restore
from tests.released.uses import USES

EXPECTED = json.loads(STORED.with_name("expected.json").read_bytes())


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    return restore(tmp_path_factory.mktemp("released") / "files")


@pytest.mark.parametrize("use", EXPECTED)
def test_stored_files_give_what_they_gave(restored, tmp_path, monkeypatch, use):
    monkeypatch.chdir(shutil.copytree(restored, tmp_path / "files"))
    tolerance = 2e-3 if use.startswith("resume") else 1e-4  # fairseq logs three decimals
    assert USES[use]() == pytest.approx(EXPECTED[use], abs=tolerance)
