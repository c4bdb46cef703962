import json
import os
import shutil

import pytest
import torch

from syntax_nmt.errors import InputError
from syntax_nmt.parsing import store
from syntax_nmt.parsing.parser import Parser


@pytest.fixture
def copy(tiny_parser, tmp_path):
    store.copy_parser(tiny_parser, tmp_path / "copy")
    return tmp_path / "copy"


def edit(path, **entries):
    content = json.loads(path.read_bytes()) | entries
    path.write_text(json.dumps({key: value for key, value in content.items() if value is not None}))


def test_a_copy_is_the_same_parser(parser, copy):
    (copy / "notes.txt").write_text("not the parser's")
    moved = Parser.load(copy, precision="fp32")
    assert moved.fingerprint == parser.fingerprint
    assert moved.parse_lines(["We left."]) == parser.parse_lines(["We left."])


def test_other_weights_are_another_parser(parser, copy):
    weights = torch.load(copy / store.WEIGHTS)
    weights["f_label.0.bias"] += 1
    torch.save(weights, copy / store.WEIGHTS)
    assert store.fingerprint(copy) != parser.fingerprint


def test_a_foreign_pickled_object_is_refused_and_not_run(copy, tmp_path):
    class Foreign:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": Foreign()}, copy / store.WEIGHTS)
    with pytest.raises(InputError, match="something other than weights"):
        Parser.load(copy)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["config.json", "tokenizer_config.json"])
def test_a_folder_with_code_is_refused(copy, name):
    edit(copy / name, auto_map={"AutoModel": "own.Model"})
    with pytest.raises(InputError, match="code of its own"):
        Parser.load(copy)


@pytest.mark.parametrize("name", ["config.json", "benepar_model.bin", "tokenizer.json"])
def test_a_file_cut_short(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:300])
    with pytest.raises(InputError, match="damaged"):
        Parser.load(copy)


def test_a_folder_without_its_tokenizer(copy):
    (copy / "tokenizer.json").unlink()
    (copy / "vocab.txt").unlink(missing_ok=True)
    with pytest.raises(InputError, match="tokenizer"):
        Parser.load(copy)


def test_a_later_format(copy):
    edit(copy / "config.json", syntax_nmt={"version": 2})
    with pytest.raises(InputError, match="later syntax-nmt"):
        Parser.load(copy)


def test_a_model_of_benepars_has_the_language_of_its_name(copy):
    edit(copy / "config.json", syntax_nmt=None)
    assert Parser.load(shutil.move(copy, copy.with_name("benepar_hu2"))).language == "hu"


def test_places_that_hold_no_parser(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor a name"):
        store.locate(tmp_path / "missing")
    with pytest.raises(InputError, match="it has no config.json"):
        store.locate(tmp_path)
