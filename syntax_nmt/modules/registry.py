"""Named parts that a researcher can add to from their own module."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Generic, TypeVar

from syntax_nmt.errors import InputError

Part = TypeVar("Part")


class Registry(Generic[Part]):
    """Checkpoints name parts and never code, so loading one imports nothing of its choosing."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.parts: dict[str, Part] = {}

    def register(self, name: str) -> Callable[[Part], Part]:
        """A decorator that files its class or function under this name."""

        def add(part: Part) -> Part:
            if name in self.parts:
                raise ValueError(f"The {self.kind} name {name!r} is taken.")
            self.parts[name] = part
            return part

        return add

    def __getitem__(self, name: str) -> Part:
        if name not in self.parts:
            for extension in entry_points(group="syntax_nmt.extensions"):
                extension.load()
        if name not in self.parts:
            raise InputError(
                f"There is no {self.kind} {name!r}. Choose from {', '.join(self.parts)}, "
                "or load the module that registers it (see docs/extending.md)."
            )
        return self.parts[name]
