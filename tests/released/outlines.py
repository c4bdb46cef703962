"""Files of weights with the weights left out, and the same files filled again by a formula.

The outline of NAME is NAME.outline, in JSON. It has all that the file holds, but of an array of
real numbers only the type and shape.
"""

import hashlib
import json
import math
import shutil
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch

STORED = Path(__file__).parent / "stored"
END_OF_SENTENCE = 2


def write_outline(path):
    """Replace a checkpoint, a safetensors file or a multitext model by its outline."""
    if path.suffix == ".npz":
        content = dict(np.load(path))
    elif path.suffix == ".safetensors":
        with safetensors.safe_open(path, "pt") as file:
            content = {"tensors": safetensors.torch.load_file(path), "metadata": file.metadata()}
    else:
        content = torch.load(path, weights_only=True)
    seeds = {}  # tied weights share one

    def describe(value):
        if isinstance(value, np.ndarray):
            if value.dtype == np.uint8:
                return {"utf-8": value.tobytes().decode()}
            fields = value.dtype.names
            if fields:
                return {"fields": [[name, describe(value[name])] for name in fields]}
            values = None if value.dtype.kind == "f" else value.tolist()
            return {"array": value.dtype.str, "shape": value.shape, "values": values}
        record = {"tensor": str(value.dtype).removeprefix("torch."), "shape": value.shape}
        if value.is_floating_point() and value.dim():
            return record | {"seed": seeds.setdefault(value.data_ptr(), len(seeds))}
        return record | {"last": np.trim_zeros(value.flatten().tolist(), "f")}

    text = json.dumps(content, default=describe, separators=(",", ":"))
    Path(f"{path}.outline").write_text(text + "\n", encoding="utf-8")
    path.unlink()


def _noise(seed, shape):
    """Between -1 and 1. NumPy promises never to change this generator's numbers."""
    return np.random.RandomState(seed).uniform(-1, 1, shape)


def _tensor(name, record):
    shape = record["shape"]
    if "last" in record:
        values = np.array([0] * (math.prod(shape) - len(record["last"])) + record["last"])
    else:
        values = _noise(record["seed"], shape) * (2 / math.sqrt(shape[-1]))
    if name == "exp_avg_sq":
        values = values**2
    if len(shape) == 1 and name.endswith("weight"):
        values += 1  # the gain of a norm
    if name == "decoder.vocabulary.bias":
        values[END_OF_SENTENCE] += 6  # or a translation would go on for 200 tokens
    return torch.tensor(values, dtype=getattr(torch, record["tensor"])).reshape(shape)


def _fill(value, name=""):
    if isinstance(value, list):
        return [_fill(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return _tensor(name, value)
    if "utf-8" in value:
        return np.frombuffer(value["utf-8"].encode(), np.uint8)
    if "fields" in value:
        names, columns = zip(*_fill(value["fields"]), strict=True)
        return np.asarray(np.rec.fromarrays(columns, names=names))
    if "array" in value:
        log_probabilities = 2 * _noise(0, value["shape"]) - 3
        return np.array(value["values"] or log_probabilities, value["array"])
    return {int(key) if key.isdigit() else key: _fill(each, key) for key, each in value.items()}


def restore(directory, stored=STORED):
    """Copy the stored files to a new directory, and fill the outlines."""
    shutil.copytree(stored, directory)
    for outline in list(directory.rglob("*.outline")):
        content, path = _fill(json.loads(outline.read_bytes())), outline.with_suffix("")
        if path.suffix == ".npz":
            np.savez(path, **content)
        elif path.suffix == ".safetensors":
            safetensors.torch.save_file(content["tensors"], path, content["metadata"])
        else:
            torch.save(content, path)
        outline.unlink()
    _sign_parser(directory / "model")
    return directory


def _sign_parser(model):
    """An exported model records a digest of its parser's files, whose weights are now others."""
    files = b"".join(path.read_bytes() for path in sorted((model / "parser").iterdir()))
    record = json.loads((model / "model.json").read_bytes())
    record["trees"]["fingerprint"] = hashlib.sha256(files).hexdigest()[:16]
    (model / "model.json").write_text(json.dumps(record), encoding="utf-8")
