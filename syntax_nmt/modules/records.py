"""Working on all the tensors of a record at once."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from torch import Tensor

Record = TypeVar("Record")


def map_tensors(function: Callable[[Tensor], Tensor], record: Record) -> Record:
    """A copy of nested dataclasses and tuples with the function applied to every tensor."""
    value: Any = record
    if isinstance(value, Tensor):
        value = function(value)
    elif isinstance(value, tuple):
        value = tuple(map_tensors(function, item) for item in value)
    elif is_dataclass(record):
        parts = {f.name: map_tensors(function, getattr(value, f.name)) for f in fields(value)}
        value = replace(value, **parts)
    return value


def select_rows(record: Record, rows: Tensor) -> Record:
    return map_tensors(lambda tensor: tensor.index_select(0, rows), record)
