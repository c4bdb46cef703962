"""Reading a request's fields, from JSON, a form or the query string, within the limits."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from syntax_nmt.errors import InputError

MAX_CHARACTERS = 100_000
MAX_TEXTS = 5000
MAX_ALTERNATIVES = 10
MAX_BODY_BYTES = 2_000_000  # an escaped character takes up to 12
BODY_SECONDS = 30
_MAX_FIELDS = 100


@dataclass(frozen=True)
class Fields:
    """Each method raises InputError for a value that is missing or of the wrong kind."""

    values: dict[str, Any]

    @classmethod
    async def read(cls, request: Request) -> "Fields":
        try:
            return cls(await asyncio.wait_for(_read(_limited(request)), BODY_SECONDS))
        except asyncio.TimeoutError:
            raise HTTPException(408, f"The request took over {BODY_SECONDS} s to arrive.") from None
        except UnicodeDecodeError:
            raise InputError("Invalid request: the text is not UTF-8") from None
        except (ValueError, RecursionError):
            raise InputError(
                "Invalid request: the body is neither a JSON object nor a form"
            ) from None

    def text(self, name: str, default: str | None = None) -> str:
        value = self.values.get(name) or default
        if value is None:
            raise InputError(f"Invalid request: missing {name} parameter")
        return _checked(name, value)

    def count(self, name: str, limit: int) -> int:
        try:
            value = max(0, int(self.values.get(name) or 0))
        except (OverflowError, TypeError, ValueError):
            raise InputError(f"Invalid request: {name} parameter is not a number") from None
        if value > limit:
            raise InputError(f"Invalid request: {name} parameter must be <= {limit}")
        return value

    @property
    def is_list(self) -> bool:
        return isinstance(self.values.get("q"), list)

    def texts(self) -> list[str]:
        """`q`, which is one text or a list of them."""
        given = self.values["q"] if self.is_list else []
        texts = [_checked("q", each) for each in given] or [self.text("q")]
        for size, limit, unit in (
            (len(texts), MAX_TEXTS, "texts"),
            (sum(map(len, texts)), MAX_CHARACTERS, "characters"),
        ):
            if size > limit:
                raise InputError(
                    f"The request has {size:,} {unit}, over the limit of {limit:,}. "
                    "Send it in parts."
                )
        return texts


def _checked(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"Invalid request: {name} parameter is not text")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"Invalid request: {name} parameter has half a surrogate pair") from None
    return value


def _limited(request: Request) -> Request:
    """The same request, but refused as soon as its body is known to be too large."""
    size = 0

    async def receive() -> Message:
        nonlocal size
        if int(request.headers.get("content-length", 0)) <= MAX_BODY_BYTES:
            message = await request.receive()
            size += len(message.get("body", b""))
            if size <= MAX_BODY_BYTES:
                return message
        raise HTTPException(413, f"The request is over the limit of {MAX_BODY_BYTES:,} bytes.")

    return Request(request.scope, receive)


async def _read(request: Request) -> dict[str, Any]:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind.endswith("json"):
        values = json.loads(await request.body())
        if not isinstance(values, dict):
            raise ValueError
    elif kind == "multipart/form-data":
        form = request.form(max_files=0, max_fields=_MAX_FIELDS, max_part_size=MAX_BODY_BYTES)
        values = dict(await form)
    else:
        values = _decoded(await request.body())
    return _decoded(request.scope["query_string"]) | values


def _decoded(form: bytes) -> dict[str, str]:
    """Starlette would read the unescaped UTF-8 of `curl -d` as Latin-1."""
    return dict(parse_qsl(form.decode(), errors="strict", max_num_fields=_MAX_FIELDS))
