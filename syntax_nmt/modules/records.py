"""Working on all the tensors of a record at once."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from torch import Tensor

Record = TypeVar("Record")
Change = Callable[[Tensor], Tensor]

SHARED = {"shared": True}  # marks a field with a row for each sentence, not for each hypothesis


def map_tensors(function: Change, record: Record, for_shared: Change | None = None) -> Record:
    """A copy of nested dataclasses and tuples with the function applied to every tensor."""
    value: Any = record
    if isinstance(value, Tensor):
        value = function(value)
    elif isinstance(value, tuple):
        value = tuple([map_tensors(function, item, for_shared) for item in value])
    elif is_dataclass(record):
        parts = [
            map_tensors(
                for_shared if for_shared and field.metadata == SHARED else function,
                getattr(value, field.name),
                for_shared,
            )
            for field in fields(value)
        ]
        value = type(value)(*parts)
    return value


def select_rows(record: Record, rows: Tensor, for_shared: Change | None = None) -> Record:
    """Without `for_shared`, each hypothesis is a sentence of its own, as in fairseq's search."""
    return map_tensors(lambda tensor: tensor.index_select(0, rows), record, for_shared)
